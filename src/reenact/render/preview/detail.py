"""Levels of detail. A software rasteriser pays for each triangle, even one that is far smaller than a pixel."""

import math

from reenact.render.describe.decimate import cached, decimated
from reenact.render.describe.meshes import shaded
from reenact.render.description import Mesh, Shape

_FINEST_PIXEL_M = 0.001
"""Where a pixel covers less than this, the full mesh is used. Each further level doubles the pixel size."""
_LEVELS, _FEWEST_FACES = 3, 400
_TOLERANCE_PIXELS = 3.0
"""The decimation tolerance. The surface moves by about a quarter of it."""
_DETAIL = 15


def can_coarsen(shape: Shape) -> bool:
    is_plain = shape.material.texture is None and not shape.two_sided and not shape.is_backdrop
    return is_plain and len(shape.mesh.faces) > _FEWEST_FACES


def level_for(pixel_m: float) -> int:
    return 0 if not pixel_m >= _FINEST_PIXEL_M else 1 + int(min(_LEVELS - 1, math.log2(pixel_m / _FINEST_PIXEL_M)))


def coarsened(mesh: Mesh, level: int) -> Mesh:
    tolerance = _TOLERANCE_PIXELS * _FINEST_PIXEL_M * 2 ** (level - 1)
    key = mesh.vertices.tobytes() + mesh.faces.tobytes() + f"{tolerance} {_DETAIL}".encode()
    return shaded(*cached(key, lambda: decimated(mesh.vertices, mesh.faces, tolerance, _DETAIL)))
