"""How a rigid shape stands on a table."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial import ConvexHull

from reenact.geometry.rotations import Array

_CONE = np.cos(np.radians(20))
_TILT, _BEARINGS = np.radians(4), np.radians(np.arange(0, 360, 10))
_FACES = 200


@dataclass(frozen=True)
class Stance:
    up: Array
    """(3,) the up direction in the shape's frame."""
    tipping_deg: float
    """The tilt at which the shape falls over. The stance is unstable unless this is positive."""


def firmest_stance(vertices: Array, centre: Array, near: Array | None = None) -> Stance | None:
    """Return the most stable stance on a face of the hull. With `near`, its up axis is within 20° of that direction."""
    hull = ConvexHull(vertices)
    a, b, c = vertices[hull.simplices].swapaxes(0, 1)
    ups = -hull.equations[np.argsort(-np.linalg.norm(np.cross(b - a, c - a), axis=1), kind="stable"), :3]
    ups = ups if near is None else ups[ups @ near > _CONE]
    corners = vertices[hull.vertices] - centre
    stances = [Stance(up, _tipping_deg(corners, up)) for up in ups[:_FACES]]
    return max((each for each in stances if each.tipping_deg > 0), key=lambda each: each.tipping_deg, default=None)


def _tipping_deg(corners: Array, up: Array) -> float:
    """Estimate the tipping angle from the centre's least rise in a small tilt, which treats a rough base as flat."""
    sideways = np.stack([np.cos(_BEARINGS), np.sin(_BEARINGS)], axis=1) @ np.linalg.svd(up[None])[2][1:]
    height, tilted = -(corners @ up).min(), -(corners @ (np.cos(_TILT) * up + np.sin(_TILT) * sideways).T).min(axis=0)
    lever = (tilted.min() - height * np.cos(_TILT)) / np.sin(_TILT)
    return float(np.degrees(np.arctan2(lever, height)))
