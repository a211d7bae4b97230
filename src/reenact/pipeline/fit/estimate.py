"""Bounded least squares on the servos' parameters, and how well the data determines each."""

import contextlib
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import least_squares

from reenact.control.pd import HINGE_ARMATURE, SLIDE_ARMATURE
from reenact.data import Array
from reenact.pipeline.fit.arm_model import OF_EACH_JOINT, SHARED, ArmModel, Recording, Values
from reenact.robots import Robot
from reenact.threads import Threads

_LOGARITHMIC = ("kp", "kd", "damping", "friction", "armature")
_FIRST_BANDWIDTH = 25.0
"""In rad/s. A model's own gains are a poor start: they often saturate the motor, which removes the gradient."""
_OUTLIER_RAD = 0.01
"""A larger error counts linearly instead of quadratically, since a real arm touches things that the model lacks."""
_FINEST_RAD = 0.001
"""The noise floor, which keeps finite-difference errors from counting as evidence."""
_STEP = 0.005
"""The finite-difference step, as a fraction of each parameter's spread."""
_KNOWN_WITHIN = 0.35
"""A parameter is determined if its standard error is below this fraction of its spread."""
_ROUNDS = ((False, 10), (False, 10), (True, 5))
"""For each round: whether the joints of an arm are varied one by one, and the maximum number of steps."""


@dataclass(frozen=True)
class Estimate:
    values: Values
    undetermined: dict[str, list[str]]
    at_bounds: dict[str, list[str]]
    """Both by parameter, with the joints in question. A shared parameter lists none."""


class Problem:
    """The fit. Each unknown is a parameter's offset from its first guess, in spreads, on a log scale if positive."""

    def __init__(self, robot: Robot, arm: ArmModel, recordings: Sequence[Recording]) -> None:
        self._arm, self._recordings, count = arm, recordings, len(arm.joints)
        self.kinds = np.array([*np.repeat(OF_EACH_JOINT, count), *SHARED])
        self.joints = np.r_[np.tile(np.arange(count), len(OF_EACH_JOINT)), [-1] * len(SHARED)]
        self._is_log = np.isin(self.kinds, _LOGARITHMIC)
        ranges = _ranges(robot, arm)
        table = np.hstack([np.array(np.broadcast_arrays(*ranges[k])).reshape(4, -1) for k in (*OF_EACH_JOINT, *SHARED)])
        table[:3, self._is_log] = np.log(table[:3, self._is_log])
        self._first, self._spread = table[0], table[3]
        self.bounds = (table[1:3] - self._first) / self._spread

    def values(self, unknowns: Array) -> Values:
        flat = self._first + self._spread * unknowns
        flat[self._is_log] = np.exp(flat[self._is_log])
        return {kind: np.resize(flat[self.kinds == kind], len(self._arm.joints)) for kind in (*OF_EACH_JOINT, *SHARED)}

    def residuals(self, unknowns: Array) -> Array:
        """Return residuals (T, J) whose squares sum to the soft L1 loss."""
        errors = np.nan_to_num(self._arm.errors(self.values(unknowns), self._recordings), nan=10).clip(-10, 10)
        return np.asarray(errors * np.sqrt(2 / (1 + np.hypot(1, errors / _OUTLIER_RAD))))

    def jacobian(self, unknowns: Array, residuals: Array, one_by_one: bool, threads: Threads) -> Array:
        """Return the Jacobian (T J, N). One rollout varies a parameter on several joints, and reads each one's errors.

        That is exact for joints of different arms. Within an arm it is a close approximation, and much faster.
        """
        groups = self._arm.arms if one_by_one else np.arange(len(self._arm.joints))
        turns = np.array([(groups[:joint] == group).sum() for joint, group in enumerate(groups)])
        keys = [(kind, turns[joint]) for kind, joint in zip(self.kinds, self.joints, strict=True)]
        varied = [np.array([key == each for each in keys]) for key in dict.fromkeys(keys)]
        steps = np.where(unknowns + _STEP > self.bounds[1], -_STEP, _STEP)
        moved = threads.map(lambda n: self.residuals(unknowns + steps * varied[n]) - residuals, len(varied))
        jacobian = np.zeros((len(unknowns), *residuals.shape))
        for columns, change in zip(varied, moved, strict=True):
            for column in np.flatnonzero(columns):
                joint = self.joints[column]
                jacobian[column] = change * (joint < 0 or groups == groups[joint]) / steps[column]
        return jacobian.reshape(len(unknowns), -1).T


