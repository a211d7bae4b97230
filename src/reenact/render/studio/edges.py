"""Smoothing the edges that a low sample count leaves ragged.

Four samples estimate an edge pixel's coverage only roughly, and the denoiser keeps some of that error. The guide images
have accurate coverage. Near an edge, colour is a linear function of the guides, so it is replaced by a local linear
fit. This is the guided filter of He, Sun and Tang (2010), applied only at edges.
"""

import numpy as np
from numpy.typing import NDArray

from reenact.render.description import Floats

_RADIUS, _STEP, _RIDGE = 2, 0.08, 3e-5
_OFFSETS = np.mgrid[-_RADIUS : _RADIUS + 1, -_RADIUS : _RADIUS + 1].reshape(2, -1)
_WEIGHTS = np.exp(-(_OFFSETS**2).sum(axis=0) / _RADIUS**2).astype(np.float32)
_WEIGHTS /= _WEIGHTS.sum()
_AT_ONCE = 20_000


def straightened(light: Floats, colours: Floats, normals: Floats, where: NDArray[np.bool_]) -> Floats:
    guides, is_edge = np.dstack([colours, 0.5 * normals]), np.zeros_like(where)
    for axis in (0, 1):
        steps = np.abs(np.diff(guides, axis=axis)).sum(axis=2) > _STEP
        is_edge |= np.insert(steps, 0, False, axis) | np.insert(steps, steps.shape[axis], False, axis)
    result, places = light.copy(), np.argwhere(is_edge & where)
    for start in range(0, len(places), _AT_ONCE):
        own = places[start : start + _AT_ONCE].T
        rows, columns = (np.clip(own[k, :, None] + _OFFSETS[k], 0, where.shape[k] - 1) for k in (0, 1))
        near = guides[rows, columns]
        near -= (_WEIGHTS @ near)[:, None]
        weighted = near.transpose(0, 2, 1) * _WEIGHTS
        spread = weighted @ near + _RIDGE * np.eye(guides.shape[2], dtype=np.float32)
        solved = np.linalg.solve(spread, near[:, len(_WEIGHTS) // 2, :, None])
        shares, around = _WEIGHTS + solved.transpose(0, 2, 1) @ weighted, light[rows, columns]
        result[own[0], own[1]] = np.clip((shares @ around)[:, 0], around.min(axis=1), around.max(axis=1))
    return result
