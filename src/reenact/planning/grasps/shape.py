"""The object as the grasp search models it: its surface, mass and friction, all in its own frame."""

import mujoco
import numpy as np
from scipy.ndimage import distance_transform_edt

from reenact.data import Array
from reenact.geometry.rotations import conjugate, rotate
from reenact.kinematics.kernels.nearest import Field, probe_field
from reenact.robots import posed
from reenact.robots.surfaces import surface_points

_FINEST_M, _MOST_CELLS, _MARGIN_M = 0.003, 150_000, 0.02


class Shape:
    def __init__(self, model: mujoco.MjModel, name: str, qpos: Array) -> None:
        """A hinged object is taken as it is in `qpos`."""
        root, qpos = model.body(name).id, qpos.copy()
        qpos[model.jnt_qposadr[model.body_jntadr[root]] :][:7] = 0, 0, 0, 1, 0, 0, 0
        data, bodies = posed(model, qpos), np.flatnonzero(model.body_rootid == root)
        geoms = np.flatnonzero(np.isin(model.geom_bodyid, bodies))
        extent = 2 * model.geom_aabb[geoms, 3:].max(axis=0) + 2 * _MARGIN_M
        spacing = max(_FINEST_M, float(extent.prod() / _MOST_CELLS) ** (1 / 3))
        _, self.points, self.normals = surface_points(model, data, bodies.tolist(), spacing)
        self.mass = float(model.body_mass[bodies].sum())
        self.centre: Array = model.body_mass[bodies] @ data.xipos[bodies] / self.mass
        """The centre of mass."""
        self.friction = float(model.geom_friction[geoms[0], 0])
        origin = self.points.min(axis=0) - _MARGIN_M
        places = tuple(((self.points - origin) / spacing).astype(int).T)
        samples = np.full(((self.points.max(axis=0) + _MARGIN_M - origin) / spacing).astype(int) + 1, -1, np.int32)
        samples[places] = np.arange(len(self.points))
        nearest = distance_transform_edt(samples < 0, return_distances=False, return_indices=True)
        self.field = Field(origin, spacing, samples[*nearest], self.points, self.normals)

    def probe(self, points: Array) -> tuple[Array, Array]:
        """The signed distances (...) and the outward directions (..., 3) at points (..., 3)."""
        found = np.empty((*points.shape[:-1], 4))
        probe_field(self.field, np.ascontiguousarray(points).reshape(-1, 3), found.reshape(-1, 4))
        return found[..., 0], found[..., 1:]

    def heights(self, poses: Array, table_z: float) -> Array:
        """Return the height (T,) of the object's lowest point above the table, in `poses` (T, 7)."""
        planes = table_planes(poses, table_z)
        return np.asarray((planes[:, :3] @ self.points[::7].T).min(axis=1) - planes[:, 3])


def table_planes(poses: Array, table_z: float) -> Array:
    """Return the table plane (T, 4) in the frames `poses` (T, 7): its upward normal, and its offset along that."""
    return np.c_[rotate(conjugate(poses[:, 3:]), (0, 0, 1)), table_z - poses[:, 2]]
