"""Frames in which a controller was not tracked."""

import numpy as np
from numpy.typing import NDArray

from reenact.data import Array
from reenact.errors import InputError
from reenact.geometry.series import interpolate_poses, runs


def bridge_gaps(
    poses: Array, tracked: NDArray[np.bool_], time: Array, longest: float, what: str
) -> tuple[Array, list[tuple[int, int]]]:
    """The poses with each gap interpolated, or held at either end; and the first and last frame of each gap."""
    gaps = runs(~tracked)
    if not tracked.any():
        raise InputError(f"{what} was never tracked (frames 0-{len(time) - 1}). Leave this episode out.")
    ends = np.append(time, 2 * time[-1] - time[-2]) if gaps else time
    seconds = {(first, last): ends[last + 1] - time[first] for first, last in gaps}
    # Timestamps are stored in single precision.
    if long := [gap for gap, lasts in seconds.items() if lasts > longest + 1e-4]:
        frames = ", ".join(f"{first}-{last} ({seconds[first, last]:.2f} s)" for first, last in long[:10])
        raise InputError(
            f"{what} was not tracked in frames {frames}; only {longest:g} s is bridged. "
            "Leave this episode out, stop before the gap with --duration, or raise --max-gap-seconds."
        )
    bridged = poses.copy()
    bridged[~tracked] = interpolate_poses(time[~tracked], time[tracked], poses[tracked])
    return bridged, gaps
