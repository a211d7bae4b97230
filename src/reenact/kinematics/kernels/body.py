"""A free-floating tree of hinges against targets for its points: the Gauss-Newton model of each cost.

A frame's unknowns are the base's shift and turn in the world's axes, then the joints. The normal equations are in the
banded form of `banded.py`.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from reenact.data import Array
from reenact.kinematics.kernels.banded import solve
from reenact.kinematics.kernels.compiled import compiled, inlined

type Indices = NDArray[np.int64]
BASE = 6
_LONGEST_STEP = 0.5


class Tree(NamedTuple):
    """Node 0 is the base, and node j + 1 is what joint j moves. Places and axes are those with all joints at zero."""

    parents: Indices
    anchors: Array
    axes: Array
    """(J,), (J, 3) and (J, 3)."""
    moves: NDArray[np.bool_]
    """(J + 1, 6 + J) whether an unknown moves a node."""
    lower: Array
    upper: Array
    home: Array
    nodes: Indices
    places: Array
    """(M,) and (M, 3) of the markers."""


class Terms(NamedTuple):
    """K costs |weight × (vector − target)|², each on the vector from one marker to another, or from the origin."""

    tips: Indices
    tails: Indices
    """(K,) markers. A tail of -1 is the origin."""
    is_direction: NDArray[np.bool_]
    """(K,) whether the vector is normalised."""
    targets: Array
    weights: Array
    """(T, K, 3), by the world's axes."""


@inlined
def _apply(transform: Array, x: float, y: float, z: float, shifts: float) -> tuple[float, float, float]:
    return (
        transform[0, 0] * x + transform[0, 1] * y + transform[0, 2] * z + shifts * transform[0, 3],
        transform[1, 0] * x + transform[1, 1] * y + transform[1, 2] * z + shifts * transform[1, 3],
        transform[2, 0] * x + transform[2, 1] * y + transform[2, 2] * z + shifts * transform[2, 3],
    )


@inlined
def _set_rotation(transform: Array, w: float, x: float, y: float, z: float) -> None:
    transform[0, 0], transform[0, 1], transform[0, 2] = (
        1 - 2 * (y * y + z * z),
        2 * (x * y - w * z),
        2 * (x * z + w * y),
    )
    transform[1, 0], transform[1, 1], transform[1, 2] = (
        2 * (x * y + w * z),
        1 - 2 * (x * x + z * z),
        2 * (y * z - w * x),
    )
    transform[2, 0], transform[2, 1], transform[2, 2] = (
        2 * (x * z - w * y),
        2 * (y * z + w * x),
        1 - 2 * (x * x + y * y),
    )


@compiled
def place(tree: Tree, q: Array, twists: Array, points: Array) -> None:
    """For q = (position, quaternion, joints), fill each unknown's twist (6 + J, 6) and the markers (M, 3).

    A twist is the angular velocity, then the velocity of the point that is at the world's origin.
    """
    joints = len(tree.parents)
    transforms = np.empty((joints + 2, 3, 4))
    turn = transforms[-1]
    _set_rotation(transforms[0], q[3], q[4], q[5], q[6])
    for i in range(3):
        transforms[0, i, 3] = q[i]
        for k in range(6):
            twists[i, k], twists[3 + i, k] = k == 3 + i, k == i
    twists[3, 4], twists[3, 5], twists[4, 3], twists[4, 5], twists[5, 3], twists[5, 4] = (
        q[2],
        -q[1],
        -q[2],
        q[0],
        q[1],
        -q[0],
    )
    for j in range(joints):
        parent, own, axis, anchor = transforms[tree.parents[j]], transforms[j + 1], tree.axes[j], tree.anchors[j]
        sine = math.sin(q[7 + j] / 2)
        _set_rotation(turn, math.cos(q[7 + j] / 2), sine * axis[0], sine * axis[1], sine * axis[2])
        for k in range(3):
            own[0, k], own[1, k], own[2, k] = _apply(parent, turn[0, k], turn[1, k], turn[2, k], 0.0)
        x, y, z = _apply(parent, anchor[0], anchor[1], anchor[2], 1.0)
        own[0, 3] = own[1, 3] = own[2, 3] = 0.0
        a, b, c = _apply(own, anchor[0], anchor[1], anchor[2], 0.0)
        own[0, 3], own[1, 3], own[2, 3] = x - a, y - b, z - c
        a, b, c = _apply(parent, axis[0], axis[1], axis[2], 0.0)
        twist = twists[BASE + j]
        twist[0], twist[1], twist[2], twist[3], twist[4], twist[5] = (
            a,
            b,
            c,
            y * c - z * b,
            z * a - x * c,
            x * b - y * a,
        )
    for m in range(len(points)):
        at = tree.places[m]
        points[m, 0], points[m, 1], points[m, 2] = _apply(transforms[tree.nodes[m]], at[0], at[1], at[2], 1.0)


