"""Inverse kinematics of a free-floating robot over a whole trajectory.

It minimises, over the base's pose and the joints in all frames at once, the sum of
  the terms         |weight × (a vector between two markers − its target)|²
  staying           |weight × a marker's move over the floor from one frame to the next|²
  smoothness        |second difference of each unknown|²
  posture           |joints − home|², which only decides what nothing else does
and stiff one-sided costs for joint limits, joint speeds, the floor and the robot's own links.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import mujoco
import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import gaussian_filter1d, maximum_filter1d

from reenact.data import CONTROL_HZ, Array
from reenact.geometry.rotations import conjugate, multiply, to_rotation_vector
from reenact.geometry.series import runs
from reenact.kinematics.collisions import TOLERANCE_M, CollisionModel
from reenact.kinematics.forward import Kinematics
from reenact.kinematics.humanoid import Humanoid, Marker
from reenact.kinematics.kernels import banded, body
from reenact.kinematics.kernels.body import BASE, Indices, Terms, Tree
from reenact.kinematics.sweep import sweep
from reenact.robots.couplings import joints_above

POSTURE, SMOOTHNESS, BASE_SMOOTHNESS = 0.04, 1.5, 12.0
"""Weights of radians, of radians and of metres. A limb's direction has the weight 1."""
# The weight of each one-sided cost, and how far inside the true bound it begins.
_LIMITS, _LIMIT_MARGIN = 30.0, 0.01
_SPEED, _SPEED_SHARE = 30.0, 0.9
_CONTACT, _CLEARANCE_M = 100.0, 0.004
_FLOOR = 150.0
# Links that are not this near by design keep this far apart, which leaves a controller some room for error.
_APART_M = 0.02
# A contact that a step has just cleared still brakes within this distance. Else the next would fall back through it.
_BRAKE, _BRAKE_M = 15.0, 0.004
# Frames that are solved together, and how many of the last are solved again with those that follow.
_WINDOW, _OVERLAP = 1000, 50
_MOST_STEPS, _LONGEST_STEP, _SETTLED, _PAD = 30, 0.3, 0.02, 6
_MOST_SWEEPS, _MOST_WIDENING_M = 2, 0.02
_RETRY_EVERY, _RETRY_COST = 10, 0.5

type Pushes = tuple[Indices, Indices, Array, Array, Array]


class Term(NamedTuple):
    tip: Marker
    tail: Marker | None
    """None for the world's origin."""
    target: Array
    """(T, 3)."""
    weight: Array | float | tuple[float, float, float]
    """Anything that broadcasts to (T, 3)."""
    is_direction: bool = False


