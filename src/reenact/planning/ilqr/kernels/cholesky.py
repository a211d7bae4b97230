"""Solving small positive definite systems. At this size, LAPACK's set-up takes longer than the work."""

import math

from reenact.compiling import unsigned
from reenact.data import Array
from reenact.planning.ilqr.kernels import inner


@inner
def solve_in_place(matrix: Array, sides: Array) -> bool:
    """Replace `sides` (N, K) with the solution, overwriting `matrix`. Return False if it is not positive definite."""
    size, width = sides.shape
    for row in range(size):
        for above in range(row):
            factor = matrix[above, row]
            for column in range(unsigned(row), unsigned(size)):
                matrix[row, column] -= factor * matrix[above, column]
            for column in range(width):
                sides[row, column] -= factor * sides[above, column]
        if not matrix[row, row] > 0:
            return False
        scale = 1 / math.sqrt(matrix[row, row])
        for column in range(unsigned(row), unsigned(size)):
            matrix[row, column] *= scale
        for column in range(width):
            sides[row, column] *= scale
    for row in range(size - 1, -1, -1):
        for below in range(row + 1, size):
            factor = matrix[row, below]
            for column in range(width):
                sides[row, column] -= factor * sides[below, column]
        scale = 1 / matrix[row, row]
        for column in range(width):
            sides[row, column] *= scale
    return True