@inlined
def _velocity(twists: Array, i: int, points: Array, m: int) -> tuple[float, float, float]:
    a, b, c, x, y, z = twists[i, 0], twists[i, 1], twists[i, 2], points[m, 0], points[m, 1], points[m, 2]
    return twists[i, 3] + b * z - c * y, twists[i, 4] + c * x - a * z, twists[i, 5] + a * y - b * x


@inlined
def _add(band: Array, right: Array, rows: Array, columns: Indices, count: int, x: float, y: float, z: float) -> None:
    """Add |Σ rows[i] × unknown[columns[i]] − (x, y, z)|², for the first `count` rows (·, 3). Columns rise."""
    for i in range(count):
        a, b, c, column = rows[i, 0], rows[i, 1], rows[i, 2], columns[i]
        right[column] += a * x + b * y + c * z
        for j in range(i, count):
            band[column, columns[j] - column] += a * rows[j, 0] + b * rows[j, 1] + c * rows[j, 2]


@compiled
def add_terms(tree: Tree, terms: Terms, frame: int, twists: Array, points: Array, band: Array, right: Array) -> float:
    """Those of one frame, into equations that begin at its unknowns. Gives their cost."""
    moves, nodes, targets, weights, size = (
        tree.moves,
        tree.nodes,
        terms.targets[frame],
        terms.weights[frame],
        len(twists),
    )
    rows, columns, cost = np.empty((size, 3)), np.empty(size, np.int64), 0.0
    for k in range(len(terms.tips)):
        tip, tail, wx, wy, wz = terms.tips[k], terms.tails[k], weights[k, 0], weights[k, 1], weights[k, 2]
        if wx == 0 and wy == 0 and wz == 0:
            continue
        x, y, z = points[tip, 0], points[tip, 1], points[tip, 2]
        if tail >= 0:
            x, y, z = x - points[tail, 0], y - points[tail, 1], z - points[tail, 2]
        scale = 1 / math.sqrt(x * x + y * y + z * z) if terms.is_direction[k] else 1.0
        x, y, z, count = x * scale, y * scale, z * scale, 0
        for i in range(3 if tail >= 0 else 0, size):
            moves_tip, moves_tail = moves[nodes[tip], i], tail >= 0 and moves[nodes[tail], i]
            if moves_tip or moves_tail:
                a, b, c = _velocity(twists, i, points, tip) if moves_tip else (0.0, 0.0, 0.0)
                if moves_tail:
                    d, e, f = _velocity(twists, i, points, tail)
                    a, b, c = a - d, b - e, c - f
                if terms.is_direction[k]:
                    along = a * x + b * y + c * z
                    a, b, c = scale * (a - along * x), scale * (b - along * y), scale * (c - along * z)
                rows[count, 0], rows[count, 1], rows[count, 2], columns[count] = wx * a, wy * b, wz * c, i
                count += 1
        x, y, z = wx * (targets[k, 0] - x), wy * (targets[k, 1] - y), wz * (targets[k, 2] - z)
        _add(band, right, rows, columns, count, x, y, z)
        cost += x * x + y * y + z * z
    return cost


@compiled
def linearise(tree: Tree, terms: Terms, start: int, path: Array, band: Array, right: Array) -> tuple[Array, Array]:
    """Add the terms of a path that begins at the frame `start`. Gives its twists and its markers."""
    size = tree.moves.shape[1]
    twists, points = np.empty((len(path), size, 6)), np.empty((len(path), len(tree.nodes), 3))
    for t in range(len(path)):
        place(tree, path[t], twists[t], points[t])
        add_terms(tree, terms, start + t, twists[t], points[t], band[t * size :], right[t * size :])
    return twists, points


@compiled
def markers_along(tree: Tree, path: Array) -> Array:
    twists, points = np.empty((tree.moves.shape[1], 6)), np.empty((len(path), len(tree.nodes), 3))
    for t in range(len(path)):
        place(tree, path[t], twists, points[t])
    return points


