"""Jumps of the base or of an object that no motion explains, such as the cut between two joined clips."""

from collections.abc import Iterator

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from reenact.checks.run import Run
from reenact.checks.series import past_limit
from reenact.data import Array, Finding, FindingKind
from reenact.geometry.rotations import conjugate, multiply, to_rotation_vector
from reenact.geometry.series import runs

JUMP_M, JUMP_DEG = 0.15, 45.0
# A step is part of a jump if it is faster than the median of the steps around it, and differs from it by this much.
_SUDDEN_M_S, _SUDDEN_DEG_S = 2.0, 500.0
_AROUND_FRAMES = 8


def check_teleports(run: Run) -> Iterator[Finding]:
    reference, rate = run.reference, run.header.rates.control_hz
    paths = dict(reference.objects)
    if reference.whole_body and reference.root_pose is not None:
        paths = {run.robot.base: reference.root_pose} | paths
    time, kind = np.arange(reference.frames) / rate, FindingKind.TELEPORT
    for name, path in paths.items() if reference.frames > 1 else ():
        shifts = _jumps(np.diff(path[:, :3], axis=0), _SUDDEN_M_S / rate)
        steps = to_rotation_vector(multiply(path[1:, 3:], conjugate(path[:-1, 3:])))
        turns = _jumps(np.degrees(steps), _SUDDEN_DEG_S / rate)
        yield from past_limit(kind, name, "jumps by {}", shifts, time, JUMP_M, "m")
        yield from past_limit(kind, f"{name} rotation", "jumps by {}", turns, time, JUMP_DEG, "deg")


def _jumps(steps: Array, sudden: float) -> Array:
    """(T,) at the frames of each jump, how far it leads from where the steps (T - 1, 3) around it would."""
    sizes = np.zeros(len(steps) + 1)
    if np.linalg.norm(np.diff(steps, axis=0), axis=1).max(initial=0) < sudden / 2:
        return sizes
    padded = np.pad(steps, ((_AROUND_FRAMES, _AROUND_FRAMES), (0, 0)), "symmetric")
    usual = np.median(sliding_window_view(padded, 2 * _AROUND_FRAMES + 1, axis=0), axis=2)
    excess, is_faster = steps - usual, np.linalg.norm(steps, axis=1) > np.linalg.norm(usual, axis=1)
    for first, last in runs(is_faster & (np.linalg.norm(excess, axis=1) > sudden)):
        sizes[first : last + 2] = np.linalg.norm(np.cumsum(excess[first : last + 1], axis=0), axis=1).max()
    return sizes