def estimate(robot: Robot, arm: ArmModel, recordings: Sequence[Recording]) -> Estimate:
    problem = Problem(robot, arm, recordings)
    unknowns = np.zeros(len(problem.kinds))
    with contextlib.closing(Threads(None, len(unknowns))) as threads:
        for one_by_one, most_steps in _ROUNDS:
            unknowns, information = _improved(problem, unknowns, one_by_one, most_steps, threads)
    errors = np.sqrt(np.linalg.inv(information).diagonal())

    def named(chosen: NDArray[np.bool_]) -> dict[str, list[str]]:
        return {
            str(kind): [arm.joints[joint] for joint in problem.joints[chosen & (problem.kinds == kind)] if joint >= 0]
            for kind in dict.fromkeys(problem.kinds[chosen])
        }

    is_bounded = np.abs(problem.bounds - unknowns) < 0.01
    is_bounded[0] &= problem.kinds == "offset"  # The other parameters may well be near zero.
    is_bounded[1] &= problem.kinds != "gravity_compensation"
    return Estimate(problem.values(unknowns), named(errors > _KNOWN_WITHIN), named(is_bounded.any(axis=0)))


def _improved(
    problem: Problem, start: Array, one_by_one: bool, most_steps: int, threads: Threads
) -> tuple[Array, Array]:
    """Return the improved unknowns and their inverse covariance. The first guess counts as one measurement of each."""
    latest, identity = problem.residuals(start), np.eye(len(start))
    noise = _noise(latest)

    def residuals(unknowns: Array) -> Array:
        nonlocal latest
        latest = problem.residuals(unknowns)
        return np.r_[latest.ravel() / noise, unknowns]

    def jacobian(unknowns: Array) -> Array:
        return np.vstack([problem.jacobian(unknowns, latest, one_by_one, threads) / noise, identity])

    found = least_squares(residuals, start, jacobian, problem.bounds, ftol=2e-3, max_nfev=most_steps)
    return found.x, found.jac.T @ found.jac


def _noise(residuals: Array) -> float:
    """Return the standard deviation of white noise that is as informative as these autocorrelated residuals."""
    variance = max(float(np.mean(residuals**2)), _FINEST_RAD**2)
    likeness = np.clip(np.mean(residuals[1:] * residuals[:-1]) / variance, 0, 0.95)
    return float(np.sqrt(variance * (1 + likeness) / (1 - likeness)))


def _ranges(robot: Robot, arm: ArmModel) -> dict[str, tuple[Array | float, ...]]:
    """Return each parameter's first guess, lower bound, upper bound, and expected spread around the guess."""
    places = robot.index(arm.joints)
    slides, own = robot.slides[places], robot.model.dof_armature[robot.layout.qvel_index[places]]
    armature = np.where(own > 0, own, np.where(slides, SLIDE_ARMATURE, HINGE_ARMATURE))
    inertia = arm.inertia + armature
    kp, damping = inertia * _FIRST_BANDWIDTH**2, inertia * _FIRST_BANDWIDTH
    efforts = np.array([robot.effort_limit(name) for name in arm.joints])
    most_friction = 0.3 * np.where(efforts > 0, efforts, kp)
    friction, offset = np.minimum(0.003 * kp, most_friction / 3), np.where(slides, 0.02, 0.2)
    return {
        "kp": (kp, kp / 100, inertia * robot.rates.physics_hz**2, 2.0),
        "kd": (damping, damping / 1000, damping * 30, 2.0),
        "damping": (damping / 2, damping / 1000, damping * 30, 2.0),
        "friction": (friction, friction / 1000, most_friction, 2.0),
        "armature": (armature, armature / 10, armature * 30, 1.0),
        "offset": (0.0, -offset, offset, offset / 5),
        "delay": (0.02, 0.0, 0.3, 0.04),
        "gravity_compensation": (0.5, 0.0, 1.0, 0.5),
    }
