"""An object's solid surface in its own frame, as points with normals."""

import mujoco
import numpy as np
from scipy.spatial import ConvexHull, KDTree

from reenact.data import Array
from reenact.geometry.poses import invert
from reenact.geometry.rotations import lengths, rotate, unit
from reenact.robots import posed
from reenact.robots.surfaces import surface_points, world_vertices
from reenact.scenes.geoms import colliding_geoms

_SPACING_M, _NEIGHBOURS = 0.012, 6


class Skin:
    def __init__(self, model: mujoco.MjModel, name: str) -> None:
        """Sample the surface of the object `name`, with its own joints at 0."""
        data, self.body, geoms = posed(model), model.body(name).id, colliding_geoms(model)
        bodies = np.flatnonzero(model.body_rootid == self.body).tolist()
        from_world = invert(np.r_[data.xpos[self.body], data.xquat[self.body]])
        _, points, normals = surface_points(model, data, bodies, _SPACING_M)
        self.points, self.normals = from_world[:3] + rotate(from_world[3:], points), rotate(from_world[3:], normals)
        own = geoms[np.isin(model.geom_bodyid[geoms], bodies)]
        corners = np.vstack([world_vertices(model, data, n) for n in own])
        self.corners = from_world[:3] + rotate(from_world[3:], corners[ConvexHull(corners).vertices])
        """(C, 3) the vertices of its convex hull."""
        self.tree = KDTree(self.points)

    def nearest(self, points: Array) -> tuple[Array, Array, Array]:
        """Return the nearest surface points, outward directions and signed distances (N,) for `points` (N, 3)."""
        near = self.tree.query(points, _NEIGHBOURS)[1]
        places, normals = self.points[near].mean(axis=1), unit(self.normals[near].mean(axis=1))
        is_outside = ((points - places) * normals).sum(axis=1) > 0
        distances = np.where(is_outside, 1, -1) * lengths(points - places)
        return places, unit(normals + (points - places) * is_outside[:, None] / (2 * _SPACING_M)), distances

    def lowest(self, poses: Array) -> Array:
        """Return the height (T,) of the object's lowest point in `poses` (T, 7)."""
        ups = rotate(invert(poses)[:, 3:], (0, 0, 1))
        return np.asarray(poses[:, 2] + (ups @ self.corners.T).min(axis=1))


def skins_of(model: mujoco.MjModel, names: list[str]) -> dict[str, Skin]:
    """Return the skins of the named objects that are solid and free in the scene."""
    solid = model.body_rootid[model.geom_bodyid[colliding_geoms(model)]]
    free = {model.body(body).name for body in solid.tolist() if model.body_dofnum[body] == 6}
    return {name: Skin(model, name) for name in names if name in free}