class WholeBodyIk:
    def __init__(
        self, humanoid: Humanoid, terms: Sequence[Term], staying: Sequence[tuple[Marker, Array]], max_speed: float
    ) -> None:
        """`staying` has a marker and its weights (T - 1,)."""
        self._robot, self._max_step = (robot := humanoid.robot), _SPEED_SHARE * max_speed / CONTROL_HZ
        self._kinematics, self._scene, model = Kinematics(robot), CollisionModel(robot, robot.model), robot.model
        ends = [term.tip for term in terms] + [term.tail or term.tip for term in terms]
        markers = [*ends, *(marker for marker, _ in staying), *humanoid.feet]
        joints = sorted({joint for marker in markers for joint in joints_above(model, marker.body)})
        joints = [joint for joint in joints if model.jnt_type[joint] == int(mujoco.mjtJoint.mjJNT_HINGE)]
        self.joints = robot.index(model.joint(joint).name for joint in joints)
        """The places of those that it moves. The others stay at home."""
        self._nodes = np.array([-1, *(_node(joints, joints_above(model, each)) for each in range(1, model.nbody))])
        chains = [[each for each in joints_above(model, model.jnt_bodyid[joint]) if each < joint] for joint in joints]
        moves = np.ones((len(joints) + 1, BASE + len(joints)), bool)
        moves[:, BASE:] = [
            [False] * len(joints),
            *(np.isin(joints, [*chain, j]) for j, chain in zip(joints, chains, strict=True)),
        ]
        self._tree = Tree(
            np.array([_node(joints, chain) for chain in chains]),
            humanoid.anchors[joints],
            humanoid.axes[joints],
            moves,
            robot.limits[self.joints, 0] + _LIMIT_MARGIN,
            robot.limits[self.joints, 1] - _LIMIT_MARGIN,
            robot.home[self.joints],
            self._nodes[[marker.body for marker in markers]],
            np.array([marker.place for marker in markers]),
        )
        count, targets = len(terms), np.stack([term.target for term in terms], axis=1)
        self._terms = Terms(
            np.arange(count),
            np.array([count + k if term.tail else -1 for k, term in enumerate(terms)]),
            np.array([term.is_direction for term in terms]),
            targets,
            np.stack([np.broadcast_to(term.weight, term.target.shape) for term in terms], axis=1).astype(float),
        )
        self._staying = len(ends) + np.arange(len(staying)), np.stack([weights for _, weights in staying], axis=1)
        self._clearances, self._widening = _clearances(self._scene), np.zeros(len(targets))
        self._radii = np.array([marker.radius for marker in humanoid.feet])

    def solve(self, root_guess: Array) -> tuple[Array, Array]:
        """The joints (T, J) and the base's poses (T, 7)."""
        path = self._frame_by_frame(root_guess)
        for start in range(0, max(1, len(path) - _OVERLAP), _WINDOW - _OVERLAP):
            self._solve_window(path[: start + _WINDOW], start)
        joint_pos = self._all_joints(path)
        return joint_pos.clip(*self._robot.limits.T), path[:, :7].copy()

    def _frame_by_frame(self, root_guess: Array) -> Array:
        """A start for the path. Each frame begins where the last ended, and a bad fit is tried again from home."""
        tree = self._tree
        # The stiff terms of contacts would hold a limb in the first minimum that it finds.
        terms = self._terms._replace(weights=np.minimum(self._terms.weights, 3.0))
        path = np.hstack([root_guess, np.tile(tree.home, (len(root_guess), 1))])
        body.settle(tree, terms, 0, path[0], POSTURE, 50)
        for frame in range(1, len(path)):
            fresh, path[frame] = path[frame].copy(), path[frame - 1]
            cost = body.settle(tree, terms, frame, path[frame], POSTURE, 3)
            is_due = frame % _RETRY_EVERY == 0 and cost > _RETRY_COST
            if is_due and body.settle(tree, terms, frame, fresh, POSTURE, 15) < cost - _RETRY_COST:
                path[frame] = fresh
        return path

    def _solve_window(self, path: Array, start: int) -> None:
        """The frames from `start` on. Where fast links touch between two frames, they are kept further apart."""
        self._converge(path, start, np.ones(len(path) - start, bool))
        first, end = start, len(path)
        for _ in range(_MOST_SWEEPS):
            touching = sweep(self._scene, self._qpos(path[first:end]), -TOLERANCE_M / 2)
            wider = np.zeros(len(path))
            np.maximum.at(wider, first + touching.frame.astype(int), _CLEARANCE_M - touching.distance)
            if not wider.any():
                break
            self._widening[: len(path)] += np.minimum(maximum_filter1d(wider, 5), _MOST_WIDENING_M)
            is_open = maximum_filter1d(wider, 2 * _PAD + 1) > 0
            self._converge(path, start, is_open[start:])
            first, end = max(start, is_open.argmax() - _PAD), len(path) - is_open[::-1].argmax() + _PAD

    def _converge(self, path: Array, start: int, is_open: NDArray[np.bool_]) -> None:
        """Only the stretches that still move, or are still in the floor, take another step."""
        for step in range(_MOST_STEPS):
            is_unsettled = np.zeros_like(is_open)
            for first, last in runs(is_open):
                lengths = self._step(path, start + first, start + last + 1, 0.01 * 1.5**step)
                depths = -self._sole_heights(body.markers_along(self._tree, path[start + first : start + last + 1]))
                is_unsettled[first : last + 1] = (lengths > _SETTLED) | (depths.max(axis=1) > TOLERANCE_M)
            if not (is_open := maximum_filter1d(is_unsettled, 2 * _PAD + 1)).any():
                break

    def _step(self, path: Array, first: int, end: int, damping: float) -> Array:
        """One step on these frames, with their neighbours held. Gives how far each went, in radians."""
        start = max(0, first - 2)
        part, size = path[start : end + 2], self._tree.moves.shape[1]
        band, right = np.zeros((len(part) * size, 2 * size + 1)), np.zeros(len(part) * size)
        twists, points = body.linearise(self._tree, self._terms, start, part, band, right)
        markers, weights = self._staying
        body.add_staying(self._tree, twists, points, markers, weights[start:], band, right)
        for pushes in (self._floor_pushes(points), self._contact_pushes(part, self._widening[start : end + 2])):
            body.add_pushes(self._tree, twists, *pushes, band, right)
        by_frame, steps = band.reshape(len(part), size, -1), right.reshape(len(part), size)
        self._add_joint_costs(part, by_frame, steps)
        by_frame[..., 0] += damping
        by_frame[: first - start, :, 0] = by_frame[end - start :, :, 0] = 1e15
        banded.solve(band, right)
        steps = steps[first - start : end - start]
        lengths = np.abs(steps[:, 3:]).max(axis=1)
        shares = np.minimum(1, _LONGEST_STEP / maximum_filter1d(lengths + 1e-12, 2 * _PAD + 1))
        body.advance_path(path[first:end], steps * gaussian_filter1d(shares, _PAD / 2)[:, None])
        return lengths

    def _add_joint_costs(self, path: Array, band: Array, right: Array) -> None:
        """Posture, limits, speed and smoothness, which each tie an unknown only to itself in other frames."""
        tree, size, joints = self._tree, right.shape[1], path[:, 7:]
        beyond = joints.clip(tree.lower, tree.upper) - joints
        is_held = (joints <= tree.lower + 1e-9) | (joints >= tree.upper - 1e-9)
        band[:, BASE:, 0] += POSTURE**2 + _LIMITS**2 * is_held
        right[:, BASE:] += POSTURE**2 * (tree.home - joints) + _LIMITS**2 * beyond
        turns = to_rotation_vector(multiply(path[1:, 3:7], conjugate(path[:-1, 3:7])))
        moves = np.hstack([np.diff(path[:, :3], axis=0), turns, np.diff(joints, axis=0)])
        excess = (moves - moves.clip(-self._max_step, self._max_step)) * (np.arange(size) >= BASE)
        _add_differences(band, right, (-1, 1), _SPEED**2 * (excess != 0), excess)
        weights = np.where(np.arange(size) < 3, BASE_SMOOTHNESS, SMOOTHNESS)
        _add_differences(band, right, (1, -2, 1), weights**2, np.diff(moves, axis=0))

    def _sole_heights(self, points: Array) -> Array:
        return points[:, -len(self._radii) :, 2] - self._radii

    def _floor_pushes(self, points: Array) -> Pushes:
        heights = self._sole_heights(points)
        frames, spheres = np.nonzero(heights < _BRAKE_M)
        markers, depths = spheres - len(self._radii), -heights[frames, spheres]
        nodes = np.c_[np.full(len(frames), -1), self._tree.nodes[markers]]
        return _pushes(frames, nodes, points[frames, markers], np.array([0.0, 0.0, 1.0]), depths, _FLOOR)

    def _contact_pushes(self, path: Array, widening: Array) -> Pushes:
        """Between links, and between the floor and any link but a foot."""
        near = self._scene.contacts(self._qpos(path), _APART_M + widening.max() + _BRAKE_M)
        depths = self._clearances[*near.bodies.T] + widening[near.frame.astype(int)] - near.distance
        near, depths = near[depths > -_BRAKE_M], depths[depths > -_BRAKE_M]
        return _pushes(near.frame, self._nodes[near.bodies], near.point, near.normal, depths, _CONTACT)

    def _qpos(self, path: Array) -> Array:
        return self._kinematics.qpos_of(self._all_joints(path), path[:, :7])

    def _all_joints(self, path: Array) -> Array:
        joint_pos = np.tile(self._robot.home, (len(path), 1))
        joint_pos[:, self.joints] = path[:, 7:]
        return joint_pos


