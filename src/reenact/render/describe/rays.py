"""Ray casting against triangle meshes."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike

from reenact.render.description import Mesh


class Obstacles:
    def __init__(self, meshes: Iterable[Mesh] = ()) -> None:
        self._triangles = np.vstack([np.zeros((0, 3, 3), np.float32), *(each.vertices[each.faces] for each in meshes)])
        self._low, self._high = self._triangles.min(axis=1), self._triangles.max(axis=1)

    def __bool__(self) -> bool:
        return len(self._triangles) > 0

    def free_distance(self, origin: ArrayLike, direction: ArrayLike, most: float = 100.0) -> float:
        """Return the distance to the first hit (Möller-Trumbore), or infinity if there is none within `most`."""
        start, ray = np.asarray(origin, float), np.asarray(direction, float)
        ends = np.array([start, start + most * ray])
        is_near = ((self._low <= ends.max(axis=0)) & (self._high >= ends.min(axis=0))).all(axis=1)
        a, b, c = self._triangles[is_near].swapaxes(0, 1)
        across, turned = np.cross(ray, c - a), np.cross(start - a, b - a)
        with np.errstate(divide="ignore", invalid="ignore"):
            scale = 1 / ((b - a) * across).sum(axis=1)
            u, v = ((start - a) * across).sum(axis=1) * scale, turned @ ray * scale
            distance = ((c - a) * turned).sum(axis=1) * scale
            is_hit = (u >= 0) & (v >= 0) & (u + v <= 1) & (distance > 0) & (distance <= most)
        return float(distance[is_hit].min(initial=np.inf))
