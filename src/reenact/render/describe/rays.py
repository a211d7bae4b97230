"""How far a ray goes before it meets a shape."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike

from reenact.render.description import Mesh


def free_distance(meshes: Iterable[Mesh], origin: ArrayLike, direction: ArrayLike) -> float:
    """Infinite if it meets none. By Möller and Trumbore's test."""
    nearest, ray = np.inf, np.asarray(direction, float)
    for mesh in meshes:
        a, b, c = mesh.vertices[mesh.faces].swapaxes(0, 1)
        across, offset = np.cross(ray, c - a), np.asarray(origin) - a
        turned = np.cross(offset, b - a)
        with np.errstate(divide="ignore", invalid="ignore"):
            scale = 1 / ((b - a) * across).sum(axis=1)
            u, v = (offset * across).sum(axis=1) * scale, turned @ ray * scale
            distance = ((c - a) * turned).sum(axis=1) * scale
            nearest = distance[(u >= 0) & (v >= 0) & (u + v <= 1) & (distance > 0)].min(initial=nearest)
    return float(nearest)