def _pushes(
    frames: NDArray[Any], nodes: Indices, points: Array, normals: Array, depths: Array, weight: float
) -> Pushes:
    weights = np.where(depths > 0, weight, _BRAKE)
    return frames.astype(np.int64), nodes, points, weights[:, None] * normals, weights * np.maximum(0, depths)


def _clearances(scene: CollisionModel) -> Array:
    """(nbody, nbody) in metres."""
    clearances = np.where(np.outer(scene.is_link, scene.is_link), _APART_M, _CLEARANCE_M)
    at_home = scene.contacts([scene.home], _APART_M)
    clearances[*at_home.bodies.T] = _CLEARANCE_M
    # A joint's own neighbours part only slowly as it turns, so keeping them wider apart would bend the whole body.
    clearances[scene.joints_apart <= 3] = TOLERANCE_M
    return clearances


def _node(joints: list[int], chain: list[int]) -> int:
    """Of a link that these joints move."""
    return max((joints.index(joint) + 1 for joint in chain if joint in joints), default=0)


def _add_differences(band: Array, right: Array, stencil: tuple[int, ...], squares: Array, values: Array) -> None:
    """Add squares × (values + the stencil applied to each unknown's steps)²."""
    count, size = values.shape
    for i, a in enumerate(stencil):
        right[i : i + count] -= a * squares * values
        for j, b in enumerate(stencil[i:]):
            band[i : i + count, :, j * size] += a * b * squares
