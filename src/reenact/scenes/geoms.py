"""What several stages read of a compiled model's geoms."""

from itertools import product

import mujoco
import numpy as np
from numpy.typing import NDArray

from reenact.data import Array

BOX_CORNERS = np.array(list(product((-1, 1), repeat=3)))
"""(8, 3) of a box with half extents of 1."""


def mesh_vertices(model: mujoco.MjModel, geom: int) -> NDArray[np.float32]:
    """(V, 3) of a mesh geom, in its own frame."""
    mesh = model.geom_dataid[geom]
    return np.asarray(model.mesh_vert[model.mesh_vertadr[mesh] :][: model.mesh_vertnum[mesh]])


def world_box(model: mujoco.MjModel, data: mujoco.MjData, geom: int) -> Array:
    """(2, 3) least and greatest corner. A mesh is taken by its vertices, since a box along its own axes fits badly."""
    points = model.geom_aabb[geom, :3] + model.geom_aabb[geom, 3:] * BOX_CORNERS
    if model.geom_type[geom] == mujoco.mjtGeom.mjGEOM_MESH:
        points = mesh_vertices(model, geom)
    points = data.geom_xpos[geom] + points @ data.geom_xmat[geom].reshape(3, 3).T
    return np.array([points.min(axis=0), points.max(axis=0)])


def colliding_geoms(model: mujoco.MjModel) -> NDArray[np.intp]:
    """Those of the bodies, not the world's, that have a contact type or are in an explicit pair."""
    collides = (model.geom_contype | model.geom_conaffinity) != 0
    collides[[*model.pair_geom1, *model.pair_geom2]] = True
    return np.flatnonzero(collides & (model.geom_bodyid > 0))
