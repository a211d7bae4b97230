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
    """(3,) in the shape's frame."""
    tipping_deg: float
    """How far it must be tilted to fall over. It cannot stand so if this is not positive."""


def firmest_stance(vertices: Array, centre: Array, near: Array | None = None) -> Stance | None:
    """On the face of the hull that is hardest to tip from; with `near`, of those within 20° of that up axis."""
    hull = ConvexHull(vertices)
    a, b, c = vertices[hull.simplices].swapaxes(0, 1)
    ups = -hull.equations[np.argsort(-np.linalg.norm(np.cross(b - a, c - a), axis=1), kind="stable"), :3]
    ups = ups if near is None else ups[ups @ near > _CONE]
    corners = vertices[hull.vertices] - centre
    stances = [Stance(up, _tipping_deg(corners, up)) for up in ups[:_FACES]]
    return max((each for each in stances if each.tipping_deg > 0), key=lambda each: each.tipping_deg, default=None)


def _tipping_deg(corners: Array, up: Array) -> float:
    """From how far the centre rises in a small tilt, the easiest way. That sees a scan's rough base as flat."""
    sideways = np.stack([np.cos(_BEARINGS), np.sin(_BEARINGS)], axis=1) @ np.linalg.svd(up[None])[2][1:]
    height, tilted = -(corners @ up).min(), -(corners @ (np.cos(_TILT) * up + np.sin(_TILT) * sideways).T).min(axis=0)
    lever = (tilted.min() - height * np.cos(_TILT)) / np.sin(_TILT)
    return float(np.degrees(np.arctan2(lever, height)))
