"""Bounding boxes of a posed model's shapes."""

from collections.abc import Sequence

import mujoco
import numpy as np
from numpy.typing import NDArray

from reenact.data import Array
from reenact.geometry.rotations import to_matrix
from reenact.render.description import Shape
from reenact.scenes.geoms import BOX_CORNERS
from reenact.scenes.stance import robot_bodies

type Geoms = NDArray[np.intp]


class Bounds:
    """Bounding boxes of `geoms`, whose shapes are `shapes`. Corners follow the current pose in `data`."""

    def __init__(self, model: mujoco.MjModel, data: mujoco.MjData, geoms: Geoms, shapes: Sequence[Shape]) -> None:
        self._model, self._data = model, data
        self.solid = geoms[model.geom_type[geoms] != mujoco.mjtGeom.mjGEOM_PLANE]
        self.moving = self.solid[model.body_weldid[model.geom_bodyid[self.solid]] != 0]
        self.of_robot = self.solid[robot_bodies(model)[model.geom_bodyid[self.solid]]]
        # The boxes are aligned with each body's frame. A mesh's own frame changes with decimation, which would move
        # cameras.
        self._boxes = np.zeros((model.ngeom, 8, 3))
        for geom, shape in zip(geoms, shapes, strict=True):
            self._boxes[geom] = box_of(shape.mesh.vertices @ to_matrix(model.geom_quat[geom]).T + model.geom_pos[geom])

    def carried_by(self, body: int) -> Geoms:
        """Return the visible geoms of a body and of its descendants."""
        bodies = {body}
        for other in range(body + 1, self._model.nbody):
            if self._model.body_parentid[other] in bodies:
                bodies.add(other)
        return self.solid[np.isin(self._model.geom_bodyid[self.solid], list(bodies))]

    def corners(self, geoms: Geoms) -> Array:
        """Return the box corners of G geoms in the world frame, shape (8 G, 3)."""
        bodies, data = self._model.geom_bodyid[geoms], self._data
        corners = self._boxes[geoms] @ data.xmat[bodies].reshape(-1, 3, 3).transpose(0, 2, 1) + data.xpos[bodies, None]
        return corners.reshape(-1, 3)


def box_of(points: np.ndarray) -> Array:
    return np.where(BOX_CORNERS > 0, points.max(axis=0), points.min(axis=0))
