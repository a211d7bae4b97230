"""Unit quaternions, wxyz, broadcast over leading axes.

SciPy's `Rotation` does the heavier work (slerp, Euler angles) where it is needed. These few are here because every
node needs them, and importing SciPy would double a node's start-up.
"""

import math

import numpy as np
from numpy.typing import ArrayLike, NDArray

type Array = NDArray[np.float64]


def multiply(a: Array, b: Array) -> Array:
    aw, ax, ay, az = np.moveaxis(a, -1, 0)
    bw, bx, by, bz = np.moveaxis(b, -1, 0)
    return np.stack(
        [
            aw * bw - ax * bx - ay * by - az * bz,
            aw * bx + ax * bw + ay * bz - az * by,
            aw * by - ax * bz + ay * bw + az * bx,
            aw * bz + ax * by - ay * bx + az * bw,
        ],
        axis=-1,
    )


def conjugate(q: Array) -> Array:
    return q * (1.0, -1.0, -1.0, -1.0)


def rotate(q: Array, vector: ArrayLike) -> Array:
    v = np.asarray(vector, dtype=np.float64)
    twice_cross = 2 * np.cross(q[..., 1:], v)
    return v + q[..., :1] * twice_cross + np.cross(q[..., 1:], twice_cross)


def to_matrix(q: Array) -> Array:
    """(..., 3, 3)."""
    return np.stack([rotate(q, axis) for axis in np.eye(3)], axis=-1)


def heading(q: Array) -> Array:
    """The angle about Z from the world's X axis to the rotated one."""
    w, x, y, z = np.moveaxis(q, -1, 0)
    return np.arctan2(2 * (w * z + x * y), 1 - 2 * (y * y + z * z))


def roll_and_pitch(q: Array) -> Array:
    """(N, 2) of R = Rz(yaw) Ry(pitch) Rx(roll), for (N, 4). In plain floats, which for few rows is much quicker."""
    return np.array(
        [
            (math.atan2(2 * (w * x + y * z), 1 - 2 * (x * x + y * y)), math.asin(max(-1, min(1, 2 * (w * y - x * z)))))
            for w, x, y, z in q.tolist()
        ]
    )


def about_z(angle: ArrayLike) -> Array:
    half = np.asarray(angle, dtype=np.float64) / 2
    zero = np.zeros_like(half)
    return np.stack([np.cos(half), zero, zero, np.sin(half)], axis=-1)