@compiled
def add_staying(
    tree: Tree, twists: Array, points: Array, markers: Indices, weights: Array, band: Array, right: Array
) -> None:
    """Add |weights[t, k] × (the move of markers[k] over the floor from frame t to the next)|²."""
    size = twists.shape[1]
    rows, columns = np.zeros((2 * size, 3)), np.empty(2 * size, np.int64)
    for t in range(len(twists) - 1):
        for k in range(len(markers)):
            marker, weight = markers[k], weights[t, k]
            if weight > 0:
                count = 0
                for later in range(2):
                    for i in range(size):
                        if tree.moves[tree.nodes[marker], i]:
                            a, b, _ = _velocity(twists[t + later], i, points[t + later], marker)
                            signed = weight if later else -weight
                            rows[count, 0], rows[count, 1], columns[count] = (
                                signed * a,
                                signed * b,
                                (t + later) * size + i,
                            )
                            count += 1
                x, y = points[t, marker, 0] - points[t + 1, marker, 0], points[t, marker, 1] - points[t + 1, marker, 1]
                _add(band, right, rows, columns, count, weight * x, weight * y, 0.0)


@compiled
def add_pushes(
    tree: Tree,
    twists: Array,
    frames: Indices,
    nodes: Indices,
    points: Array,
    normals: Array,
    wanted: Array,
    band: Array,
    right: Array,
) -> None:
    """Add (normals[c] · the move of points[c] on nodes[c, 1] against that on nodes[c, 0] − wanted[c])².

    A node of -1 is the world. The normals and what is wanted come multiplied by their weight.
    """
    size = twists.shape[1]
    rows, columns = np.zeros((size, 3)), np.empty(size, np.int64)
    for c, t in enumerate(frames):
        count, first, second = 0, nodes[c, 0], nodes[c, 1]
        for i in range(size):
            sign = int(second >= 0 and tree.moves[second, i]) - int(first >= 0 and tree.moves[first, i])
            if sign != 0:
                x, y, z = _velocity(twists[t], i, points, c)
                rows[count, 0], columns[count] = (
                    sign * (x * normals[c, 0] + y * normals[c, 1] + z * normals[c, 2]),
                    t * size + i,
                )
                count += 1
        _add(band, right, rows, columns, count, wanted[c], 0.0, 0.0)


@compiled
def advance(q: Array, step: Array) -> None:
    w, x, y, z, a, b, c = q[3], q[4], q[5], q[6], step[3] / 2, step[4] / 2, step[5] / 2
    w, x, y, z = (
        w - a * x - b * y - c * z,
        x + a * w + b * z - c * y,
        y + b * w + c * x - a * z,
        z + c * w + a * y - b * x,
    )
    norm = math.sqrt(w * w + x * x + y * y + z * z)
    q[0], q[1], q[2], q[3], q[4], q[5], q[6] = (
        q[0] + step[0],
        q[1] + step[1],
        q[2] + step[2],
        w / norm,
        x / norm,
        y / norm,
        z / norm,
    )
    for j in range(7, len(q)):
        q[j] += step[j - 1]


@compiled
def advance_path(path: Array, steps: Array) -> None:
    for t in range(len(path)):
        advance(path[t], steps[t])


@compiled
def settle(tree: Tree, terms: Terms, frame: int, q: Array, posture: float, steps: int) -> float:
    """Damped Gauss-Newton steps on one frame, within the joints' limits. Gives the cost before the last one."""
    size = tree.moves.shape[1]
    twists, points, band, right = (
        np.empty((size, 6)),
        np.empty((len(tree.nodes), 3)),
        np.empty((size, size)),
        np.empty(size),
    )
    cost = 0.0
    for _ in range(steps):
        band[:], right[:] = 0.0, 0.0
        place(tree, q, twists, points)
        cost = add_terms(tree, terms, frame, twists, points, band, right)
        for j in range(size - BASE):
            i, off = BASE + j, tree.home[j] - q[7 + j]
            right[i] += posture**2 * off
            is_stopped = (q[7 + j] <= tree.lower[j] and right[i] < 0) or (q[7 + j] >= tree.upper[j] and right[i] > 0)
            band[i, 0] += 1e9 if is_stopped else posture**2 + 0.02
            cost += (posture * off) ** 2
        solve(band, right)
        longest = 0.0
        for i in range(3, size):
            longest = max(longest, abs(right[i]))
        for i in range(size):
            right[i] /= max(1.0, longest / _LONGEST_STEP)
        advance(q, right)
        for j in range(size - BASE):
            q[7 + j] = min(max(q[7 + j], tree.lower[j]), tree.upper[j])
        if longest < 0.05:
            break
    return cost
