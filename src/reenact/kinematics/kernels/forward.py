"""The forward kinematics of a `Tree`, and its Jacobians.

`poses` (N + 1, 10) has each node's position, quaternion and axis in the world. Its last row is the world itself.
"""

import math

import numpy as np

from reenact.data import Array
from reenact.kinematics.kernels.compiled import inlined, unsigned
from reenact.kinematics.tree import WORLD, Flags, Indices, Tree

type Vector = tuple[float, float, float]
type Quaternion = tuple[float, float, float, float]
_SERIES = tuple(1 / math.factorial(power) for power in range(18))


@inlined
def place(tree: Tree, q: Array, poses: Array) -> None:
    """Fill `poses` for one configuration."""
    for i in range(7):
        poses[WORLD, i] = i == 3
    for node in range(tree.base):
        for i in range(10):
            poses[node, i] = q[i] if i < 7 else tree.axes[node, i - 7]
    joints = range(unsigned(tree.base), unsigned(len(tree.parents)))
    # A separate loop keeps the sines from waiting on the chain of rotations. Each is stored in its node's row.
    for node in joints:
        poses[node, 0] = tree.ratios[node] * q[unsigned(tree.columns[node] + (tree.base > 0))]
        poses[node, 1], poses[node, 2] = _cos_sin(poses[node, 0] / 2)
    for node in joints:
        parent, axis, (value, cos, sin) = tree.parents[node], vector(tree.axes[node]), vector(poses[node])
        x, y, z = point_on(tree, poses, parent, tree.anchors[node])
        turn = quaternion(poses[parent])
        a, b, c = _rotated(turn, axis)
        if tree.slides[node]:
            x, y, z = x + a * value, y + b * value, z + c * value
        else:
            turn = product(turn, (cos, sin * axis[0], sin * axis[1], sin * axis[2]))
        pose = poses[node]
        pose[0], pose[1], pose[2] = x, y, z
        pose[3], pose[4], pose[5], pose[6] = turn
        pose[7], pose[8], pose[9] = a, b, c


@inlined
def place_path(tree: Tree, path: Array, poses: Array) -> None:
    for frame in range(len(path)):
        place(tree, path[frame], poses[frame])


@inlined
def point_on(tree: Tree, poses: Array, node: int, at_zero: Array) -> Vector:
    """Return the world position of the node's point that is at `at_zero` in the zero pose."""
    pose, anchor = poses[node], tree.anchors[node]
    x, y, z = _rotated(quaternion(pose), (at_zero[0] - anchor[0], at_zero[1] - anchor[1], at_zero[2] - anchor[2]))
    return pose[0] + x, pose[1] + y, pose[2] + z


@inlined
def place_points(tree: Tree, poses: Array, bodies: Indices, at_zero: Array, points: Array) -> None:
    """Fill `points` (T, K, 3), for the `poses` of T frames and a point (K, 3) on each of K bodies."""
    for frame in range(len(poses)):
        for k in range(len(bodies)):
            point = points[frame, k]
            point[0], point[1], point[2] = point_on(tree, poses[frame], tree.nodes[bodies[k]], at_zero[k])


@inlined
def velocities(tree: Tree, poses: Array, node: int, point: Vector) -> tuple[Vector, Vector]:
    """The linear and the angular velocity at a point in the world, for a unit rate of the node's unknown."""
    pose, ratio = poses[node], tree.ratios[node]
    axis = ratio * pose[7], ratio * pose[8], ratio * pose[9]
    if tree.slides[node]:
        return axis, (0.0, 0.0, 0.0)
    return _cross(axis, (point[0] - pose[0], point[1] - pose[1], point[2] - pose[2])), axis


@inlined
def add_jacobians(
    tree: Tree,
    poses: Array,
    frames: Indices,
    bodies: Indices,
    points: Array,
    weights: Array,
    jacobians: Array,
    group: tuple[int, ...],
) -> None:
    """See `Motion.jacobians`. The loop over a `group` of M residuals is unrolled."""
    for r in range(len(frames)):
        pose, weight, jacobian = poses[frames[r]], weights[r], jacobians[r]
        for end, sign in ((0, -1.0), (1, 1.0)):
            node, point = tree.nodes[bodies[r, end]], vector(points[r, end])
            while node != WORLD:
                (x, y, z), column = velocities(tree, pose, unsigned(node), point)[0], unsigned(tree.columns[node])
                for m in range(len(group)):
                    jacobian[m, column] += sign * (weight[m, 0] * x + weight[m, 1] * y + weight[m, 2] * z)
                node = tree.parents[node]


@inlined
def weigh_vectors(ends: Array, is_direction: Flags, weights: Array, gains: Array, targets: Array) -> None:
    """Replace `targets` (T, K, 3) by the weighted errors of the vectors between `ends` (T, K, 2, 3).

    `gains` (T, K, 3, 3) is filled with each weighted vector's derivative by its tip.
    """
    for t, k in np.ndindex(ends.shape[:2]):
        tail, tip = ends[t, k, 0], ends[t, k, 1]
        v = tip[0] - tail[0], tip[1] - tail[1], tip[2] - tail[2]
        scale = 1 / math.sqrt(v[0] ** 2 + v[1] ** 2 + v[2] ** 2) if is_direction[k] else 1.0
        for i in range(3):
            targets[t, k, i] = weights[t, k, i] * (targets[t, k, i] - scale * v[i])
            for j in range(3):
                gains[t, k, i, j] = weights[t, k, i] * scale * ((i == j) - is_direction[k] * scale**2 * v[i] * v[j])


@inlined
def vector(row: Array) -> Vector:
    return row[0], row[1], row[2]


@inlined
def quaternion(pose: Array) -> Quaternion:
    return pose[3], pose[4], pose[5], pose[6]


@inlined
def product(first: Quaternion, second: Quaternion) -> Quaternion:
    (w, x, y, z), (a, b, c, d) = first, second
    return (
        w * a - x * b - y * c - z * d,
        w * b + x * a + y * d - z * c,
        w * c - x * d + y * a + z * b,
        w * d + x * c - y * b + z * a,
    )


@inlined
def _cross(a: Vector, b: Vector) -> Vector:
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


@inlined
def _rotated(turn: Quaternion, v: Vector) -> Vector:
    once = _cross(turn[1:], (2 * v[0], 2 * v[1], 2 * v[2]))
    w, twice = turn[0], _cross(turn[1:], once)
    return v[0] + w * once[0] + twice[0], v[1] + w * once[1] + twice[1], v[2] + w * once[2] + twice[2]


@inlined
def _cos_sin(angle: float) -> tuple[float, float]:
    """Return the cosine and sine to 1e-12, up to a common sign. Unlike libm's functions, this series is inlined."""
    x = angle - math.pi * np.rint(angle * (1 / math.pi))
    square, cos, sin = x * x, _SERIES[16], _SERIES[17]
    # Two terms per iteration halve the chain of dependent operations.
    for power in range(12, -1, -4):
        cos = _SERIES[power] - square * _SERIES[power + 2] + square * square * cos
        sin = _SERIES[power + 1] - square * _SERIES[power + 3] + square * square * sin
    return cos, x * sin
