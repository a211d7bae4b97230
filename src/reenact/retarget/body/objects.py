"""The paths of a motion's objects in the robot's scene. Each keeps its size, and rests on what is under it."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import gaussian_filter1d

from reenact.data import CONTROL_HZ, Array
from reenact.geometry.poses import invert
from reenact.geometry.rotations import Z, angle_deg, lengths, rotate
from reenact.geometry.series import runs
from reenact.kinematics.ground import Ground
from reenact.kinematics.skin import Skin
from reenact.retarget.body.supports import Box, box_under

TOUCH_M = 0.09
"""A palm that is this near to an object may hold it."""
_STILL_M_S, _STILL_DEG_S, _ON_M, _BOTTOM_M = 0.04, 12.0, 0.08, 0.015


@dataclass(frozen=True)
class Placed:
    path: Array
    """(T, 7) the object's pose in the robot's scene."""
    anchor: Array
    """(T, 3) the recorded path of the object's point that is nearest to the body when the object first moves."""
    stands: list[Box]
    """The stands that the object needs and the scene lacks."""


def is_still(path: Array) -> NDArray[np.bool_]:
    """Return whether the object is at rest in each frame (T,) of its path (T, 7)."""
    if len(path) < 2:
        return np.ones(len(path), bool)
    speeds = np.c_[
        lengths(np.diff(path[:, :3], axis=0)) / _STILL_M_S, angle_deg(path[1:, 3:], path[:-1, 3:]) / _STILL_DEG_S
    ]
    speeds = gaussian_filter1d(speeds.max(axis=1) * CONTROL_HZ, 1.5, mode="nearest")
    return np.asarray(np.r_[speeds[0], speeds] < 1)


def in_frame(poses: Array, points: Array) -> Array:
    """Express world points (T, 3) in the frames of poses (T, 7)."""
    return rotate(invert(poses)[:, 3:], points - poses[:, :3])


def placed(
    path: Array, skin: Skin, hips: Array, palms: list[Array], ground: Ground, cloud: Array, scales: tuple[float, float]
) -> Placed:
    """Place an object's path in the robot's scene. The floor is at 0 in `path` (T, 7) and the body's points (T, 3).

    `scales` are those of the body and of the scene. `cloud` holds the body's points, which a stand must avoid.
    """
    (own_scale, scale), still, lowest, frames = scales, is_still(path), skin.lowest(path), np.arange(len(path))
    start = int(still.argmin())
    near = skin.corners[
        lengths((path[start, :3] + rotate(path[start, 3:], skin.corners) - hips[start])[:, :2]).argmin()
    ]
    middle = skin.corners.mean(axis=0)
    towards = rotate(invert(path[start])[3:], (hips[start] - path[start, :3]) * (1, 1, 0))
    towards /= max(1e-9, float(np.linalg.norm(towards)))
    anchor = path[:, :3] + rotate(path[:, 3:], middle + towards * ((near - middle) @ towards))
    moved = path + np.c_[(scale - 1) * anchor[:, :2], np.zeros((len(path), 5))]
    is_let_go = np.all([skin.nearest(in_frame(path, palm))[2] > TOUCH_M for palm in palms] or [still], axis=0)
    times, rises, stands = list[int](), list[float](), list[Box]()
    for first, last in runs(still):
        height, pose = float(np.median(lowest[first : last + 1])), moved[first]
        corners = pose[:3] + rotate(pose[3:], skin.corners)
        bottom = corners[corners[:, 2] < corners[:, 2].min() + _BOTTOM_M] * (1, 1, 0)
        under = float(ground.under(np.vstack([bottom, bottom.mean(axis=0)]) + (scale * height + _ON_M) * Z)[0].max())
        if scale * height - under > _ON_M:
            if not (is_let_go[first : last + 1].any() or first == 0):
                continue
            centre = (pose[:3] + rotate(pose[3:], middle))[:2]
            # A smaller stand keeps out of the body's way, if the object has an underside there to rest on.
            has_underside = (
                skin.nearest(in_frame(pose[None], np.r_[centre, corners[:, 2].min()][None]))[2][0] < _ON_M / 2
            )
            outlines = [centre + share * (bottom[:, :2] - centre) for share in (1, 0.5)[: 1 + has_underside]]
            boxes = [box_under(outline, own_scale * height, cloud, "stand") for outline in outlines]
            stands.append(min(boxes, key=lambda box: box.intrusions))
            under = stands[-1].top
        times += [first, last]
        rises += [under - own_scale * height] * 2
    heights = own_scale * lowest + (np.interp(frames, times, rises) if times else 0)
    moved[:, 2] += heights.clip(ground.floor) - lowest
    return Placed(moved, anchor, stands)
