"""One arm against one target: the cost, its Gauss-Newton model, and the nearest minimum within a box."""

import math
from typing import NamedTuple

import numpy as np

from reenact.data import Array
from reenact.kinematics.kernels.compiled import compiled, inlined

type Slides = tuple[bool, ...]
"""Whether each joint slides. A tuple's length is part of its type, which lets the compiler unroll the loops."""


class Problem(NamedTuple):
    """A serial chain of N joints, each about or along its own Z axis, and the squares of the weights."""

    links: Array
    """(N + 1, 7) each joint in the frame of the one before, the first in the world; then the tool."""
    slides: Slides
    lower: Array
    upper: Array
    home: Array
    position: float
    rotation: float
    smoothness: float
    max_step: float


@inlined
def pose_cost(
    links: Array, slides: Slides, weights: tuple[float, float], q: Array, target: Array, rows: Array
) -> float:
    """position |Δp|² + rotation |Δθ|². Fills `rows` (N + 1, 6): each joint's anchor and axis, then Δp and Δθ."""
    n = len(slides)
    px = py = pz = x = y = z = 0.0
    w = 1.0
    for i in range(n + 1):
        a, b, c = links[i, 0], links[i, 1], links[i, 2]
        u, v, t = 2 * (y * c - z * b), 2 * (z * a - x * c), 2 * (x * b - y * a)
        px, py, pz = px + a + w * u + y * t - z * v, py + b + w * v + z * u - x * t, pz + c + w * t + x * v - y * u
        w, x, y, z = _product(w, x, y, z, links[i, 3], links[i, 4], links[i, 5], links[i, 6])
        if i == n:
            break
        a, b, c = 2 * (x * z + w * y), 2 * (y * z - w * x), 1 - 2 * (x * x + y * y)
        rows[i, 0], rows[i, 1], rows[i, 2], rows[i, 3], rows[i, 4], rows[i, 5] = px, py, pz, a, b, c
        if slides[i]:
            px, py, pz = px + a * q[i], py + b * q[i], pz + c * q[i]
        else:
            cos, sin = _cos_sin(q[i] / 2)
            w, x, y, z = w * cos - z * sin, x * cos + y * sin, y * cos - x * sin, z * cos + w * sin
    w, x, y, z = _product(target[3], target[4], target[5], target[6], w, -x, -y, -z)
    sine = math.sqrt(x * x + y * y + z * z)
    angle = 2 * math.atan2(sine, abs(w))
    scale = math.copysign(angle / max(sine, 1e-300), w)
    a, b, c = target[0] - px, target[1] - py, target[2] - pz
    rows[n, 0], rows[n, 1], rows[n, 2], rows[n, 3], rows[n, 4], rows[n, 5] = a, b, c, scale * x, scale * y, scale * z
    return weights[0] * (a * a + b * b + c * c) + weights[1] * angle * angle


@inlined
def linearise(
    slides: Slides, weights: tuple[float, float], target: Array, rows: Array, hessian: Array, descent: Array
) -> float:
    """From the `rows` of `pose_cost`, fill JᵀWJ and JᵀWΔ. Gives the size of the curvature that JᵀWJ leaves out."""
    n = len(slides)
    position, rotation = weights
    for i in range(n):
        a, b, c = rows[i, 3], rows[i, 4], rows[i, 5]
        if slides[i]:
            rows[i, 0], rows[i, 1], rows[i, 2], rows[i, 3], rows[i, 4], rows[i, 5] = a, b, c, 0.0, 0.0, 0.0
        else:
            x = target[0] - rows[n, 0] - rows[i, 0]
            y = target[1] - rows[n, 1] - rows[i, 1]
            z = target[2] - rows[n, 2] - rows[i, 2]
            rows[i, 0], rows[i, 1], rows[i, 2] = b * z - c * y, c * x - a * z, a * y - b * x
    linear = angular = 0.0
    for i in range(n + 1):
        for j in range(i + 1):
            linear = rows[i, 0] * rows[j, 0] + rows[i, 1] * rows[j, 1] + rows[i, 2] * rows[j, 2]
            angular = rows[i, 3] * rows[j, 3] + rows[i, 4] * rows[j, 4] + rows[i, 5] * rows[j, 5]
            if i < n:
                hessian[i, j] = hessian[j, i] = position * linear + rotation * angular
            elif j < n:
                descent[j] = position * linear + rotation * angular
    # The last products are the residual's with itself. 0.3 m is a typical lever.
    return 0.3 * position * math.sqrt(linear) + 0.3 * rotation * math.sqrt(angular)


