"""Which shapes a camera may see, and where in its picture."""

import numpy as np
from numpy.typing import NDArray

from reenact.data import Array

type Area = tuple[int, int, int, int]

_EDGES = np.array([(corner, corner | bit) for corner in range(8) for bit in (1, 2, 4) if not corner & bit])


def coverage(clip: Array, size: tuple[int, int]) -> tuple[NDArray[np.intp], Area | None]:
    """Return the shapes in view, and the pixel rectangle (x, y, width, height) that contains them.

    `clip` (shapes, 8, 4) holds the corners of their bounding boxes in clip space.
    """
    xyz, w = clip[..., :3], clip[..., 3:]
    seen = np.flatnonzero(~((xyz > w).all(axis=1) | (xyz < -w).all(axis=1)).any(axis=1))
    if not len(seen):
        return seen, None
    # A box that reaches behind the camera is cut off at the near plane.
    starts, ends = clip[seen][:, _EDGES].reshape(-1, 2, 4).transpose(1, 0, 2)
    a, b = starts[:, 2] + starts[:, 3], ends[:, 2] + ends[:, 3]
    cut = (a < 0) != (b < 0)
    crossings = starts[cut] + (ends[cut] - starts[cut]) * (a[cut] / (a[cut] - b[cut]))[:, None]
    points = np.vstack([starts[a >= 0], ends[b >= 0], crossings])
    pixels = (np.clip(points[:, :2] / points[:, 3:], -1, 1) + 1) / 2 * size
    (left, top), (right, bottom) = np.floor(pixels.min(axis=0)), np.ceil(pixels.max(axis=0))
    area = int(left), int(top), int(right - left), int(bottom - top)
    return seen, area if area[2] and area[3] else None
