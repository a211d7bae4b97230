"""A robot's collision shapes as spheres that have the same convex hull, and so meet a plane where the shapes do."""

from functools import lru_cache
from itertools import product
from typing import NamedTuple

import mujoco
import numpy as np
from numpy.typing import NDArray

from reenact.data import Array
from reenact.geometry.rotations import rotate, unit
from reenact.robots import Robot
from reenact.scenes.geoms import BOX_CORNERS, colliding_geoms, mesh_vertices

_TYPE = mujoco.mjtGeom
_DIRECTIONS = unit(np.array([each for each in product((-1.0, 0.0, 1.0), repeat=3) if any(each)]))
_RIMS = np.array([(np.cos(turn), np.sin(turn), end) for turn in np.arange(8) * np.pi / 4 for end in (-1, 1)])


class Spheres(NamedTuple):
    bodies: NDArray[np.intp]
    centres: Array
    """(S, 3) in the frames of their bodies."""
    radii: Array

    def at(self, body_poses: Array) -> Array:
        """Return the world centres (..., S, 3), for the poses (..., nbody, 7) of all bodies."""
        return body_poses[..., self.bodies, :3] + rotate(body_poses[..., self.bodies, 3:], self.centres)


@lru_cache(maxsize=4)
def hull_spheres(robot: Robot) -> Spheres:
    """Return the hull: exact for spheres, capsules and boxes, and sampled in 16 to 26 directions for other shapes."""
    model = robot.model
    rows = [np.zeros((0, 5))]
    for geom in colliding_geoms(model).tolist():
        points, radius = _outline(model, geom)
        centres = model.geom_pos[geom] + rotate(model.geom_quat[geom], points)
        rows.append(np.c_[centres, np.tile((radius, model.geom_bodyid[geom]), (len(centres), 1))])
    table = np.vstack(rows)
    return Spheres(table[:, 4].astype(np.intp), table[:, :3], table[:, 3])


def _outline(model: mujoco.MjModel, geom: int) -> tuple[Array, float]:
    size, kind = model.geom_size[geom], _TYPE(model.geom_type[geom])
    if kind == _TYPE.mjGEOM_SPHERE:
        return np.zeros((1, 3)), size[0]
    if kind == _TYPE.mjGEOM_CAPSULE:
        return np.array([(0, 0, -size[1]), (0, 0, size[1])]), size[0]
    if kind == _TYPE.mjGEOM_CYLINDER:
        return _RIMS * size[[0, 0, 1]], 0.0
    if kind == _TYPE.mjGEOM_MESH:
        vertices = mesh_vertices(model, geom).astype(float)
        return vertices[np.unique((vertices @ _DIRECTIONS.T).argmax(axis=0))], 0.0
    return (BOX_CORNERS if kind == _TYPE.mjGEOM_BOX else _DIRECTIONS) * size, 0.0
