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
        base = reference.root_pose.copy()
        # Retargeting smooths a jump into a glide, so use the hips of the source skeleton.
        if hips := [each for name, each in reference.skeleton_points.items() if name.endswith("_hip")]:
            base[:, :3] = np.mean(hips, axis=0)
        paths = {run.robot.base: base} | paths
    time, kind = np.arange(reference.frames) / rate, FindingKind.TELEPORT
    for name, path in paths.items() if reference.frames > 1 else ():
        shifts = _jumps(np.diff(path[:, :3], axis=0), _SUDDEN_M_S / rate)
        steps = to_rotation_vector(multiply(path[1:, 3:], conjugate(path[:-1, 3:])))
        turns = _jumps(np.degrees(steps), _SUDDEN_DEG_S / rate)
        yield from past_limit(kind, name, "jumps by {}", shifts, time, JUMP_M, "m")
        yield from past_limit(kind, f"{name} rotation", "jumps by {}", turns, time, JUMP_DEG, "deg")


def _jumps(steps: Array, sudden: float) -> Array:
    """Return (T,): the size of each jump in `steps` (T - 1, 3) relative to the steps around it, and 0 elsewhere."""
    sizes, changes = np.zeros(len(steps) + 1), np.linalg.norm(np.diff(steps, axis=0), axis=1)
    if changes.max(initial=0) <= sudden:
        return sizes
    padded = np.pad(steps, ((_AROUND_FRAMES, _AROUND_FRAMES), (0, 0)), "symmetric")
    usual = np.median(sliding_window_view(padded, 2 * _AROUND_FRAMES + 1, axis=0), axis=2)
    excess, is_faster = steps - usual, np.linalg.norm(steps, axis=1) > np.linalg.norm(usual, axis=1)
    for first, last in runs(is_faster & (np.linalg.norm(excess, axis=1) > sudden)):
        # A jump begins and ends within a frame or two. A fall or a flip gathers its speed over many.
        edges = changes[max(0, first - 2) : first + 1], changes[max(0, last - 1) : last + 2]
        if (first == 0 or edges[0].max() > sudden) and (last == len(changes) or edges[1].max() > sudden):
            sizes[first : last + 2] = np.linalg.norm(np.cumsum(excess[first : last + 1], axis=0), axis=1).max()
    return sizes
