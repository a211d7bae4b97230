"""Fitting a motion to a scene's steps and seats: where it lies in the scene, and where each part comes to rest."""

from dataclasses import dataclass
from itertools import product
from typing import NamedTuple

import numpy as np

from reenact.data import Array, Skeleton
from reenact.data.skeleton import SIDES
from reenact.geometry.rotations import X, Z, lengths, rotate, unit
from reenact.geometry.series import marked
from reenact.kinematics.ground import Ground
from reenact.kinematics.humanoid import Humanoid
from reenact.retarget.body.contacts import STILL_M_S, Contacts, closed, sole_points, speed_of
from reenact.retarget.body.rests import RAISED_M, Rest, Rests

_SCALES = np.arange(0.5, 1.3, 0.004)
_OFF_LEVEL_M, _ODD_SCALE_M = 0.15, 0.02
"""The greatest height between a rest and its surface, and the penalty for a scale other than the robot's or 1."""
_GRAZE_M, _FLAT_M, _NEAR_M, _ROOM_M = 0.05, 0.008, 0.5, 0.015
_SHIFTS = np.array(
    sorted(product(np.arange(-0.16, 0.161, 0.02), repeat=2), key=lambda each: each[0] ** 2 + each[1] ** 2)
)
_SHIFT_COST = 0.5 / 0.16**2
"""The cost per square metre of shift. A sole that is entirely off its surface costs 1."""


class Hold(NamedTuple):
    """A rest in the robot's scene."""

    rest: Rest
    place: Array
    normal: Array
    """(3,) the surface's normal at `place` (3,), where the part's first contact point lies."""
    is_pinned: bool
    """Whether the horizontal position matters, because an object is near."""


@dataclass(frozen=True)
class Terrain:
    holds: list[Hold]
    floor: Array
    """(T,) the floor's height in the recording."""
    lost: tuple[Rest, ...] = ()
    """The raised rests that bear the body, and have no surface near their height."""

    def of(self, part: str) -> list[Hold]:
        return [hold for hold in self.holds if hold.rest.part == part]

    def contacts(self, skeleton: Skeleton) -> Contacts:
        soles, planted = sole_points(skeleton), {}
        for side, end in product(SIDES, ("toe", "heel")):
            path, levels = soles[f"{side}_{end}"], np.full(len(self.floor), -np.inf)
            for hold in self.of(f"{side}_foot"):
                levels[hold.rest.frames] = hold.rest.level
            is_down = path[:, 2] - self.floor < levels + _GRAZE_M
            planted[f"{side}_{end}"] = closed(is_down & (speed_of(path) < STILL_M_S)) & np.isfinite(levels)
        return Contacts(self.floor, soles, planted)

    def share(self, holds: list[Hold]) -> Array:
        """Return (T,) 1 during these holds, and 0 elsewhere."""
        return marked([(hold.rest.first, hold.rest.last) for hold in holds], len(self.floor)).astype(float)

    def through(self, holds: list[Hold], values: list[Array] | list[float], default: Array | float = 0.0) -> Array:
        """Return a series (T, ·) that has each value during its hold, and is linear between holds."""
        times = [frame for hold in holds for frame in (hold.rest.first, hold.rest.last)] or [0]
        rows = np.repeat(values, 2, axis=0) if holds else np.array([default])
        return np.apply_along_axis(lambda each: np.interp(np.arange(len(self.floor)), times, each), 0, rows)


def scene_scale(rests: Rests, ground: Ground, own_scale: float) -> tuple[float, float]:
    """Return the scale at which the rests best fit the scene, and the fraction of raised rests that meet a surface."""
    bearing = [rest for rest in rests.each if rest.bears]
    if not rests.raised or ground.is_bare:
        return own_scale, 0.0
    scales = np.r_[own_scale, 1.0, _SCALES]
    places = scales[:, None, None] * np.array([(*rest.outline[0], rest.level) for rest in bearing])
    tops = ground.under(places + _OFF_LEVEL_M * Z)[0]
    misses = np.abs(tops - places[..., 2]).clip(max=_OFF_LEVEL_M)
    is_raised = np.array([rest.level > RAISED_M for rest in bearing])
    costs = (misses**2).sum(axis=1) + is_raised.sum() * _ODD_SCALE_M**2 * (np.arange(len(scales)) > 1)
    best = int(costs.argmin())
    return float(scales[best]), float(((misses[best] < _OFF_LEVEL_M) & (tops[best] > 0))[is_raised].mean())


def fit_terrain(rests: Rests, skeleton: Skeleton, ground: Ground, humanoid: Humanoid, scale: float) -> Terrain:
    """Put each rest of the motion, scaled by `scale`, on a surface. A rest that bears no weight may get none."""
    holds, lost, toe = [], [], humanoid.markers["left_toe"]
    outline = np.array([each.place for each in humanoid.feet if each.body == toe.body])
    local = rotate(humanoid.facing * (1, -1, -1, -1), outline - toe.place)
    sole = np.array(
        list(product(np.linspace(local[:, 0].min() - _ROOM_M, local[:, 0].max() + 2 * _ROOM_M, 6), (-1, 1)))
    )
    sole[:, 1] *= np.ptp(local[:, 1]) / 2 + 2 * _ROOM_M
    for rest in rests.each:
        place = scale * np.r_[rest.outline.mean(axis=0) if rest.kind != "foot" else rest.outline[0], rest.level]
        probes = 3 * _ROOM_M * np.array(list(product((-1, 1), repeat=2)))
        if rest.kind == "foot":
            ahead = unit(rotate(skeleton.rotations[rest.part][rest.frames], X).mean(axis=0) * (1, 1, 0))[:2]
            probes = sole @ np.array([ahead, (-ahead[1], ahead[0])])
        if hold := _hold(rest, place, probes, ground):
            holds.append(hold)
        if (
            rest.bears
            and rest.level > RAISED_M
            and not (hold and place[2] - hold.place[2] < min(2 * _GRAZE_M, place[2]))
        ):
            lost.append(rest)
    return Terrain(holds, rests.floor, tuple(lost))


def _hold(rest: Rest, place: Array, probes: Array, ground: Ground) -> Hold | None:
    """Shift a rest until the `probes` (P, 2) around it lie on one face at about the rest's height."""
    is_pinned, within = bool(ground.distances(place[None, :2])[0] < _NEAR_M), _OFF_LEVEL_M if rest.bears else _GRAZE_M
    shifts = _SHIFTS if is_pinned else _SHIFTS[:1]
    places = np.c_[place[:2] + shifts, np.full(len(shifts), place[2] + within)]
    heights, normals = ground.under(places)
    around = ground.under(places[:, None] + np.c_[probes, np.zeros(len(probes))])[0]
    above = around - heights[:, None] + normals[:, :2] @ probes.T / normals[:, 2:]
    costs = (above < -_FLAT_M).mean(axis=1) + 3 * (above > _FLAT_M).mean(axis=1) + _SHIFT_COST * lengths(shifts) ** 2
    is_met = np.abs(heights - place[2]) < within
    is_met &= rest.bears | (lengths(shifts) < 2 * _GRAZE_M)
    if not is_met.any() and not (rest.bears and rest.kind == "foot"):
        return None
    best = int((costs + 10 * ~is_met).argmin())
    return Hold(rest, np.r_[places[best, :2], heights[best]], normals[best], is_pinned)
