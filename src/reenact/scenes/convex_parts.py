"""How far a mesh is from convex, and its decomposition into convex parts."""

import contextlib
import hashlib
import itertools
import zipfile
from collections.abc import Callable
from importlib.metadata import version
from typing import Any

import numpy as np
import trimesh
from scipy.ndimage import distance_transform_edt
from scipy.spatial import ConvexHull, KDTree

from reenact.data import Array
from reenact.files import staged
from reenact.paths import cache_dir

# V-HACD's threads would make the result vary.
_VHACD = {"maxConvexHulls": 64, "maxNumVerticesPerCH": 32, "resolution": 100_000, "asyncACD": False}
# Each part costs time in every step, so parts are also merged wherever that adds less than the tolerance.
_MOST_PARTS, _TOLERANCE_M, _CELLS = 16, 0.003, 96
_HULL_POINTS, _EXACT_POINTS = 4000, 4
_SPACING_M, _MOST_POINTS = 0.003, 300_000


def hull_gap(mesh: Any) -> float:
    """Return the greatest distance from the mesh's convex hull to the mesh's surface, in metres."""
    on_hull = trimesh.sample.sample_surface(mesh.convex_hull, _HULL_POINTS, seed=0)[0]
    on_surface = trimesh.sample.sample_surface(mesh, min(int(mesh.area / _SPACING_M**2) + 1, _MOST_POINTS), seed=0)[0]
    # The distance to the nearest sample is an upper bound, so only the farthest points are measured exactly.
    farthest = on_hull[np.argsort(KDTree(on_surface).query(on_hull)[0])[-_EXACT_POINTS:]]
    with np.errstate(all="ignore"):  # A triangle with no area gives NaN.
        nearest = (trimesh.triangles.closest_point(mesh.triangles, np.tile(p, (len(mesh.faces), 1))) for p in farthest)
        return max(float(np.nanmin(np.linalg.norm(on - p, axis=1))) for p, on in zip(farthest, nearest, strict=True))


def convex_parts(mesh: Any) -> list[Any]:
    """Decompose a mesh into convex parts. That takes a second or two, so the result is cached by content."""
    digest = hashlib.sha256(f"{version('vhacdx')} {_VHACD} {_MOST_PARTS} {_TOLERANCE_M} {_CELLS}".encode())
    digest.update(np.asarray(mesh.triangles, "<f8").tobytes())
    file, corners = cache_dir() / "convex_parts" / f"{digest.hexdigest()}.npz", []
    with contextlib.suppress(OSError, ValueError, EOFError, zipfile.BadZipFile), file.open("rb") as stream:
        corners = list(np.load(stream).values())
    if not corners:
        found = trimesh.decomposition.convex_decomposition(mesh, **_VHACD)
        # MuJoCo refuses a part with no volume. A mesh that has no other parts collides by its hull.
        pieces = [part["vertices"] for part in found if not is_flat(part["vertices"])]
        corners = _merged(pieces) if pieces else [mesh.convex_hull.vertices]
        with staged(file) as draft:
            np.savez(draft, *corners)
    return [trimesh.convex.convex_hull(each) for each in corners]


def _merged(pieces: list[Array]) -> list[Array]:
    """Repeatedly merge the two convex pieces whose common hull protrudes least from the object.

    V-HACD itself merges by the volume that is added, and so fills a small hole such as that of a mug's handle.
    """
    outside = _distance_field(pieces)
    shares = np.array([0.25, 0.5, 0.75])[:, None, None, None]

    def bulge(first: Array, second: Array) -> float:
        distances = outside(shares * first[:, None] + (1 - shares) * second)
        return float(distances.max() + 0.1 * distances.mean())  # The mean only breaks ties.

    parts = dict(enumerate(pieces))
    bulges = {(a, b): bulge(parts[a], parts[b]) for a, b in itertools.combinations(parts, 2)}
    while bulges:
        kept, gone = min(bulges, key=bulges.__getitem__)
        if len(parts) <= _MOST_PARTS and bulges[kept, gone] > _TOLERANCE_M:
            break
        points = np.vstack([parts[kept], parts.pop(gone)])
        parts[kept] = points[ConvexHull(points).vertices]
        bulges = {
            (a, b): bulge(parts[a], parts[b]) if kept in (a, b) else known
            for (a, b), known in bulges.items()
            if gone not in (a, b)
        }
    return list(parts.values())


def _distance_field(pieces: list[Array]) -> Callable[[Array], Array]:
    """Return a function that gives the distance of points (…, 3) within the pieces' bounds from the nearest piece."""
    points = np.vstack(pieces)
    low, cell = points.min(axis=0), float(np.ptp(points, axis=0).max()) / _CELLS

    def index(places: Array) -> Any:
        return np.rint((places - low) / cell).astype(int)

    is_empty = np.ones(index(points.max(axis=0)) + 1, bool)
    for piece in pieces:
        first, last, planes = index(piece.min(axis=0)), index(piece.max(axis=0)), ConvexHull(piece).equations
        cells = first + np.indices(last - first + 1).reshape(3, -1).T
        is_inside = ((low + cell * cells) @ planes[:, :3].T + planes[:, 3] < cell / 2).all(axis=1)
        is_empty[tuple(cells[is_inside].T)] = False
    distances = distance_transform_edt(is_empty, cell)
    return lambda places: distances[tuple(np.moveaxis(index(places), -1, 0))]


def is_flat(vertices: Any) -> bool:
    return len(vertices) < 4 or np.linalg.svd(vertices - vertices.mean(axis=0), compute_uv=False)[-1] < 1e-6
