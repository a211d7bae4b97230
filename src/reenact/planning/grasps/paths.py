"""A hand's whole path from its grasps: the person's motion, then the approach, the hold and the release of each."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.ndimage import gaussian_filter1d

from reenact.data import Array
from reenact.geometry.poses import compose, invert
from reenact.geometry.rotations import conjugate, multiply, rotate, unit
from reenact.kinematics.arms import IDENTITY
from reenact.kinematics.motion import Motion
from reenact.kinematics.tree import Indices
from reenact.planning.grasps.fitting import ABOVE_TABLE_M
from reenact.planning.grasps.grasp import Grasp
from reenact.planning.grasps.hand import GraspingHand
from reenact.planning.grasps.holds import Hold
from reenact.planning.grasps.shape import Shape, table_planes
from reenact.planning.smoothing import blend, denoised, envelope, ramp, smoothed
from reenact.retarget.clips.motion import HandPath

APPROACH_FRAMES = 75
# Frames before a hold, or after it, between which the hand leaves the person's path, moves in, closes and squeezes.
_LEAVING, _MOVING_IN, _CLOSING, _SQUEEZING = (APPROACH_FRAMES, 32), (38, 17), (19, 7), (9, 1)
_LIFTS_M, _CLEAR_M, _LIFT_FRAMES = np.array([0, 0.01, 0.02, 0.04, 0.07, 0.11, 0.16]), 0.005, 4
_SAG_FRAMES, _JOINING_FRAMES = 5.0, 25
_CARRIED_M, _RAISING_FRAMES = 0.008, 8


class Taken(NamedTuple):
    hold: Hold
    grasp: Grasp
    found_at: Array
    """(7,) the object's pose when the hand comes to it."""
    sag: Array | None = None
    """(T, 7) how the object shifts in the fingers, relative to the pose that the grasp was fitted to."""


