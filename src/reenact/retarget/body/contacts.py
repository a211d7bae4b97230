"""Where the floor is under a skeleton, and when its toes and heels are on it."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import gaussian_filter1d, grey_opening

from reenact.data import CONTROL_HZ, Array, Skeleton
from reenact.data.skeleton import LEG, SIDES, limb_length, middle
from reenact.geometry.rotations import conjugate, rotate
from reenact.geometry.series import marked, runs

type Flags = NDArray[np.bool_]
# A point is planted if it is this slow (or slow relative to running hips) and this near the body's lowest point.
STILL_M_S, _STILL_SHARE, _LOW_M = 0.25, 0.3, 0.04
# A foot can hang still at the top of a jump, but not for long, and no jump lasts over a second.
_HANG_FRAMES, _FLIGHT_FRAMES, _HOP_M = CONTROL_HZ // 4, CONTROL_HZ + 1, 0.08
_GAP_FRAMES = CONTROL_HZ // 10
# In leg lengths: how far the heel is behind the ankle, and how much higher than a toe other joints lie on a floor.
_HEEL, _FLESH = 0.06, 0.04
_PALM = 0.1
"""The distance of the palm from the wrist, in leg lengths."""


@dataclass(frozen=True)
class Contacts:
    floor: Array
    """(T,) the floor's height, which drifts in motion that was estimated from video."""
    soles: dict[str, Array]
    """(T, 3) the position of each toe and heel, under names such as `left_toe`."""
    planted: dict[str, Flags]
    """(T,) whether each toe and heel is planted."""


def palm_of(skeleton: Skeleton, side: str) -> Array:
    """Return the centre (T, 3) of the palm."""
    along = rotate(skeleton.rotations[f"{side}_hand"], (0, 0, -_PALM * limb_length(skeleton.points, LEG)))
    return skeleton.points[f"{side}_wrist"] + along


def sole_points(skeleton: Skeleton) -> dict[str, Array]:
    """Return the position (T, 3) of each toe and heel."""
    points, leg, soles = skeleton.points, limb_length(skeleton.points, LEG), dict[str, Array]()
    for side in SIDES:
        foot, ankle, toe = skeleton.rotations[f"{side}_foot"], points[f"{side}_ankle"], points[f"{side}_toe"]
        depth = np.median(rotate(conjugate(foot), toe - ankle)[:, 2])
        soles |= {f"{side}_toe": toe, f"{side}_heel": ankle + rotate(foot, (-_HEEL * leg, 0, depth))}
    return soles


def find_contacts(skeleton: Skeleton) -> Contacts:
    """Find the contacts of a skeleton on level ground, sampled at the control rate."""
    points, leg, soles = skeleton.points, limb_length(skeleton.points, LEG), sole_points(skeleton)
    others = {name: path - (0, 0, _FLESH * leg) for name, path in points.items() if not name.endswith(("toe", "ankle"))}
    lowest = np.min([path[:, 2] for path in (soles | others).values()], axis=0)
    limit = np.maximum(STILL_M_S, _STILL_SHARE * speed_of(middle(points, "hip")[:, :2]))
    lower_toe = np.minimum(*(soles[f"{side}_toe"][:, 2] for side in SIDES))
    planted = {}
    for name, path in (soles | others).items():
        # A foot's pitch is often off by some degrees, so a toe's height is also compared with the other toe's.
        level = np.minimum(lower_toe, lowest + _LOW_M) if name.endswith("toe") else lowest
        planted[name] = (speed_of(path) < limit) & (path[:, 2] < level + _LOW_M)
    is_near = lowest < grey_opening(lowest, _FLIGHT_FRAMES, mode="mirror") + _HOP_M
    rests = runs(np.any(list(planted.values()), axis=0))
    supported = marked([(a, b) for a, b in rests if b - a >= _HANG_FRAMES or is_near[a : b + 1].any()], len(lowest))
    if supported.any():
        floor = np.interp(np.arange(len(lowest)), np.flatnonzero(supported), lowest[supported])
    else:
        floor = np.full(len(lowest), np.quantile(lowest, 0.05))
    floor = gaussian_filter1d(np.minimum(floor, lowest), 0.04 * CONTROL_HZ, mode="nearest")
    return Contacts(floor, soles, {name: closed(planted[name] & supported) for name in soles})


def speed_of(path: Array) -> Array:
    """Return the lower of the speeds just before and just after each frame (T,), in m/s."""
    steps = np.linalg.norm(np.diff(path, axis=0), axis=1) * CONTROL_HZ
    return np.minimum(np.r_[steps[:1], steps], np.r_[steps, steps[-1:]]) if len(steps) else np.zeros(1)


def closed(flags: Flags) -> Flags:
    """Fill the gaps in a contact that are too short to be steps, and so are noise."""
    gaps = [(first, last) for first, last in runs(~flags) if last - first < _GAP_FRAMES]
    return flags | marked([(first, last) for first, last in gaps if first > 0 and last < len(flags) - 1], len(flags))
