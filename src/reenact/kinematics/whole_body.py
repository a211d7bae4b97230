"""Inverse kinematics of a floating-base robot over a whole trajectory.

To the caller's costs it adds smoothness, posture, and the limits of the joints, their speeds, the floor and the links.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import mujoco
import numpy as np
from scipy.ndimage import maximum_filter1d

from reenact.data import CONTROL_HZ, Array
from reenact.geometry.series import interpolate_poses
from reenact.kinematics.collisions import TOLERANCE_M, CollisionModel, Contacts
from reenact.kinematics.costs import MarkerVectors, NearPath, Posture, Smoothness, VectorTarget
from reenact.kinematics.forward import Kinematics
from reenact.kinematics.humanoid import Humanoid
from reenact.kinematics.kernels.steps import widened
from reenact.kinematics.limits import AboveFloor, Braked, JointLimits, NonPenetration, SpeedLimit
from reenact.kinematics.motion import Motion
from reenact.kinematics.solver import Convergence, Term, TrajectorySolver
from reenact.kinematics.sweep import sweep
from reenact.kinematics.tree import Flags, Indices, tree_of
from reenact.robots.couplings import joints_above, with_followers

POSTURE, SMOOTHNESS, BASE_SMOOTHNESS = 0.04, 1.5, 12.0
"""Weights per radian, radian and metre. A limb's direction has weight 1."""
# The weight of each limit, and how far inside the true bound it begins.
_LIMITS, _LIMIT_MARGIN_RAD = 30.0, 0.01
_SPEED, _SPEED_SHARE = 30.0, 0.9
_CONTACT, _CLEARANCE_M = 100.0, 0.004
_FLOOR = 150.0
# Links that are not this near by design keep this far apart, which leaves a controller some room for error.
_APART_M = 0.02
# How far beyond its clearance a pair is watched.
_WATCHED_M = 0.004
# The frames that are solved together, and the overlap between consecutive windows.
_WINDOW, _OVERLAP = 500, 50
_CONVERGENCE, _ROUNDS = Convergence(settled_rad=0.02, damping_growth=1.5), 8
_MOST_SWEEPS, _MOST_WIDENING_M, _REACH_FRAMES = 2, 0.02, 6
# In the first guess, a stiffer weight would hold a limb in the first minimum that it finds.
_KEY_SPACING, _GUESS_WEIGHT, _RETRY_COST, _OTHER_BRANCH_RAD = 5, 3.0, 0.5, 0.3
_GUESS = Convergence(settled_rad=0.05, margin_frames=0, trust_rad=0.5, damping=0.02, iterations=15)


class Obstacles(NamedTuple):
    """A scene's objects, which the robot may touch but not enter."""

    model: mujoco.MjModel
    paths: dict[str, Array]
    """(T, 7) poses of each free object that moves."""
    apart: dict[int, Array]
    """(T,) the clearance from the objects that some links must keep, by body id."""


