"""What several stages read of a compiled model's geoms."""

from itertools import product

import mujoco
import numpy as np
from numpy.typing import NDArray

BOX_CORNERS = np.array(list(product((-1, 1), repeat=3)))
"""(8, 3) of a box with half extents of 1."""


def mesh_vertices(model: mujoco.MjModel, geom: int) -> NDArray[np.float32]:
    """(V, 3) of a mesh geom, in its own frame."""
    mesh = model.geom_dataid[geom]
    return np.asarray(model.mesh_vert[model.mesh_vertadr[mesh] :][: model.mesh_vertnum[mesh]])


def colliding_geoms(model: mujoco.MjModel) -> NDArray[np.intp]:
    """Those of the bodies, not the world's, that have a contact type or are in an explicit pair."""
    collides = (model.geom_contype | model.geom_conaffinity) != 0
    collides[[*model.pair_geom1, *model.pair_geom2]] = True
    return np.flatnonzero(collides & (model.geom_bodyid > 0))
