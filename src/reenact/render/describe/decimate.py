"""Mesh decimation, with a disk cache."""

import hashlib
import zipfile
from collections.abc import Callable
from contextlib import suppress

import numpy as np
from numpy.typing import NDArray

from reenact.files import staged
from reenact.paths import cache_dir

type Triangles = tuple[NDArray[np.floating], NDArray[np.integer]]

_METHOD = 4  # part of the cache's key: raise it when results change
_FEWEST = 200
# fast-simplification takes no tolerance, but it stops at a squared error of 1e-9 * 102 ** aggressiveness.
_AGGRESSIVENESS = 3
_LAST_ERROR = np.sqrt(1e-9 * 102**_AGGRESSIVENESS)


def decimated(
    vertices: NDArray[np.floating], faces: NDArray[np.integer], tolerance: float, detail: int = 120
) -> Triangles:
    """Return a decimated mesh.

    `tolerance` bounds the quadric error of each collapse, and the surface moves by about a quarter of it. It is capped
    at the mesh's size divided by `detail`, so that small parts keep their form in close-ups.
    """
    import fast_simplification

    tolerance = min(tolerance, float(np.ptp(vertices, axis=0).max()) / detail)
    # The slivers of CAD exports block collapses. Welding them between rounds gives a quarter of the triangles.
    for cell in (1e-3, 0.5, 0.5):
        if len(faces) <= _FEWEST:
            break
        points, triangles = _welded(vertices, faces, cell * tolerance)
        if len(triangles) < _FEWEST / 10:
            break
        scale, target = _LAST_ERROR / tolerance, min(_FEWEST, len(triangles))
        points, faces = fast_simplification.simplify(
            points * scale, triangles, target_count=target, agg=_AGGRESSIVENESS
        )
        vertices = points / scale
    return vertices, faces


def cached(key: bytes, make: Callable[[], Triangles]) -> Triangles:
    path = cache_dir() / "meshes" / f"{hashlib.sha256(key).hexdigest()}-{_METHOD}.npz"
    damaged = (OSError, ValueError, EOFError, KeyError, zipfile.BadZipFile)
    with suppress(*damaged), path.open("rb") as file, np.load(file) as saved:
        return saved["vertices"], saved["faces"]
    vertices, faces = make()
    # A cache that cannot be written costs only time.
    with suppress(OSError), staged(path) as draft:
        np.savez(draft, vertices=vertices, faces=faces)
    return vertices, faces


def _welded(vertices: NDArray[np.floating], faces: NDArray[np.integer], cell: float) -> Triangles:
    """Merge the vertices in each cell of a grid, and drop the faces that vanish or repeat."""
    _, cluster, count = np.unique(np.floor(vertices / cell), axis=0, return_inverse=True, return_counts=True)
    cluster = cluster.ravel()
    points = np.column_stack([np.bincount(cluster, axis) for axis in vertices.T]) / count[:, None]
    faces = cluster[faces]
    faces = faces[(faces != np.roll(faces, 1, axis=1)).all(axis=1)]
    lowest_first = np.take_along_axis(faces, (faces.argmin(axis=1)[:, None] + np.arange(3)) % 3, axis=1)
    return points, np.unique(lowest_first, axis=0)