@inlined
def invert(slides: Slides, matrix: Array) -> None:
    """In place, by Gauss-Jordan elimination, which needs no pivoting on a positive definite matrix."""
    n = len(slides)
    for k in range(n):
        pivot, matrix[k, k] = 1 / matrix[k, k], 1.0
        for j in range(n):
            matrix[k, j] *= pivot
        for i in range(n):
            if i != k:
                factor, matrix[i, k] = matrix[i, k], 0.0
                for j in range(n):
                    matrix[i, j] -= factor * matrix[k, j]


@compiled
def descend(problem: Problem, q: Array, target: Array, lower: Array, upper: Array, pull: float, steps: int) -> float:
    """Levenberg-Marquardt on the pose cost + pull |q - q at the start|², within the box. Gives the pose cost."""
    links, slides, weights, n = problem.links, problem.slides, (problem.position, problem.rotation), len(problem.slides)
    work = np.empty((2 * n + 3, n))
    hessian, system, descent, trial, start = work[:n], work[n : 2 * n], work[-3], work[-2], work[-1]
    rows = np.empty((n + 1, 6))
    for i in range(n):
        start[i] = q[i]
        q[i] = min(max(q[i], lower[i]), upper[i])
    cost = pose_cost(links, slides, weights, q, target, rows)
    total = cost + pull * squared_distance(q, start)
    caution, curvature, moved = 0.3, 0.0, True
    for _ in range(steps):
        if moved:
            curvature = linearise(slides, weights, target, rows, hessian, descent)
            for i in range(n):
                descent[i] += pull * (start[i] - q[i])
                if (q[i] <= lower[i] and descent[i] < 0) or (q[i] >= upper[i] and descent[i] > 0):
                    hessian[i, i] += 1e12
        for i in range(n):
            for j in range(n):
                system[i, j] = hessian[i, j]
            system[i, i] += pull + caution * curvature + 1e-6
        _solve(slides, system, descent, trial)
        for i in range(n):
            trial[i] = min(max(q[i] + trial[i], lower[i]), upper[i])
        trial_cost = pose_cost(links, slides, weights, trial, target, rows)
        gain = total - trial_cost - pull * squared_distance(trial, start)
        moved = gain >= 0
        caution *= 0.4 if moved else 6.0
        if moved:
            cost, total = trial_cost, total - gain
            for i in range(n):
                q[i] = trial[i]
        if abs(gain) < 1e-2 * total or total < 1e-9 * problem.position:
            break
    return cost


@inlined
def squared_distance(a: Array, b: Array) -> float:
    total = 0.0
    for i in range(len(a)):
        total += (a[i] - b[i]) * (a[i] - b[i])
    return total


@inlined
def _solve(slides: Slides, matrix: Array, vector: Array, result: Array) -> None:
    """By LDLᵀ, which uses up `matrix`."""
    n = len(slides)
    for i in range(n):
        value = vector[i]
        for j in range(i + 1):
            entry = matrix[i, j]
            for k in range(j):
                entry -= matrix[i, k] * matrix[k, j]
            if j < i:
                matrix[j, i], matrix[i, j] = entry, entry * matrix[j, j]
                value -= matrix[i, j] * result[j]
            else:
                matrix[i, i] = 1 / entry
        result[i] = value
    for i in range(n - 1, -1, -1):
        value = result[i] * matrix[i, i]
        for j in range(i + 1, n):
            value -= matrix[j, i] * result[j]
        result[i] = value


@inlined
def _cos_sin(angle: float) -> tuple[float, float]:
    """Up to a sign that both share, and to 1e-9. The series is inlined, unlike the C library's functions."""
    x = angle - math.pi * np.rint(angle * (1 / math.pi))
    square, cos, sin = x * x, 1.0, 1.0
    for k in range(14, 0, -2):
        cos, sin = 1 - square * (1 / (k * (k - 1))) * cos, 1 - square * (1 / (k * (k + 1))) * sin
    return cos, x * sin


@inlined
def _product(
    w: float, x: float, y: float, z: float, a: float, b: float, c: float, d: float
) -> tuple[float, float, float, float]:
    return (
        w * a - x * b - y * c - z * d,
        w * b + x * a + y * d - z * c,
        w * c - x * d + y * a + z * b,
        w * d + x * c - y * b + z * a,
    )
