"""The normal equations of least squares over a path, in which a residual depends on a few neighbouring frames.

The unknowns are those of each frame in turn, and `band[i, k]` is the matrix's entry (i + k, i).
A tuple's length is part of its type, so the compiler unrolls a loop over it.
"""

from reenact.data import Array
from reenact.kinematics.kernels.compiled import inlined, unsigned
from reenact.kinematics.tree import Indices

PADDING = 3
"""The number of zero columns at the end of a band."""


@inlined
def add_rows(
    band: Array, right: Array, starts: Indices, jacobians: Array, errors: Array, damping: Array, group: tuple[int, ...]
) -> None:
    """Add Σ |jacobians[r] · x[starts[r]:] − errors[r]|², for groups of `len(group)` residuals."""
    for r in range(len(starts)):
        start, jacobian = unsigned(starts[r]), jacobians[r]
        # The columns are taken from the last to the first, so that the zeros at the end of a group cost nothing.
        width = unsigned(0)
        for column in range(min(jacobians.shape[2], len(band) - starts[r]) - 1, -1, -1):
            i, force, size = unsigned(column), 0.0, 0.0
            for m in range(len(group)):
                force, size = force + jacobian[m, i] * errors[r, m], size + abs(jacobian[m, i])
            if size == 0:
                continue
            width = max(width, unsigned(column + 1))
            right[start + i] += force
            band[start + i, 0] += damping[r]
            for j in range(width - i):
                entry = jacobian[0, i] * jacobian[0, i + j]
                for m in range(1, len(group)):
                    entry += jacobian[m, i] * jacobian[m, i + j]
                band[start + i, j] += entry


@inlined
def add_differences(
    band: Array,
    right: Array,
    step: Array,
    path: Array,
    stencil: tuple[float, ...],
    lower: Array,
    upper: Array,
    weights: Array,
) -> None:
    """Add the `Differences` terms of `path` (T, D) wherever `step` (T, D) leaves them on or beyond a bound."""
    size, span = unsigned(path.shape[1]), unsigned(len(stencil))
    for frame in range(unsigned(max(0, len(path) + 1 - len(stencil)))):
        for column in range(size):
            value = change = 0.0
            for a in range(span):
                value += stencil[a] * path[frame + a, column]
                change += stencil[a] * step[frame + a, column]
            if lower[column] < value + change < upper[column]:
                continue
            error, square = min(max(value + change, lower[column]), upper[column]) - value, weights[column] ** 2
            for a in range(span):
                i = (frame + a) * size + column
                right[i] += square * stencil[a] * error
                for b in range(a, span):
                    band[i, (b - a) * size] += square * stencil[a] * stencil[b]


@inlined
def solve(band: Array, right: Array) -> None:
    """Solve by LDLᵀ, overwriting `band`, and replacing `right` with the solution. Unlike LAPACK, it uses no threads.

    Four unknowns at a time are eliminated from the following rows, which saves three of four passes over those rows.
    """
    size, width = len(band), band.shape[1] - PADDING
    for i in range(size):
        band[i, 0] = 1 / band[i, 0]
        reach = min(width, size - i)
        for k in range(1, min(reach, 4 - i % 4)):
            factor = band[i, k] * band[i, 0]
            right[i + k] -= factor * right[i]
            for j in range(unsigned(reach - k)):
                band[i + k, j] -= factor * band[i, j + unsigned(k)]
        if i % 4 < 3:
            continue
        p, q, r, s = band[i - 3], band[i - 2], band[i - 1], band[i]
        for k in range(unsigned(1), unsigned(reach)):
            pk, qk, rk = k + unsigned(3), k + unsigned(2), k + unsigned(1)
            a, b, c, d = p[pk] * p[0], q[qk] * q[0], r[rk] * r[0], s[k] * s[0]
            right[unsigned(i) + k] -= a * right[i - 3] + b * right[i - 2] + c * right[i - 1] + d * right[i]
            for j in range(unsigned(reach) - k):
                band[unsigned(i) + k, j] -= a * p[pk + j] + b * q[qk + j] + c * r[rk + j] + d * s[k + j]
    for i in range(size - 1, -1, -1):
        value = right[i]
        for back in range(unsigned(min(width, size - i) - 1)):
            k = unsigned(min(width, size - i) - 1) - back
            value -= band[i, k] * right[unsigned(i) + k]
        right[i] = value * band[i, 0]
