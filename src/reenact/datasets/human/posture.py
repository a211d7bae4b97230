"""How a body would be supported if a given direction were up. Lengths are in leg lengths, so no unit is needed."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from reenact.data import Array
from reenact.data.skeleton import LEG, SIDES, centre_of_mass, limb_length, middle
from reenact.geometry.rotations import unit

# How far above a floor each joint is when that part of the body lies on it.
_FLESH = {
    **{"toe": 0.02, "ankle": 0.07, "knee": 0.06, "hip": 0.11},
    **{"shoulder": 0.09, "elbow": 0.05, "wrist": 0.04, "head": 0.11},
}
# Allowances for a body's unknown shape: a part this near the floor touches it, the centre of mass may be this far
# outside those parts, and the floor's height may vary by this much.
_TOUCH, _OVERHANG, _WOBBLE = 0.12, 0.08, 0.06
# A thin body's trunk may seem to be this far inside the floor, and a limb of a retargeted animation further.
_SUNK_TRUNK, _SUNK_LIMB = 0.04, 0.2
# The centre of mass is lower than these in a body that lies, and in one that lies flat on its back or front.
_LYING_HEIGHT, _FLAT_HEIGHT = 0.35, 0.2
# The hips are further than this from the ankles in a body that stands or bows, but not in one that sits or kneels.
_EXTENDED = 0.85
# Fractions of the frames.
MOST, _OFTEN, _SELDOM = 0.5, 0.35, 0.15
_STILL_LEGS_S, _SPEED_WINDOW_S = 0.15, 0.2
# Steps count if the body moves over a planted foot in this fraction of frames, and the footprints spread this far.
_STEPPING_SHARE, _PRINTS_STD = 0.15, 0.25
_STRAIGHT_DEG = 6
# The sine of the angle from the shin within which a foot is pointed.
_POINTED = 0.3
_MOST_FRAMES = 300
_AROUND = np.linspace(0, 2 * np.pi, 12, endpoint=False)


@dataclass(frozen=True)
class Footing:
    """Statistics of the frames in which a foot is the lowest part, and the body is well above it."""

    share: float
    soles: Array
    """(3,) the median normal of those soles."""
    balance: Array
    """(3,) the mean direction from those feet to the centre of mass. It is up, unless the body leans on something."""
    ground: Array | None
    """(3,) the normal of the ground through the footprints, or None if the body takes too few steps to tell."""


@dataclass(frozen=True)
class Posture:
    up: Array
    """(3,) the direction that is assumed to be up."""
    footing: Footing | None
    resting_share: float
    """The fraction of frames in which the centre of mass is over parts, not just the feet, that touch one floor."""
    sliding_share: float
    """The fraction of frames that would count as resting, except that the body slides over the floor."""
    height: float
    """The lower quartile of the height of the centre of mass above the lowest part."""
    trunk: Array
    """(3,) the mean direction from the hips to the shoulders."""
    roll_deg: float
    """The mean angle from the horizontal of the hip line or the shoulder line, whichever is smaller."""
    has_extended_legs: bool
    """Whether the hips are far from the ankles in most frames."""
    is_ever_straight: bool
    """Whether the legs and the trunk are vertical in any frame."""
    keeps_to_floor: bool
    """Whether the lowest part often comes down to one and the same height."""
    has_floor_at_zero: bool
    """Whether the body comes down to the plane through the origin, and its trunk stays above that plane."""

    @property
    def is_low(self) -> bool:
        return self.height < _LYING_HEIGHT

    @property
    def is_flat(self) -> bool:
        return self.height < _FLAT_HEIGHT

    @property
    def is_at_rest(self) -> bool:
        return self.resting_share > MOST and self.sliding_share < _SELDOM


class Body:
    def __init__(self, points: dict[str, Array], fps: float, toe_pitch: float, origins: Array) -> None:
        """`points` are (T, 3) in any axes, and `origins` (N, 3) are the candidates for the file's origin.

        `toe_pitch` is the angle by which a flat foot's toe is below its ankle.
        """
        frames, leg = len(points["left_hip"]), limb_length(points, LEG)
        sample = np.unique(np.linspace(0, frames - 1, _MOST_FRAMES).round().astype(int))
        self._points = {name: path[sample] / leg for name, path in points.items()}
        self._all = np.stack(list(self._points.values()), axis=1)
        self._joints = [name.rpartition("_")[2] for name in points]
        self._flesh = np.array([_FLESH[joint] for joint in self._joints])
        self._centre = centre_of_mass(self._points)
        self._trunk = unit(middle(self._points, "shoulder") - middle(self._points, "hip"))
        legs = middle(self._points, "hip") - middle(self._points, "ankle")
        self._legs, self._extension = unit(legs), float(np.median(np.linalg.norm(legs, axis=1)))
        self._across = [unit(-np.diff(self._pair(joint), axis=1)[:, 0]) for joint in ("hip", "shoulder")]
        self._origins = origins / leg
        self._ankles, knees = self._pair("ankle"), self._pair("knee")
        self._toes, self._soles = self._ankles, unit(knees - self._ankles)
        if {"left_toe", "right_toe"} <= points.keys():
            self._toes = self._pair("toe")
            foot = unit(self._toes - self._ankles)
            # A sole's normal lies in the plane of the foot and the shin. The hips give that plane for a pointed foot.
            left = np.cross(self._soles, foot) + _POINTED * self._across[0][:, None]
            instep = unit(np.cross(foot, left))
            self._soles = np.cos(toe_pitch) * instep - np.sin(toe_pitch) * foot

        reach = max(1, round(_SPEED_WINDOW_S * fps / 2))
        before, after = np.maximum(sample - reach, 0), np.minimum(sample + reach, frames - 1)

        def speed(path: Array) -> Array:
            return np.asarray(np.linalg.norm(path[after] - path[before], axis=1) / leg * fps / (after - before))

        speeds, hip_speed = {name: speed(path) for name, path in points.items()}, speed(middle(points, "hip"))
        self._moves = hip_speed > _STILL_LEGS_S
        # Speeds are compared with the hips', so that drift does not count. (N, P) for all points, (N, 2) for ankles.
        self._stays = np.stack(list(speeds.values()), axis=1) < hip_speed[:, None] / 2
        self._is_planted = self._stays[:, [list(points).index(f"{side}_ankle") for side in SIDES]]

    @property
    def facing(self) -> Array:
        """(3,) the mean direction in which the front of the body points."""
        return unit(np.cross(self._across[0], self._trunk + self._legs).mean(axis=0))

    def posture(self, up: Array) -> Posture:
        undersides = self._all @ up - self._flesh
        lowest = undersides.min(axis=1)
        height = self._centre @ up - lowest
        touches = undersides < lowest[:, None] + _TOUCH
        rests = self._is_balanced(up, touches) & (np.abs(lowest - np.median(lowest)) < _WOBBLE)
        slides = self._moves & ((height < _LYING_HEIGHT) | ~(touches & self._stays).any(axis=1))
        trunk = np.median(undersides[:, np.isin(self._joints, ("hip", "shoulder"))].min(axis=1)) - self._origins @ up
        bottom = np.quantile(lowest, 0.25)
        floor = bottom - self._origins @ up
        return Posture(
            up=up,
            footing=self._footing(up, lowest, height),
            resting_share=float((rests & ~slides).mean()),
            sliding_share=float((rests & slides).mean()),
            height=float(np.quantile(height, 0.25)),
            trunk=unit(self._trunk.mean(axis=0)),
            roll_deg=min(abs(90 - np.degrees(np.arccos(np.clip(line @ up, -1, 1))).mean()) for line in self._across),
            has_extended_legs=self._extension > _EXTENDED,
            is_ever_straight=bool(
                np.minimum(self._trunk @ up, self._legs @ up).max() > np.cos(np.radians(_STRAIGHT_DEG))
            ),
            keeps_to_floor=bool((np.abs(lowest - bottom) < _WOBBLE).mean() > _OFTEN),
            has_floor_at_zero=bool(((floor > -_SUNK_LIMB) & (floor < _TOUCH) & (trunk > -_SUNK_TRUNK)).any()),
        )

    def _pair(self, joint: str) -> Array:
        return np.stack([self._points[f"{side}_{joint}"] for side in SIDES], axis=1)

    def _is_balanced(self, up: Array, touches: NDArray[np.bool_]) -> NDArray[np.bool_]:
        """Return for each frame (N,) whether the touching parts surround the centre of mass, except in headstands."""
        outwards = _level_axes(up) @ np.stack([np.cos(_AROUND), np.sin(_AROUND)])
        reaches = np.where(touches[..., None], (self._all - self._centre[:, None]) @ outwards, -np.inf)
        is_on_feet = ~touches[:, ~np.isin(self._joints, ("ankle", "toe"))].any(axis=1)
        is_inverted = (self._trunk @ up < -0.5) & (self._legs @ up < 0)
        return np.asarray((reaches.max(axis=1).min(axis=1) > -_OVERHANG) & ~is_on_feet & ~is_inverted)

    def _footing(self, up: Array, lowest: Array, height: Array) -> Footing | None:
        feet = np.minimum(self._ankles @ up - _FLESH["ankle"], self._toes @ up - _FLESH["toe"])
        to_centre = self._centre[:, None] - (2 * self._ankles + self._toes) / 3
        bears = (feet < lowest[:, None] + _TOUCH) & (height[:, None] > _LYING_HEIGHT) & (unit(to_centre) @ up > 0.5)
        if not bears.any():
            return None
        weights = bears / np.maximum(1, bears.sum(axis=1, keepdims=True))
        soles = unit(np.median(self._soles[bears], axis=0))
        balance = unit((weights[..., None] * to_centre).sum(axis=(0, 1)))
        steps, ground = bears & self._is_planted & self._moves[:, None], None
        if steps.any(axis=1).mean() > _STEPPING_SHARE:
            level = _level_axes(up)
            slope = _slope(self._ankles[steps] @ level, feet[steps], np.stack([soles, balance]) @ level)
            ground = None if slope is None else unit(up - level @ slope)
        return Footing(float(bears.any(axis=1).mean()), soles, balance, ground)


def _slope(prints: Array, heights: Array, leans: Array) -> Array | None:
    """Return the gradient (2,) of the ground through footprints (N, 2) at heights (N,); None if they coincide.

    Footprints give no slope across a straight path. There the body's `leans` (2, 2) are used, as far as both agree.
    """
    prints = prints - prints.mean(axis=0)
    spread, axes = np.linalg.eigh(prints.T @ prints / len(prints))
    if not (wide := spread > _PRINTS_STD**2).any():
        return None
    along = heights @ prints @ axes / np.maximum(spread, _PRINTS_STD**2) / len(prints)
    across = -np.median([*(leans @ axes), np.zeros(2)], axis=0)
    return np.asarray(axes @ np.where(wide, along, across))


def _level_axes(up: Array) -> Array:
    """Return two orthonormal directions (3, 2) that are perpendicular to `up`."""
    first = unit(np.cross(up, np.eye(3)[np.abs(up).argmin()]))
    return np.stack([first, np.cross(up, first)], axis=1)


def tilt_deg(direction: Array, up: Array) -> float:
    return float(np.degrees(np.arccos(np.clip(unit(direction) @ up, -1, 1))))
