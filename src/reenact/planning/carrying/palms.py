"""IK targets and forces with which two palms handle objects."""

from typing import NamedTuple

import numpy as np
from scipy.ndimage import gaussian_filter1d

from reenact.data import CONTROL_HZ, Array
from reenact.data.skeleton import SIDES
from reenact.geometry.rotations import rotate, unit
from reenact.geometry.series import faded
from reenact.kinematics.costs import ORIGIN, PlaneTarget, VectorTarget
from reenact.kinematics.humanoid import Humanoid
from reenact.planning.carrying.carries import NEAR_M, Carry
from reenact.planning.carrying.grips import Grip, hand_forces
from reenact.planning.smoothing import ramp
from reenact.retarget.body.objects import in_frame

# The frames before a carry at which a hand leaves its path, moves in, touches, and presses fully. The release reverses
# these steps, faster.
_LEAVES, _CLOSES, _TOUCHES, _PRESSES = (round(seconds * CONTROL_HZ) for seconds in (0.9, 0.35, 0.1, 0.02))
_QUICKER = 1.5
_STAND_OFF_M, _PRESS_M, _HALF_PALM_M = 0.04, 0.002, 0.025
_SPARE_N, _SPARE_FACTOR = 8.0, 1.2
_PLACE, _FLAT = 14.0, 16.0
"""Weights per metre: of a palm's centre from its target, and of each end of the palm from the surface."""


class Hold(NamedTuple):
    """One palm on one object."""

    link: int
    offset: Array
    """(3,) the palm's centre in the link's frame."""
    object: int
    place: Array
    """(3,) the target for that centre, in the object's frame."""
    share: Array
    """(T,) 1 during the hold, fading to 0 outside it."""


class Palms:
    def __init__(self, humanoid: Humanoid, paths: Array) -> None:
        """`paths` (2, T, 3) are the palms' world positions in the reference."""
        self._humanoid, self._paths, self._frames = humanoid, paths, np.arange(paths.shape[1])
        self._pads = [humanoid.pads[f"{side}_hand"] for side in SIDES]
        self.vectors: list[VectorTarget] = []
        self.planes: list[PlaneTarget] = []
        self.holds: list[Hold] = []
        self.forces = np.zeros_like(paths)

    def touch(self, carry: Carry) -> None:
        """Put each palm on the nearest point of the object, and let it slide as it does in the reference."""
        path, is_during = carry.path, (carry.first <= self._frames) & (self._frames <= carry.last)
        for pad, own in zip(self._pads, self._paths, strict=True):
            *nearest, distances = carry.skin.nearest(in_frame(path, own))
            place, normal = (
                rotate(path[:, 3:], gaussian_filter1d(each, 3, axis=0, mode="nearest")) for each in nearest
            )
            target, share = (
                path[:, :3] + place + (pad.radius - _PRESS_M) * unit(normal),
                faded(is_during & (distances < NEAR_M), _CLOSES),
            )
            self.planes.append(PlaneTarget(pad, target, unit(normal), _FLAT * share**2))

    def grip(self, carry: Carry, grip: Grip) -> None:
        """Keep each palm at its point of `grip`, and squeeze the object between them."""
        path, frames = carry.path, self._frames
        away = np.maximum(carry.first - frames, _QUICKER * (frames - carry.last))
        near, closed = ramp(away, _LEAVES, _CLOSES)[:, None], ramp(away, _CLOSES, _TOUCHES)[:, None]
        line = unit(grip.places[1] - grip.places[0]) * np.array([[1], [-1]])
        squeeze = (_SPARE_N * (grip.squeeze > 0) + _SPARE_FACTOR * grip.squeeze) * line
        exerted = rotate(path[:, None, 3:], hand_forces(carry, grip.places, slice(None))[0] + squeeze)
        self.forces += exerted.swapaxes(0, 1) * ramp(away, _TOUCHES + 2, _PRESSES)[:, None]
        for side, pad, own, on_surface, outwards in zip(
            SIDES, self._pads, self._paths, grip.places, grip.normals, strict=True
        ):
            place, normal = on_surface + (pad.radius - _PRESS_M) * outwards, rotate(path[:, 3:], outwards)
            target = path[:, :3] + rotate(path[:, 3:], place)
            # Outside the carry, the hand follows its own path, shifted by its offset at the grip.
            own_way = own + near * (target - own)[frames.clip(carry.first, carry.last)]
            target += (1 - closed) * (own_way - target + near * _STAND_OFF_M * normal)
            self.vectors.append(VectorTarget(pad, ORIGIN, target, _PLACE * ramp(away, _LEAVES + 5, _LEAVES)[:, None]))
            along = _HALF_PALM_M * unit(self._humanoid.points[f"{side}_wrist"] - self._humanoid.points[f"{side}_elbow"])
            ends = (pad._replace(place=pad.place + end) for end in (along, -along))
            self.planes += [PlaneTarget(end, target, normal, _FLAT * closed[:, 0]) for end in ends]
            share = ramp(away, _TOUCHES + 4, _TOUCHES)
            self.holds.append(Hold(pad.body, self._humanoid.in_link(pad), carry.skin.body, place, share))
