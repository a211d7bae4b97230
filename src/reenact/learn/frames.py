"""Rotations for a batch in a few array operations, as the environments need them at every step."""

from reenact.control.sonic.rotations import matrices
from reenact.data import Array

__all__ = ["into", "matrices"]


def into(world_from_frame: Array, vectors: Array) -> Array:
    """World vectors (N, 3) in the frames (N, 3, 3)."""
    return (vectors[:, None] @ world_from_frame)[:, 0]
