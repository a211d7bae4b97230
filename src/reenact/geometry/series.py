"""Operations on time series."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from reenact.geometry.rotations import Array


def runs(flags: NDArray[np.bool_]) -> list[tuple[int, int]]:
    """Return the first and last index of each run of true values."""
    edges = np.flatnonzero(np.diff(flags, prepend=False, append=False))
    return [(int(first), int(after) - 1) for first, after in edges.reshape(-1, 2)]


def marked(stretches: Iterable[Sequence[int]], count: int) -> NDArray[np.bool_]:
    """Return flags (count,) that are true in these inclusive intervals. This is the inverse of `runs`."""
    flags = np.zeros(count, dtype=bool)
    for first, last in stretches:
        flags[first : last + 1] = True
    return flags


def interpolate_poses(at: Array, time: Array, poses: Array) -> Array:
    """Return poses (len(at), 7) by linear interpolation and slerp. The end poses are held outside `time`."""
    place = np.interp(at, time, np.arange(len(time)))
    before = place.astype(int)
    a, b, share = poses[before], poses[np.minimum(before + 1, len(time) - 1)], (place - before)[:, None]
    cosine = (a[:, 3:] * b[:, 3:]).sum(axis=1, keepdims=True)
    arc = np.arccos(np.minimum(np.abs(cosine), 1)) / np.pi
    # Slerp's weights up to a common factor, in a form that is stable at zero rotation.
    rotation = (1 - share) * np.sinc((1 - share) * arc) * a[:, 3:]
    rotation += np.copysign(share * np.sinc(share * arc), cosine) * b[:, 3:]
    position = a[:, :3] + share * (b[:, :3] - a[:, :3])
    return np.hstack([position, rotation / np.linalg.norm(rotation, axis=1, keepdims=True)])


def eased(share: Any) -> Any:
    """Return smoothstep, 3s² - 2s³, which goes from 0 to 1 with zero slope at both ends."""
    return share**2 * (3 - 2 * share)


def faded(flags: NDArray[np.bool_], frames: float) -> Array:
    """Return weights (T,) that are 1 where a flag is set, and ease to 0 within `frames` frames."""
    from scipy.ndimage import distance_transform_edt

    away = distance_transform_edt(~flags) if flags.any() else np.full(len(flags), np.inf)
    return np.asarray(eased(np.clip(1 - away / frames, 0, 1)))
