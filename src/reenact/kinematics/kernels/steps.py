"""Applying a step to a path, and holding the path within its limits."""

import math

import numpy as np

from reenact.data import Array
from reenact.kinematics.kernels.compiled import compiled, inlined
from reenact.kinematics.kernels.forward import product, quaternion
from reenact.kinematics.tree import Flags, Indices, Tree

# When a frame's step is shortened, its neighbours' are too, fading by this factor, so that the path stays smooth.
_FADE = 0.9


@compiled
def advance(tree: Tree, path: Array, frames: Indices, step: Array, trust: float) -> Array:
    """Move `frames` (T,) by `step` (T, D), limited to `trust`. Return each frame's largest entry before limiting."""
    lengths = np.zeros(len(path))
    for t, frame in enumerate(frames):
        for i in range(tree.base // 2, step.shape[1]):
            lengths[frame] = max(lengths[frame], abs(step[t, i]))
    envelope = lengths.copy()
    for t in range(1, len(path)):
        envelope[t] = max(envelope[t], _FADE * envelope[t - 1])
        envelope[-1 - t] = max(envelope[-1 - t], _FADE * envelope[-t])
    for t, frame in enumerate(frames):
        _move(tree, path[frame], step[t], min(1.0, trust / envelope[frame]))
    return lengths


@compiled
def widened(flags: Flags, margin: int) -> Flags:
    """Return `flags`, with every frame within `margin` of a true one also set."""
    result = np.zeros_like(flags)
    for t in range(len(flags)):
        if flags[t]:
            result[max(0, t - margin) : t + margin + 1] = True
    return result


@inlined
def _move(tree: Tree, q: Array, step: Array, share: float) -> None:
    if tree.base:
        turn = product((1.0, share * step[3] / 2, share * step[4] / 2, share * step[5] / 2), quaternion(q))
        norm = math.sqrt(turn[0] ** 2 + turn[1] ** 2 + turn[2] ** 2 + turn[3] ** 2)
        for i in range(7):
            q[i] = q[i] + share * step[i] if i < 3 else turn[i - 3] / norm
    for i in range(tree.base, len(step)):
        place = i + (tree.base > 0)
        q[place] = min(max(q[place] + share * step[i], tree.lower[i]), tree.upper[i])


@inlined
def clip_steps(path: Array, limit: float, holds_first: bool, holds_last: bool) -> None:
    """Clip each joint's step to `limit`, which a stiff cost slightly exceeds.

    The backward pass comes first, so that a held end stays within reach.
    """
    limit *= 1 - 1e-12
    for i in range(path.shape[1]):
        for t in range(len(path) - 2, holds_first - 1, -1):
            path[t, i] = min(max(path[t, i], path[t + 1, i] - limit), path[t + 1, i] + limit)
        for t in range(1, len(path) - holds_last):
            path[t, i] = min(max(path[t, i], path[t - 1, i] - limit), path[t - 1, i] + limit)
