"""Rotations: unit quaternions (..., 4) in the order wxyz, and matrices (..., 3, 3). Angles are in radians.

SciPy's `Rotation` does the heavier work (slerp, fitting, files' Euler angles). These are here because every node needs
them, and importing SciPy would double a node's start-up.
"""

import math

import numpy as np
from numpy.typing import ArrayLike, NDArray

type Array = NDArray[np.float64]
X, Y, Z = np.eye(3)
_NEXT, _LAST = np.array([1, 2, 0]), np.array([2, 0, 1])


def multiply(a: Array, b: Array) -> Array:
    """Return the product a b, which applies the rotation b and then a."""
    (aw, ax, ay, az), (bw, bx, by, bz) = ((q[..., 0], q[..., 1], q[..., 2], q[..., 3]) for q in (a, b))
    w = aw * bw - ax * bx - ay * by - az * bz
    x = aw * bx + ax * bw + ay * bz - az * by
    y = aw * by - ax * bz + ay * bw + az * bx
    z = aw * bz + ax * by - ay * bx + az * bw
    return np.stack([w, x, y, z], axis=-1)


def conjugate(q: Array) -> Array:
    return q * (1.0, -1.0, -1.0, -1.0)


def rotate(q: Array, vector: ArrayLike) -> Array:
    """Rotate vectors (..., 3) from the frame b into the frame a, where q is a_from_b."""
    v = np.asarray(vector, dtype=np.float64)
    twice_cross = 2 * _cross(q[..., 1:], v)
    return v + q[..., :1] * twice_cross + _cross(q[..., 1:], twice_cross)


def _cross(a: Array, b: Array) -> Array:
    """Return the same bits as `np.cross`, four times faster for few rows."""
    return a.take(_NEXT, -1) * b.take(_LAST, -1) - a.take(_LAST, -1) * b.take(_NEXT, -1)


def to_matrix(q: Array) -> Array:
    """Return the rotation matrices (..., 3, 3) of quaternions (..., 4)."""
    return np.stack([rotate(q, axis) for axis in np.eye(3)], axis=-1)


def heading(q: Array) -> Array:
    """Return the angle about Z from the world's X axis to the rotated one."""
    w, x, y, z = np.moveaxis(q, -1, 0)
    return np.arctan2(2 * (w * z + x * y), 1 - 2 * (y * y + z * z))


def turn_between(start: Array, end: Array) -> Array:
    """Return the angle about Z, from -π to π, of the rotation from `start` to `end`, even for a lying body."""
    w, _, _, z = np.moveaxis(multiply(end, conjugate(start)), -1, 0)
    return np.arctan2(2 * w * z, w * w - z * z)


def roll_and_pitch(q: Array) -> Array:
    """Return roll and pitch (N, 2) of R = Rz(yaw) Ry(pitch) Rx(roll). It uses plain floats, faster for few rows."""
    angles = []
    for w, x, y, z in q.tolist():
        sine = max(-1, min(1, 2 * (w * y - x * z)))
        angles.append((math.atan2(2 * (w * x + y * z), 1 - 2 * (x * x + y * y)), math.asin(sine)))
    return np.array(angles)


def euler_angles(q: Array) -> tuple[float, float, float]:
    """Return the roll, pitch and yaw of one quaternion, in URDF's convention."""
    r = to_matrix(q / np.linalg.norm(q))
    # Roll is taken after yaw is undone, so that it stays right where pitch is a quarter turn and yaw is arbitrary.
    yaw = np.arctan2(r[1, 0], r[0, 0])
    sin, cos = np.sin(yaw), np.cos(yaw)
    pitch = np.arctan2(-r[2, 0], cos * r[0, 0] + sin * r[1, 0])
    return np.arctan2(sin * r[0, 2] - cos * r[1, 2], cos * r[1, 1] - sin * r[0, 1]), pitch, yaw


def angle_deg(a: Array, b: Array) -> Array:
    """Return the angle (...) between two quaternions, in degrees."""
    turn = multiply(conjugate(a), b)
    return np.degrees(2 * np.arctan2(np.linalg.norm(turn[..., 1:], axis=-1), np.abs(turn[..., 0])))


def about_z(angle: ArrayLike) -> Array:
    return about_axis(2, angle)


def about_axis(axis: int, angle: ArrayLike) -> Array:
    """Return the quaternions (..., 4) for angles (...) about X (0), Y (1) or Z (2)."""
    half = np.asarray(angle, dtype=np.float64) / 2
    q = np.zeros((*half.shape, 4))
    q[..., 0], q[..., 1 + axis] = np.cos(half), np.sin(half)
    return q


