"""Queries on a compiled model's geoms that several stages share."""

from itertools import product

import mujoco
import numpy as np
from numpy.typing import NDArray

from reenact.data import Array

BOX_CORNERS = np.array(list(product((-1, 1), repeat=3)))
"""(8, 3) the corners of a box with half extents of 1."""


def mesh_vertices(model: mujoco.MjModel, geom: int) -> NDArray[np.float32]:
    """Return the vertices (V, 3) of a mesh geom, in the geom's frame."""
    mesh = model.geom_dataid[geom]
    return np.asarray(model.mesh_vert[model.mesh_vertadr[mesh] :][: model.mesh_vertnum[mesh]])


def world_box(model: mujoco.MjModel, data: mujoco.MjData, geom: int) -> Array:
    """Return the world-aligned bounds (2, 3) of a geom. A mesh is bounded by its vertices, which is tighter."""
    points = model.geom_aabb[geom, :3] + model.geom_aabb[geom, 3:] * BOX_CORNERS
    if model.geom_type[geom] == mujoco.mjtGeom.mjGEOM_MESH:
        points = mesh_vertices(model, geom)
    points = data.geom_xpos[geom] + points @ data.geom_xmat[geom].reshape(3, 3).T
    return np.array([points.min(axis=0), points.max(axis=0)])


def colliding_geoms(model: mujoco.MjModel) -> NDArray[np.intp]:
    """Return the geoms outside the world body that have a contact type or are in an explicit pair."""
    collides = (model.geom_contype | model.geom_conaffinity) != 0
    collides[[*model.pair_geom1, *model.pair_geom2]] = True
    return np.flatnonzero(collides & (model.geom_bodyid > 0))
