"""One Gauss-Newton step for the paths of all arms together.

The cost is that of `inverse`. Clearances, joint limits and step limits are added as stiff one-sided costs.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from reenact.data import Array
from reenact.kinematics.arms import Arm
from reenact.kinematics.clearance import Clearance
from reenact.kinematics.collisions import Contacts
from reenact.kinematics.kernels import banded
from reenact.kinematics.kernels.trajectory import axes_and_errors
from reenact.robots import IkConfig

# Of a limit, against the tool's position. A target 10 cm inside an obstacle then presses the tool in by 0.1 mm.
_STIFFNESS = 30.0
# A deep overlap is left a little at a time, as its direction holds only nearby.
_PUSH_M = 0.03
_ACTIVE_SET_ROUNDS = 6


class Rows(NamedTuple):
    """Residuals `values[r] · change[frames[r] : frames[r] + 2] - wanted[r]`, already weighted."""

    values: Array
    frames: NDArray[np.int64]
    wanted: Array


class PathStep:
    def __init__(self, clearance: Clearance, arms: Sequence[Arm], config: IkConfig) -> None:
        self._clearance, self._arms, self._config = clearance, arms, config
        self._lower, self._upper = np.vstack([arm.limits for arm in arms]).T
        self._slides = np.concatenate([arm.slides for arm in arms])[:, None]
        self._columns = clearance.columns
        self._weights = np.repeat([config.position_weight, config.rotation_weight], 3)
        self._stiff = _STIFFNESS * config.position_weight

    def taken(self, q: Array, targets: Array, contacts: Contacts, held: list[int], trust: float) -> Array:
        """The joints (T, N) one step nearer to `targets` (T, A, 7). None moves beyond `trust`, and no `held` frame."""
        anchors, axes, errors = self._kinematics(q, targets)
        pose, apart = self._pose_rows(anchors, axes, errors, targets), self._contact_rows(contacts, anchors, axes)
        change = self._solve(q, pose, apart, held, trust)
        change[held] = 0
        return _within_steps(np.clip(q + change, self._lower, self._upper), self._config.max_joint_delta, held)

    def miss(self, q: Array, targets: Array) -> float:
        """The tools' part of the cost."""
        return float(((self._kinematics(q, targets)[2] * self._weights) ** 2).sum())

    def _kinematics(self, q: Array, targets: Array) -> tuple[Array, Array, Array]:
        """Each joint's anchor and axis (T, N, 3), and each tool's errors Δp and Δθ (T, A, 6)."""
        rows = [
            axes_and_errors(arm.links, tuple(map(bool, arm.slides)), q[:, own].copy(), targets[:, number].copy())
            for number, (arm, own) in enumerate(zip(self._arms, self._columns, strict=True))
        ]
        joints = np.concatenate([each[:, :-1] for each in rows], axis=1)
        return joints[..., :3], joints[..., 3:], np.stack([each[:, -1] for each in rows], axis=1)

    def _pose_rows(self, anchors: Array, axes: Array, errors: Array, targets: Array) -> Rows:
        tools = targets[..., :3] - errors[..., :3]
        frames, count = anchors.shape[:2]
        values = np.zeros((frames, len(self._arms), 6, count))
        for arm, own in enumerate(self._columns):
            slides, axis = self._slides[own], axes[:, own]
            linear = np.where(slides, axis, np.cross(axis, tools[:, arm, None] - anchors[:, own]))
            values[:, arm, :, own] = np.concatenate([linear, axis * (1 - slides)], axis=2).swapaxes(1, 2)
        at = np.repeat(np.arange(frames), 6 * len(self._arms))
        return Rows((values * self._weights[:, None]).reshape(-1, count), at, (errors * self._weights).ravel())

    def _contact_rows(self, contacts: Contacts, anchors: Array, axes: Array) -> Rows:
        before = np.minimum(contacts.frame.astype(np.int64), len(anchors) - 2)
        share = (contacts.frame - before)[:, None]
        anchor, axis = (each[before] + share[..., None] * (each[before + 1] - each[before]) for each in (anchors, axes))
        motions = np.where(self._slides, axis, np.cross(axis, contacts.point[:, None] - anchor))
        gradients = self._stiff * self._clearance.gradients(contacts, motions)
        wanted = self._stiff * np.minimum(-contacts.distance, _PUSH_M)
        return Rows(np.hstack([(1 - share) * gradients, share * gradients]), before, wanted)

    def _solve(self, q: Array, pose: Rows, contacts: Rows, held: list[int], trust: float) -> Array:
        (frames, count), config = q.shape, self._config
        band, right = np.zeros((frames, count, 2 * count)), np.zeros((frames, count))
        banded.add_rows(band.reshape(q.size, -1), right.ravel(), pose.values, count * pose.frames, pose.wanted)
        # The damping stands for the curvature that Gauss-Newton leaves out, which grows with the error.
        error = np.linalg.norm(pose.wanted.reshape(frames, -1, 2, 3), axis=3)
        curvature = 0.15 * error @ (config.position_weight, config.rotation_weight)
        for arm, own in enumerate(self._columns):
            band[:, own, 0] += (1.0 + curvature[:, arm, None]) * 0.2 / trust
        band[held, :, 0] += 1e12
        steps, stiff, limit = np.diff(q, axis=0), self._stiff**2, 0.99 * config.max_joint_delta
        lower, upper = np.maximum(self._lower - q, -trust), np.minimum(self._upper - q, trust)
        change = np.zeros_like(q)
        pressed, low, high, fast = contacts.wanted > 0, lower >= 0, upper <= 0, np.abs(steps) > limit
        for _ in range(_ACTIVE_SET_ROUNDS):
            system, force = band.copy(), right.copy()
            rows = contacts.values[pressed], count * contacts.frames[pressed], contacts.wanted[pressed]
            banded.add_rows(system.reshape(q.size, -1), force.ravel(), *rows)
            system[..., 0] += stiff * (low | high)
            force += stiff * (low * lower + high * upper)
            weight = config.smoothness_weight**2 + stiff * fast
            pull = weight * steps - stiff * fast * np.copysign(limit, steps + np.diff(change, axis=0))
            system[1:, :, 0] += weight
            system[:-1, :, 0] += weight
            system[:-1, :, count] -= weight
            force[:-1] += pull
            force[1:] -= pull
            banded.solve(system.reshape(q.size, -1), force.ravel())
            change, last = force, (pressed, low, high, fast)
            pressed = banded.products(contacts.values, count * contacts.frames, change.ravel()) < contacts.wanted
            low, high, fast = change < lower, change > upper, np.abs(steps + np.diff(change, axis=0)) > limit
            if all(map(np.array_equal, last, (pressed, low, high, fast))):
                break
        return np.clip(change, -trust, trust)


def _within_steps(q: Array, limit: float, held: list[int]) -> Array:
    """A stiff cost leaves a step slightly over its limit. Going backwards first keeps a held last frame in reach."""
    limit *= 1 - 1e-12
    if np.abs(np.diff(q, axis=0)).max() > limit:
        for frame in range(len(q) - 2, (0 in held) - 1, -1):
            q[frame] = np.minimum(np.maximum(q[frame], q[frame + 1] - limit), q[frame + 1] + limit)
        for frame in range(1, len(q) - (-1 in held)):
            q[frame] = np.minimum(np.maximum(q[frame], q[frame - 1] - limit), q[frame - 1] + limit)
    return q
