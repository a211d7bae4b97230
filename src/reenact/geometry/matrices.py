"""Rotation matrices for many robots in a handful of NumPy calls, each row computed as it would be alone."""

import numpy as np

from reenact.geometry.quaternions import Array, to_matrix


def _quadratic_form() -> Array:
    """(16, 9): a rotation matrix is linear in q qᵀ. Found by polarisation from unit quaternions."""
    basis = np.eye(4)
    alone = to_matrix(basis)
    form = to_matrix((basis[:, None] + basis) / np.sqrt(2)) - (alone[:, None] + alone) / 2
    form[np.diag_indices(4)] = alone
    return form.reshape(16, 9).round()


_FORM = _quadratic_form()


def matrices(quaternions: Array) -> Array:
    """(N, 4) to (N, 3, 3)."""
    products = quaternions[:, :, None] * quaternions[:, None]
    return (products.reshape(-1, 1, 16) @ _FORM).reshape(-1, 3, 3)


_PLANAR = np.array([[1.0, 0, 0, 0, 1, 0, 0, 0, 0], [0, -1, 0, 1, 0, 0, 0, 0, 0]])
_UPRIGHT = np.diag([0.0, 0.0, 1.0])


def headings(rotations: Array) -> Array:
    """(N, 3, 3): the turn about Z that points X where each rotation does."""
    forward = rotations[:, None, :2, 0]
    # The tiny term keeps a robot that looks straight up or down from dividing by zero.
    unit = forward / (np.hypot(forward[..., :1], forward[..., 1:]) + 1e-300)
    return (unit @ _PLANAR).reshape(-1, 3, 3) + _UPRIGHT


def into(world_from_frame: Array, vectors: Array) -> Array:
    """World vectors (N, 3) in the frames (N, 3, 3)."""
    return (vectors[:, None] @ world_from_frame)[:, 0]