def from_matrix(matrix: Array) -> Array:
    """Return the quaternion (4,) of a rotation matrix (3, 3)."""
    import mujoco

    mujoco.mju_mat2Quat(q := np.empty(4), matrix.ravel())
    return q


def from_z_to(direction: Array) -> Array:
    """Return the shortest rotation (4,) that takes the Z axis to a direction (3,)."""
    import mujoco

    mujoco.mju_quatZ2Vec(q := np.empty(4), direction)
    return q


def yaw_of(w: float, x: float, y: float, z: float) -> float:
    """Return the `heading` of one quaternion, in plain floats for use at every tick."""
    return math.atan2(2 * (w * z + x * y), 1 - 2 * (y * y + z * z))


def up_of(w: float, x: float, y: float, z: float) -> tuple[float, float, float]:
    """Return the world's Z axis in the rotated frame, in plain floats. It does not depend on the heading."""
    return 2 * (x * z - w * y), 2 * (y * z + w * x), 1 - 2 * (x * x + y * y)


def _quadratic_form() -> Array:
    """Return the linear map (16, 9) from q qᵀ to the rotation matrix, found by polarisation."""
    basis = np.eye(4)
    alone = to_matrix(basis)
    form = to_matrix((basis[:, None] + basis) / np.sqrt(2)) - (alone[:, None] + alone) / 2
    form[np.diag_indices(4)] = alone
    return form.reshape(16, 9).round()


_FORM = _quadratic_form()


def matrices(quaternions: Array) -> Array:
    """Compute `to_matrix` for (N, 4) in two NumPy calls. A row's result does not depend on the batch."""
    products = quaternions[:, :, None] * quaternions[:, None]
    return (products.reshape(-1, 1, 16) @ _FORM).reshape(-1, 3, 3)


_PLANAR = np.array([[1.0, 0, 0, 0, 1, 0, 0, 0, 0], [0, -1, 0, 1, 0, 0, 0, 0, 0]])
_UPRIGHT = np.diag([0.0, 0.0, 1.0])


def headings(rotations: Array) -> Array:
    """Return the rotations (N, 3, 3) about Z that have the same heading as `rotations` (N, 3, 3)."""
    forward = rotations[:, None, :2, 0]
    # The tiny term keeps a robot that looks straight up or down from dividing by zero.
    unit = forward / (np.hypot(forward[..., :1], forward[..., 1:]) + 1e-300)
    return (unit @ _PLANAR).reshape(-1, 3, 3) + _UPRIGHT


def into(world_from_frame: Array, vectors: Array) -> Array:
    """Express world vectors (N, 3) in the frames (N, 3, 3)."""
    return (vectors[:, None] @ world_from_frame)[:, 0]


def lengths(vectors: Array) -> Array:
    """Return the norms along the last axis. This is faster than `np.linalg.norm` for many short vectors."""
    return np.sqrt(np.einsum("...i,...i->...", vectors, vectors))


def unit(vectors: Array) -> Array:
    """Normalise vectors (..., 3). A zero vector stays zero."""
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-12)


def from_up_and_left(up: Array, left: Array) -> Array:
    """Return the quaternions (..., 4) whose Z axis is along `up`, and whose Y axis is as near to `left` as possible."""
    from scipy.spatial.transform import Rotation

    z = unit(up)
    x = unit(np.cross(left, z))
    axes = np.stack([x, np.cross(z, x), z], axis=-1)
    axes[~(np.linalg.norm(x, axis=-1) > 0.5)] = np.eye(3)
    return np.asarray(Rotation.from_matrix(axes).as_quat(scalar_first=True))


def from_rotation_vector(vectors: Array) -> Array:
    """Return the quaternions (..., 4) of rotation vectors (..., 3)."""
    half = np.linalg.norm(vectors, axis=-1, keepdims=True) / 2
    return np.concatenate([np.cos(half), vectors * np.sinc(half / np.pi) / 2], axis=-1)


def to_rotation_vector(q: Array) -> Array:
    """Return the rotation vectors (..., 3) of quaternions, along the shorter arc."""
    sine = np.linalg.norm(q[..., 1:], axis=-1, keepdims=True)
    return q[..., 1:] * np.copysign(2 * np.arctan2(sine, np.abs(q[..., :1])) / np.maximum(sine, 1e-300), q[..., :1])
