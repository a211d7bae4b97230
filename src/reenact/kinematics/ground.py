"""The surface under any point of a scene: its floor, or the top of a solid object."""

from collections.abc import Collection

import mujoco
import numpy as np
from scipy.spatial import ConvexHull

from reenact.data import Array
from reenact.geometry.rotations import Z
from reenact.robots import FLOOR, posed
from reenact.robots.surfaces import world_vertices
from reenact.scenes.geoms import colliding_geoms

_VERTICAL = 1e-6


class Ground:
    def __init__(self, model: mujoco.MjModel, qpos: Array | None = None, also: Collection[int] = ()) -> None:
        """Use the fixed objects, and the free objects whose root bodies are in `also`, at their poses in `qpos`."""
        data, geoms = posed(model, qpos), colliding_geoms(model)
        bodies = model.geom_bodyid[geoms]
        geoms = geoms[(model.body_weldid[bodies] == 0) | np.isin(model.body_rootid[bodies], list(also))]
        corners = (world_vertices(model, data, n) for n in geoms)
        self._hulls = [ConvexHull(each) for each in corners]
        self.floor = float(model.geom(FLOOR).pos[2])

    @property
    def is_bare(self) -> bool:
        return not self._hulls

    def under(self, points: Array) -> tuple[Array, Array]:
        """The heights (...) and the normals (..., 3) of the surface below points (..., 3).

        For a point inside an object, it is that object's top.
        """
        rows = points.reshape(-1, 3)
        heights, normals = np.full(len(rows), self.floor), np.tile(Z, (len(rows), 1))
        for hull in self._hulls:
            is_near = (rows >= hull.min_bound).all(axis=1) & (rows[:, :2] <= hull.max_bound[:2]).all(axis=1)
            (near,), rises = is_near.nonzero(), hull.equations[:, 2]
            beyond = rows[near, :2] @ hull.equations[:, :2].T + hull.equations[:, 3]
            crossings = -beyond / np.where(np.abs(rises) < _VERTICAL, _VERTICAL, rises)
            tops = np.where(rises > -_VERTICAL, crossings, np.inf)
            top, bottom = tops.min(axis=1), crossings[:, rises <= -_VERTICAL].max(axis=1)
            is_higher = (bottom <= np.minimum(top, rows[near, 2])) & (top > heights[near])
            heights[near[is_higher]] = top[is_higher]
            normals[near[is_higher]] = hull.equations[tops[is_higher].argmin(axis=1), :3]
        return heights.reshape(points.shape[:-1]), normals.reshape(points.shape)

    def distances(self, places: Array) -> Array:
        """Return the horizontal distances (N,) from `places` (N, 2) to the nearest object's bounding box."""
        gaps = [np.maximum(hull.min_bound[:2] - places, places - hull.max_bound[:2]).clip(0) for hull in self._hulls]
        return np.asarray(np.linalg.norm(np.reshape(gaps, (-1, len(places), 2)), axis=2).min(axis=0, initial=np.inf))
