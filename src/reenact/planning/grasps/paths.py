"""A hand's whole path from its grasps: the person's motion, then the approach, the hold and the release of each."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.ndimage import gaussian_filter1d, maximum_filter1d

from reenact.data import Array
from reenact.geometry.poses import compose, invert
from reenact.geometry.rotations import conjugate, from_rotation_vector, multiply, rotate, unit
from reenact.geometry.series import eased
from reenact.kinematics.motion import Motion
from reenact.planning.grasps.fitting import ABOVE_TABLE_M
from reenact.planning.grasps.grasp import Grasp
from reenact.planning.grasps.hand import GraspingHand
from reenact.planning.grasps.holds import Hold
from reenact.planning.grasps.shape import Shape, table_planes
from reenact.retarget.clips.motion import HandPath

APPROACH_FRAMES = 75
# Frames before a hold, or after it, between which the hand leaves the person's path, moves in, closes and squeezes.
_LEAVING, _MOVING_IN, _CLOSING, _SQUEEZING = (APPROACH_FRAMES, 32), (38, 17), (19, 7), (9, 1)
_LIFTS_M, _CLEAR_M, _LIFT_FRAMES = np.array([0, 0.01, 0.02, 0.04, 0.07, 0.11, 0.16]), 0.005, 4
_SMOOTHING_FRAMES, _JOINING_FRAMES = 1.5, 25


class Taken(NamedTuple):
    hold: Hold
    grasp: Grasp
    found_at: Array
    """(7,) the object's pose when the hand comes to it."""


class PathMaker:
    def __init__(self, hand: GraspingHand, shape: Shape, person: HandPath, path: Array, table_z: float) -> None:
        """`path` (T, 7) is the object's."""
        self._hand, self._shape, self._table_z, self._frames = hand, shape, table_z, np.arange(len(path))
        self._path = _smoothed(path)
        self._path[:, 2] -= shape.heights(self._path, table_z).clip(max=0)
        self._person = np.c_[_smoothed(person.wrist), person.fingers[:, hand.hand.leaders]]

    def path(self, holds: Sequence[Hold], taken: Sequence[Taken], least_share: float = 0.0) -> HandPath:
        """`holds` are all of this hand's. It is always at least `least_share` of the way to its first grasp."""
        frames, q, scene = self._frames, self._person.copy(), self._path.copy()
        squeeze, is_free, may_lift = np.zeros_like(q[:, 7:]), np.ones(len(q)), np.ones(len(q))
        for hold, grasp, found_at in taken:
            place = holds.index(hold)
            before = (hold.first - holds[place - 1].last) / 2 if place else np.inf
            after = (holds[place + 1].first - hold.last) / 2 if place + 1 < len(holds) else np.inf
            away = np.maximum(
                (hold.first - frames) * max(1, APPROACH_FRAMES / before), (frames - hold.last) * max(1, APPROACH_FRAMES / after)
            )
            left, moved_in, closed, squeezed = (_ramp(away, *ends) for ends in (_LEAVING, _MOVING_IN, _CLOSING, _SQUEEZING))
            is_outer = (frames < hold.first) & (place == 0) | (frames > hold.last) & (place + 1 == len(holds))
            left = left + (1 - left) * least_share * is_outer
            carried = _blend(self._path[frames.clip(hold.first, hold.last)], found_at, 1 - _ramp(frames, hold.first, hold.first + _JOINING_FRAMES))
            relative = np.tile(grasp.q[:7], (len(q), 1))
            relative[:, :3] += np.outer(1 - moved_in, grasp.stand_off)
            q[:, :7] = _blend(q[:, :7], compose(carried, relative), left)
            q[:, 7:] += left[:, None] * (grasp.opened + np.outer(closed, grasp.q[7:] - grasp.opened) - q[:, 7:])
            ups = rotate(conjugate(carried[:, 3:]), (0, 0, 1))
            aloft = (self._shape.heights(carried, self._table_z) / 0.004).clip(0, 1) * (away <= 0)
            squeeze += np.outer(squeezed, grasp.squeeze) + gaussian_filter1d(aloft, 1.0)[:, None] * ups @ grasp.carrying.T
            scene[left > 0] = carried[left > 0]
            is_free *= away > _MOVING_IN[0] - 6
            may_lift *= 1 - _ramp(away, _MOVING_IN[0] - 6, _MOVING_IN[1] + 2)
        q[:, 2] += self._lift(q, scene, is_free, may_lift)
        efforts = np.zeros((len(q), len(self._hand.hand.robot.joint_names)))
        efforts[:, self._hand.hand.leaders] = squeeze
        return HandPath(q[:, :7], self._hand.hand.all_joints(q[:, 7:]), squeeze=efforts)

    def _lift(self, q: Array, scene: Array, is_free: Array, may_lift: Array) -> Array:
        """(T,) the height that keeps the hand above the table, and over the object while it is on its way."""

        def gaps(rows: Array, lift: float) -> Array:
            poses = np.c_[compose(invert(scene[rows]), q[rows, :7] + (0, 0, lift, 0, 0, 0, 0)), q[rows, 7:]]
            planes = table_planes(scene[rows], self._table_z)[:, None]
            return np.asarray(self._hand.nearest(Motion(self._hand.tree, poses), self._shape, planes, _CLEAR_M).distances.min(axis=1))

        at_first, over = gaps(self._frames, 0.0), np.zeros(len(q))
        rows = np.flatnonzero((at_first[:, 0] < _CLEAR_M) * is_free)
        for lift in _LIFTS_M[1:]:
            if len(rows):
                over[rows] = lift
                rows = rows[gaps(rows, lift)[:, 0] < _CLEAR_M]
        # The fit leaves a grasp a little nearer to the table than it aims for.
        sunk = (ABOVE_TABLE_M / 2 + _CLEAR_M * is_free - at_first[:, 1]).clip(0)
        return np.asarray(np.maximum(_envelope(over, _LIFT_FRAMES) * may_lift, _envelope(sunk, _LIFT_FRAMES / 2)))


def _envelope(series: Array, frames: float) -> Array:
    """Smooth, and nearly nowhere below the series."""
    return np.asarray(gaussian_filter1d(maximum_filter1d(series, int(4 * frames) + 1), frames, mode="nearest"))


def _ramp(values: Array, start: float, end: float) -> Array:
    return np.asarray(eased(((values - start) / (end - start)).clip(0, 1)))


def _blend(start: Array, end: Array, shares: Array) -> Array:
    """(T, 7). The turn between the two may pass 180°, and then stays on its side."""
    turn = _continuous(multiply(end[..., 3:], conjugate(start[:, 3:])))
    turn *= np.sign(turn[:, 0] @ (shares * (1 - shares)) + 1e-12)
    vectors = unit(turn[:, 1:]) * 2 * np.arccos(turn[:, :1].clip(-1, 1))
    rotation = multiply(from_rotation_vector(shares[:, None] * vectors), start[:, 3:])
    return np.c_[start[:, :3] + shares[:, None] * (end[..., :3] - start[:, :3]), rotation]


def _continuous(quaternions: Array) -> Array:
    flips = np.where((quaternions[1:] * quaternions[:-1]).sum(axis=1) < 0, -1, 1)
    return np.asarray(quaternions * np.r_[1, flips.cumprod()][:, None])


def _smoothed(poses: Array) -> Array:
    rows = gaussian_filter1d(np.c_[poses[:, :3], _continuous(poses[:, 3:])], _SMOOTHING_FRAMES, axis=0, mode="nearest")
    return np.c_[rows[:, :3], unit(rows[:, 3:])]
