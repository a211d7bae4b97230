"""Points on the surface of a model's collision shapes, which MuJoCo takes as convex."""

from collections.abc import Collection
from itertools import product
from typing import TYPE_CHECKING, NamedTuple

import mujoco
import numpy as np
from numpy.typing import NDArray

from reenact.data import Array
from reenact.geometry.rotations import lengths, rotate, unit

if TYPE_CHECKING:
    from scipy.spatial import ConvexHull

_TYPE = mujoco.mjtGeom
_TURNS = np.arange(24) * np.pi / 12
_RING = np.c_[np.cos(_TURNS), np.sin(_TURNS), 0 * _TURNS]
_BALL = np.vstack([_RING * np.cos(up) + (0, 0, np.sin(up)) for up in np.linspace(-np.pi / 2, np.pi / 2, 9)])
_INSIDE_M = 5e-4


class SurfacePoints(NamedTuple):
    bodies: NDArray[np.intp]
    points: Array
    normals: Array
    """(P, 3) outward normals. Points and normals are in the world frame."""


def surface_points(
    model: mujoco.MjModel, data: mujoco.MjData, bodies: Collection[int], spacing: float
) -> SurfacePoints:
    """Sample points about `spacing` metres apart on these bodies, except inside another geom of the same body."""
    from scipy.spatial import ConvexHull  # It takes a third of a second, and most runs need no surface.

    is_solid = (model.geom_contype | model.geom_conaffinity) != 0
    rows, random = [np.zeros((0, 7))], np.random.default_rng(0)
    for body in bodies:
        geoms = np.flatnonzero(is_solid & (model.geom_bodyid == body)).tolist()
        corners = [model.geom_pos[each] + rotate(model.geom_quat[each], geom_vertices(model, each)) for each in geoms]
        hulls = [ConvexHull(each, qhull_options="QJ") for each in corners]
        if not hulls:
            continue
        own = np.vstack([_outside(_scattered(hull, spacing, random), set(hulls) - {hull}) for hull in hulls])
        own = own[np.sort(np.unique(np.floor(own[:, :3] / spacing) @ (1, 1e4, 1e8), return_index=True)[1])]
        points, normals = data.xpos[body] + rotate(data.xquat[body], own[:, :3]), rotate(data.xquat[body], own[:, 3:])
        rows.append(np.c_[points, normals, np.full(len(own), body)])
    table = np.vstack(rows)
    return SurfacePoints(table[:, 6].astype(np.intp), table[:, :3].copy(), table[:, 3:6].copy())


def geom_vertices(model: mujoco.MjModel, geom: int) -> Array:
    size, kind = model.geom_size[geom], _TYPE(model.geom_type[geom])
    if kind == _TYPE.mjGEOM_MESH:
        mesh = model.geom_dataid[geom]
        return np.array(model.mesh_vert[model.mesh_vertadr[mesh] :][: model.mesh_vertnum[mesh]], float)
    if kind == _TYPE.mjGEOM_BOX:
        return np.asarray(np.array(list(product((-1, 1), repeat=3))) * size)
    if kind in (_TYPE.mjGEOM_CAPSULE, _TYPE.mjGEOM_CYLINDER):
        end = size[0] * (_BALL if kind == _TYPE.mjGEOM_CAPSULE else _RING)
        return np.vstack([end + np.array([0, 0, sign * size[1]]) for sign in (1, -1)])
    return np.asarray(_BALL * (size[0] if kind == _TYPE.mjGEOM_SPHERE else size))


def world_vertices(model: mujoco.MjModel, data: mujoco.MjData, geom: int) -> Array:
    return np.asarray(data.geom_xpos[geom] + geom_vertices(model, geom) @ data.geom_xmat[geom].reshape(3, 3).T)


def _scattered(hull: "ConvexHull", spacing: float, random: np.random.Generator) -> Array:
    """Return random surface points with their normals (P, 6), three for each square of side `spacing`."""
    a, b, c = hull.points[hull.simplices].swapaxes(0, 1)
    areas = lengths(np.cross(b - a, c - a)).cumsum() / 2
    count = int(3 * areas[-1] / spacing**2) + 8
    faces = np.searchsorted(areas, random.uniform(0, areas[-1], count))
    shares = random.dirichlet((1, 1, 1), count)[..., None]
    points = shares[:, 0] * a[faces] + shares[:, 1] * b[faces] + shares[:, 2] * c[faces]
    return np.c_[points, unit(hull.equations[faces, :3])]


def _outside(rows: Array, others: Collection["ConvexHull"]) -> Array:
    """Drop the points inside other hulls. Each is tested just outside its face, so shared faces count as inside."""
    for other in others:
        probes = rows[:, :3] + 2 * _INSIDE_M * rows[:, 3:]
        (near,) = np.nonzero(((probes > other.min_bound) & (probes < other.max_bound)).all(axis=1))
        heights = (probes[near] @ other.equations[:, :3].T + other.equations[:, 3]).max(axis=1)
        rows = np.delete(rows, near[heights < 0], axis=0)
    return rows