class PathMaker:
    def __init__(self, hand: GraspingHand, shape: Shape, person: HandPath, path: Array, table_z: float) -> None:
        """`path` (T, 7) is the object's."""
        self._hand, self._shape, self._table_z, self._frames = hand, shape, table_z, np.arange(len(path))
        self._path = denoised(path)
        self._path[:, 2] -= shape.heights(self._path, table_z).clip(max=0)
        self._person = np.c_[denoised(person.wrist), person.fingers[:, hand.hand.leaders]]

    def path(self, holds: Sequence[Hold], taken: Sequence[Taken], least_share: float = 0.0) -> HandPath:
        """Return the hand's path for all of its `holds`.

        It starts at least `least_share` of the way to its first grasp.
        """
        frames, q, scene = self._frames, self._person.copy(), self._path.copy()
        squeeze, is_free, may_lift = np.zeros_like(q[:, 7:]), np.ones(len(q)), np.ones(len(q))
        for hold, grasp, found_at, sag in taken:
            place = holds.index(hold)
            before = (hold.first - holds[place - 1].last) / 2 if place else np.inf
            after = (holds[place + 1].first - hold.last) / 2 if place + 1 < len(holds) else np.inf
            away = np.maximum(
                (hold.first - frames) * max(1, APPROACH_FRAMES / before),
                (frames - hold.last) * max(1, APPROACH_FRAMES / after),
            )
            left, moved_in, closed, squeezed = (
                ramp(away, *ends) for ends in (_LEAVING, _MOVING_IN, _CLOSING, _SQUEEZING)
            )
            is_outer = (frames < hold.first) & (place == 0) | (frames > hold.last) & (place + 1 == len(holds))
            left = left + (1 - left) * least_share * is_outer
            carried = self._carried(hold, found_at)
            relative = np.tile(grasp.q[:7], (len(q), 1))
            relative[:, :3] += np.outer(1 - moved_in, grasp.stand_off)
            q[:, :7] = blend(
                q[:, :7], compose(carried if sag is None else compose(carried, invert(sag)), relative), left
            )
            q[:, 7:] += left[:, None] * (grasp.opened + np.outer(closed, grasp.q[7:] - grasp.opened) - q[:, 7:])
            ups = rotate(conjugate(carried[:, 3:]), (0, 0, 1))
            aloft = (self._shape.heights(carried, self._table_z) / 0.004).clip(0, 1) * (away <= 0)
            squeeze += (
                np.outer(squeezed, grasp.squeeze) + gaussian_filter1d(aloft, 1.0)[:, None] * ups @ grasp.carrying.T
            )
            scene[left > 0] = carried[left > 0]
            is_free *= away > _MOVING_IN[0] - 6
            may_lift *= 1 - ramp(away, _MOVING_IN[0] - 6, _MOVING_IN[1] + 2)
        q[:, :3] += self._detour(q, scene, is_free, may_lift)
        efforts = np.zeros((len(q), len(self._hand.hand.robot.joint_names)))
        efforts[:, self._hand.hand.leaders] = squeeze.clip(-self._hand.most_squeeze, self._hand.most_squeeze)
        return HandPath(q[:, :7], self._hand.hand.all_joints(q[:, 7:]), squeeze=efforts)

    def with_sag(self, taken: Taken, frames: Indices, poses: Array) -> Taken:
        """Return `taken` with a wrist correction for the object's slip, given its `poses` (N, 7) in `frames`."""
        hold, sag = taken.hold, np.tile(IDENTITY, (len(self._frames), 1)) if taken.sag is None else taken.sag
        rows = self._frames.clip(hold.first, min(hold.last, frames[-1]))
        found = compose(compose(sag, invert(self._carried(hold, taken.found_at)))[rows], poses[rows - frames[0]])
        share = ramp(self._frames, hold.first, hold.first + _JOINING_FRAMES / 2)
        return taken._replace(sag=blend(np.tile(IDENTITY, (len(rows), 1)), smoothed(found, _SAG_FRAMES), share))

    def _carried(self, hold: Hold, found_at: Array) -> Array:
        """Return the object's path (T, 7), which starts at `found_at` and soon joins the recorded path."""
        recorded = self._path[self._frames.clip(hold.first, hold.last)]
        turn = multiply(conjugate(recorded[0, 3:]), found_at[3:])
        shifted = np.c_[recorded[:, :3] + found_at[:3] - recorded[0, :3], multiply(recorded[:, 3:], turn)]
        path = blend(shifted, recorded, ramp(self._frames, hold.first, hold.first + _JOINING_FRAMES))
        # Raise the object, since dragging or tipping it on the table would twist it out of the fingers.
        within = np.minimum(
            self._frames - hold.first, np.inf if hold.last == self._frames[-1] else hold.last - self._frames
        )
        low = (_CARRIED_M - self._shape.heights(path, self._table_z)).clip(0)
        path[:, 2] += gaussian_filter1d(low, 2.0, mode="nearest") * ramp(within, 0, _RAISING_FRAMES)
        return path

    def _detour(self, q: Array, scene: Array, is_free: Array, may_lift: Array) -> Array:
        """Return the shift (T, 3) that keeps the hand above the table, and clear of the object between holds."""
        outwards = (q[:, :3] - compose(scene, np.r_[self._shape.centre, 1, 0, 0, 0])[:, :3]) * (1, 1, 0)
        away = unit(outwards / 0.1 + (0, 0, 1))

        def gaps(rows: Indices, lift: float) -> Array:
            poses = np.c_[
                compose(invert(scene[rows]), np.c_[q[rows, :3] + lift * away[rows], q[rows, 3:7]]), q[rows, 7:]
            ]
            planes = table_planes(scene[rows], self._table_z)[:, None]
            return np.asarray(
                self._hand.nearest(Motion(self._hand.tree, poses), self._shape, planes, _CLEAR_M).distances.min(axis=1)
            )

        at_first, over = gaps(self._frames, 0.0), np.zeros(len(q))
        rows = np.flatnonzero((at_first[:, 0] < _CLEAR_M) * is_free)
        for lift in _LIFTS_M[1:]:
            if len(rows):
                over[rows] = lift
                rows = rows[gaps(rows, lift)[:, 0] < _CLEAR_M]
        # The fit leaves a grasp a little nearer to the table than it aims for.
        sunk = (ABOVE_TABLE_M / 2 + _CLEAR_M * is_free - at_first[:, 1]).clip(0)
        shift: Array = (envelope(over, _LIFT_FRAMES) * may_lift)[:, None] * away
        shift[:, 2] = np.maximum(shift[:, 2], envelope(sunk, _LIFT_FRAMES / 2))
        return shift