class WholeBodyIk:
    def __init__(
        self,
        humanoid: Humanoid,
        vectors: Sequence[VectorTarget],
        others: Sequence[Term],
        obstacles: Obstacles | None = None,
    ) -> None:
        """Solve for the joints that the `vectors` depend on and those above the feet. `others` are extra costs."""
        self._robot, model = (robot := humanoid.robot), robot.model
        self._obstacles = obstacles or Obstacles(model, {}, {})
        self._kinematics, self._scene = Kinematics(robot), CollisionModel(robot, self._obstacles.model)
        bodies = {marker.body for each in vectors for marker in (each.tip, each.tail, *humanoid.feet)}
        above = {model.joint(joint).name for body in bodies for joint in joints_above(model, body)}
        self.joint_names = tuple(name for name in robot.joint_names if name in above)
        """The joints that the solver moves."""
        self._joints, self._tree = robot.index(self.joint_names), tree_of(robot, self.joint_names, free_base=True)[0]
        tree, self._home = self._tree, robot.home[self._joints]
        for column, name in enumerate(self.joint_names, tree.base):
            if name in humanoid.bends:
                tree.lower[column], tree.upper[column] = humanoid.bends[name]
        posture, joint_limits = Posture(tree, self._home, POSTURE), JointLimits(tree, _LIMITS, _LIMIT_MARGIN_RAD)
        smoothness = Smoothness(tree, np.where(np.arange(len(tree.lower)) < 3, BASE_SMOOTHNESS, SMOOTHNESS), order=2)
        markers = MarkerVectors(vectors)
        self._costs = [markers, *others, posture, smoothness]
        self._limits = [joint_limits, SpeedLimit(tree, _SPEED_SHARE * robot.max_speed / CONTROL_HZ, _SPEED)]
        self._floor = AboveFloor(humanoid.feet, _FLOOR, _WATCHED_M)
        self._soft = markers.softened(_GUESS_WEIGHT)
        self._guesser = TrajectorySolver(tree, [self._soft, posture], [joint_limits])
        self._clearances, self._widening = _clearances(self._scene), np.zeros(len(vectors[0].target))

    def solve(self, root_guess: Array, others: dict[str, Array]) -> tuple[Array, Array]:
        """Return the joints (T, J) and the base poses (T, 7). `others` gives (T,) for joints that are not solved."""
        self._others = others
        return self._refined(self._first_guess(root_guess))

    def improve(self, joint_pos: Array, root_pose: Array, weights: Array) -> tuple[Array, Array]:
        """Like `solve`, but start from a given motion, and stay near its joint positions with `weights` (J,)."""
        given = zip(self._robot.joint_names, joint_pos.T, strict=True)
        self._others = {name: values for name, values in given if name not in self.joint_names}
        self._costs.append(NearPath(joint_pos[:, self._joints], weights[self._joints]))
        return self._refined(np.hstack([root_pose, joint_pos[:, self._joints]]))

    def _refined(self, path: Array) -> tuple[Array, Array]:
        for start in range(0, max(1, len(path) - _OVERLAP), _WINDOW - _OVERLAP):
            # Two frames of the window before are held, so that this one joins it smoothly.
            frames = np.arange(max(0, start - 2), min(len(path), start + _WINDOW))
            path[frames] = self._solve_window(path[frames], frames, frames >= start)
        return self._all_joints(path, np.arange(len(path))), path[:, :7].copy()

    def _first_guess(self, root_guess: Array) -> Array:
        """Interpolate between key frames. Each starts from the previous one, unless home gives a clearly better fit."""
        frames = np.arange(len(root_guess))
        keys = np.union1d(frames[::_KEY_SPACING], frames[-1:])
        from_home, home_misses = self._fitted(np.hstack([root_guess[keys], np.tile(self._home, (len(keys), 1))]), keys)
        path, stale = from_home.copy(), np.arange(1, len(keys))
        while len(stale):
            found, misses = self._fitted(np.hstack([from_home[stale, :7], path[stale - 1, 7:]]), keys[stale])
            found = np.where((misses > home_misses[stale] + _RETRY_COST)[:, None], from_home[stale], found)
            changed = stale[np.abs(found - path[stale]).max(axis=1) > _OTHER_BRANCH_RAD]
            path[stale], stale = found, changed[changed < len(keys) - 1] + 1
        joints = [np.interp(frames, keys, joint) for joint in path[:, 7:].T]
        return np.column_stack([interpolate_poses(frames.astype(float), keys.astype(float), path[:, :7]), *joints])

    def _fitted(self, starts: Array, frames: Indices) -> tuple[Array, Array]:
        """Solve each frame independently from `starts`, and return the local minima and their costs."""
        misses = np.empty(len(frames))
        for first in range(0, len(frames), _WINDOW):
            part = slice(first, first + _WINDOW)
            self._guesser.solve(starts[part], _GUESS, frames[part])
            errors = self._soft.linearise(Motion(self._tree, starts[part], frames[part])).errors
            misses[part] = (errors**2).reshape(len(frames[part]), -1).sum(axis=1)
        return starts, misses

    def _solve_window(self, path: Array, frames: Indices, may_move: Flags) -> Array:
        """Solve all frames quickly, then exactly where a foot is still in the floor or links touch between frames."""
        # As an attribute, `links` would make a reference cycle that keeps the model and the targets in memory.
        links = NonPenetration(self._contacts, _CONTACT)
        quick = TrajectorySolver(self._tree, self._costs, [*self._limits, Braked(self._floor), Braked(links)])
        exact = TrajectorySolver(self._tree, self._costs, [*self._limits, self._floor, links], _ROUNDS)
        quick.solve(path, _CONVERGENCE, frames, may_move)
        first, end = 0, len(path)
        for _ in range(_MOST_SWEEPS):
            touching = sweep(self._scene, self._qpos(path[first:end], frames[first:end]), -TOLERANCE_M / 2)
            is_faulty, wider = (
                self._floor.heights(Motion(self._tree, path)).min(axis=1) < -TOLERANCE_M / 2,
                np.zeros(len(path)),
            )
            is_faulty[first + touching.frame.astype(int)] = True
            touching = touching[~self._is_object(touching)]
            np.maximum.at(wider, first + touching.frame.astype(int), _CLEARANCE_M - touching.distance)
            if not (is_open := widened(is_faulty, _REACH_FRAMES) & may_move).any():
                break
            self._widening[frames] += np.minimum(maximum_filter1d(wider, 5), _MOST_WIDENING_M)
            exact.solve(path, _CONVERGENCE, frames, is_open)
            moved = np.flatnonzero(is_open).tolist()
            first, end = max(0, moved[0] - 1), moved[-1] + 2
        return path

    def _contacts(self, motion: Motion) -> Contacts:
        """Return the contacts between links, with objects, and between the floor and any link except a foot."""
        widening = self._widening[motion.frames]
        near = self._scene.contacts(self._qpos(motion.q, motion.frames), _APART_M + widening.max() + _WATCHED_M)
        rows, is_object = near.frame.astype(int), self._is_object(near)
        left = near.distance - np.where(is_object, 0, self._clearances[*near.bodies.T] + widening[rows])
        for body, apart in self._obstacles.apart.items():
            left -= apart[motion.frames[rows]] * (is_object & (near.bodies[:, 0] == body))
        near.bodies[is_object, 1] = 0  # To the solver, an object is part of the world.
        return replace(near, distance=left)[left < _WATCHED_M]

    def _is_object(self, contacts: Contacts) -> Flags:
        return np.asarray(contacts.bodies[:, 1] >= self._robot.model.nbody)

    def _qpos(self, path: Array, frames: Indices) -> Array:
        model, own = self._scene.model, self._kinematics.qpos_of(self._all_joints(path, frames), path[:, :7])
        qpos = np.hstack([own, np.tile(model.qpos0[own.shape[1] :], (len(own), 1))])
        for name, poses in self._obstacles.paths.items():
            qpos[:, model.joint(name).qposadr[0] + np.arange(7)] = poses[frames]
        return qpos

    def _all_joints(self, path: Array, frames: Indices) -> Array:
        joint_pos = np.tile(self._robot.home, (len(path), 1))
        moved = with_followers(dict(zip(self.joint_names, path[:, 7:].T, strict=True)), self._robot.couplings)
        moved = {name: values[frames] for name, values in self._others.items()} | moved
        joint_pos[:, self._robot.index(moved)] = np.column_stack(list(moved.values()))
        return joint_pos


def _clearances(scene: CollisionModel) -> Array:
    """Return the clearance (nbody, nbody) that each pair of bodies should keep, in metres."""
    clearances = np.where(np.outer(scene.is_link, scene.is_link), _APART_M, _CLEARANCE_M)
    at_home = scene.contacts([scene.home], _APART_M)
    clearances[*at_home.bodies.T] = _CLEARANCE_M
    # Links near one joint separate slowly as it turns, so a wider clearance would bend the whole body.
    clearances[scene.joints_apart <= 3] = TOLERANCE_M
    return clearances
