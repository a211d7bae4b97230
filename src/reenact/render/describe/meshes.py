"""Making triangle meshes: normals that keep sharp edges, and the surfaces of primitives."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

from reenact.data import Array
from reenact.render.description import Mesh
from reenact.scenes.geoms import BOX_CORNERS

_CREASE_COSINE = np.cos(np.radians(42))
_AROUND, _QUARTER = 32, 8


def shaded(vertices: ArrayLike, faces: ArrayLike, corner_uv: NDArray[np.floating] | None = None) -> Mesh:
    """Return a mesh whose normals are smooth except across creases. `corner_uv` is (3 F, 2)."""
    points, triangles = np.asarray(vertices, np.float32), np.asarray(faces)
    corners, vertex = points[triangles], triangles.ravel()
    weighted = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]).repeat(3, axis=0)
    flat, normals = _unit(weighted), np.zeros_like(weighted)
    # With the corners sorted by vertex, those that share one are neighbours: round k visits the k-th of each run.
    order = np.argsort(vertex, kind="stable")
    count = np.bincount(vertex)
    first, active = np.cumsum(count) - count, np.arange(len(vertex))
    for k in range(count.max()):
        active = active[count[vertex[active]] > k]
        other = order[first[vertex[active]] + k]
        is_smooth = np.einsum("ij,ij->i", flat[active], flat[other]) > _CREASE_COSINE
        normals[active] += weighted[other] * is_smooth[:, None]
    normals = _unit(normals)

    keys = [vertex, *np.rint(normals.T * 12), *(() if corner_uv is None else corner_uv.T)]
    rows = np.ascontiguousarray(np.column_stack(keys) + 0.0)
    _, kept, index = np.unique(rows.view(f"V{rows.strides[0]}").ravel(), return_index=True, return_inverse=True)
    uv = None if corner_uv is None else corner_uv[kept].astype(np.float32)
    return Mesh(points[vertex[kept]], normals[kept], index.reshape(-1, 3).astype(np.int32), uv)


def box(half: ArrayLike) -> Mesh:
    corners = BOX_CORNERS * half
    quads = np.array([(0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3)])
    return shaded(corners, quads[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3))


def cylinder(radius: float, half_length: float, around: int = _AROUND) -> Mesh:
    return _revolved(np.array([(0, -1), (1, -1), (1, 1), (0, 1)]) * (radius, half_length), around=around)


def capsule(radius: float, half_length: float) -> Mesh:
    angle = np.linspace(0, np.pi / 2, _QUARTER + 1)
    cap = np.column_stack([radius * np.cos(angle), radius * np.sin(angle) + half_length])
    return _revolved(np.vstack([cap[::-1] * (1, -1), cap]))


def ellipsoid(radii: ArrayLike) -> Mesh:
    angle = np.linspace(-np.pi / 2, np.pi / 2, 2 * _QUARTER + 1)
    return _revolved(np.column_stack([np.cos(angle), np.sin(angle)]), radii)


def sheet(x: Array, y: Array, heights: ArrayLike = 0.0) -> Mesh:
    """Return an upward-facing grid with `heights` of shape (len(y), len(x))."""
    points = np.stack(np.broadcast_arrays(x[None], y[:, None], heights), axis=-1)
    return shaded(points.reshape(-1, 3), grid_faces(np.arange(len(x) * len(y)).reshape(len(y), len(x))))


def placed(mesh: Mesh, world_from_mesh: Array) -> Mesh:
    """Return the transformed mesh. The transform may include a uniform scale."""
    axes = world_from_mesh[:3, :3].T
    vertices, normals = mesh.vertices @ axes + world_from_mesh[:3, 3], _unit(mesh.normals @ axes)
    return Mesh(vertices.astype(np.float32), normals.astype(np.float32), mesh.faces, mesh.uv)


def joined(parts: Sequence[Mesh]) -> Mesh:
    """Merge meshes into one, dropping their texture coordinates."""
    starts = np.cumsum([0, *(len(part.vertices) for part in parts)])
    faces = np.vstack([part.faces + start for part, start in zip(parts, starts, strict=False)], dtype=np.int32)
    vertices, normals = ([getattr(part, name) for part in parts] for name in ("vertices", "normals"))
    return Mesh(np.vstack(vertices, dtype=np.float32), np.vstack(normals, dtype=np.float32), faces)


def grid_faces(index: NDArray[np.integer]) -> NDArray[np.integer]:
    """Return two triangles for each cell of a grid (..., rows, columns) of vertex indices."""
    a, b, c, d = index[..., :-1, :-1], index[..., :-1, 1:], index[..., 1:, 1:], index[..., 1:, :-1]
    return np.stack([a, b, c, a, c, d], axis=-1).reshape(-1, 3)


def _revolved(profile: Array, scale: ArrayLike = 1.0, around: int = _AROUND) -> Mesh:
    """Return the surface of revolution of `profile`: rows of (radius, z) from the bottom pole to the top."""
    angle = np.arange(around) * 2 * np.pi / around
    radius, z = profile[:, :1], profile[:, 1:]
    points = np.stack(np.broadcast_arrays(radius * np.cos(angle), radius * np.sin(angle), z), axis=-1) * scale
    index = np.arange(len(profile) * around).reshape(-1, around)
    index[[0, -1]] = index[[0, -1], :1]
    faces = grid_faces(np.hstack([index, index[:, :1]]))
    return shaded(points.reshape(-1, 3), faces[(faces != np.roll(faces, 1, axis=1)).all(axis=1)])


def _unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-20)
