"""Rigid transforms (x, y, z, qw, qx, qy, qz), broadcast over leading axes."""

import numpy as np

from reenact.geometry.rotations import Array, angle_deg, conjugate, multiply, rotate


def compose(a_from_b: Array, b_from_c: Array) -> Array:
    """Return a_from_c (..., 7)."""
    rotation = a_from_b[..., 3:]
    position = a_from_b[..., :3] + rotate(rotation, b_from_c[..., :3])
    return np.concatenate([position, multiply(rotation, b_from_c[..., 3:])], axis=-1)


def invert(a_from_b: Array) -> Array:
    """Return b_from_a (..., 7)."""
    rotation = conjugate(a_from_b[..., 3:])
    return np.concatenate([-rotate(rotation, a_from_b[..., :3]), rotation], axis=-1)


def pose_errors(targets: Array, achieved: Array) -> tuple[Array, Array]:
    """Return the distances in metres and the angles in degrees between poses (..., 7)."""
    return np.linalg.norm(targets[..., :3] - achieved[..., :3], axis=-1), angle_deg(targets[..., 3:], achieved[..., 3:])
