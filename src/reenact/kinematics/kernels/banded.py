"""Least squares over a path, in which each residual depends on two neighbouring frames and some are one-sided."""

import numpy as np
from numpy.typing import NDArray

from reenact.data import Array
from reenact.kinematics.kernels.compiled import compiled, inlined


@compiled
def add_rows(band: Array, right: Array, rows: Array, starts: NDArray[np.int64], wanted: Array) -> None:
    """Add Σ (rows[r] · x[starts[r]:] − wanted[r])² to the normal equations. band[i, k] is the entry (i + k, i)."""
    for r in range(len(rows)):
        for i in range(rows.shape[1]):
            if rows[r, i] != 0:
                right[starts[r] + i] += rows[r, i] * wanted[r]
                for j in range(i, rows.shape[1]):
                    band[starts[r] + i, j - i] += rows[r, i] * rows[r, j]


@compiled
def products(rows: Array, starts: NDArray[np.int64], x: Array) -> Array:
    result = np.zeros(len(rows))
    for r in range(len(rows)):
        for i in range(rows.shape[1]):
            result[r] += rows[r, i] * x[starts[r] + i]
    return result


@inlined
def solve(band: Array, right: Array) -> None:
    """By LDLᵀ, which uses up `band`. The solution replaces `right`. Unlike LAPACK's, it needs no threads."""
    size, width = band.shape
    for i in range(size):
        reach = min(width, size - i)
        for k in range(1, reach):
            if band[i, k] != 0:
                factor = band[i, k] / band[i, 0]
                right[i + k] -= factor * right[i]
                # Unsigned indices need no test for a negative one, which would keep the loop from being vectorised.
                for j in range(np.uint64(reach - k)):
                    band[i + k, j] -= factor * band[i, j + np.uint64(k)]
    for i in range(size - 1, -1, -1):
        for k in range(1, min(width, size - i)):
            right[i] -= band[i, k] * right[i + k]
        right[i] /= band[i, 0]
