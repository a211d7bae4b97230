"""How long a recording stands still before its motion begins and after it ends."""

import numpy as np

from reenact.data import Array

_SHARE_OF_OWN_RANGE = 0.02
_SHARE_OF_WIDEST_RANGE = 0.03
# A column in a small unit, such as a gripper in metres beside joints in degrees, must still count.
_MOST_SHARE_OF_OWN_RANGE = 0.25
_NOISE_DEVIATIONS = 7.0
_SERVO_STEPS = 3.5
# As a fraction of the largest value. A larger step is a switch, such as a gripper that is either open or closed.
_LARGEST_SERVO_STEP = 0.002


def idle_seconds(time: Array, values: Array) -> tuple[float, float]:
    """Return the idle seconds at the start and at the end of `values` (T, N), whose columns may have any units.

    The start is idle up to the last row before a column leaves its first value, and the end likewise. Rows that are not
    finite are ignored. A series that never moves is idle at its start for its whole length.
    """
    values = np.asarray(values, float).reshape(len(time), -1)
    values = values[:, np.isfinite(values).any(axis=0)]
    finite = np.isfinite(values).all(axis=1)
    if finite.sum() < 2 or not values.size:
        return 0.0, 0.0
    known, rows = time[finite], values[finite]
    smooth = _without_spikes(rows)
    tolerance = _tolerance(rows, np.ptp(smooth, axis=0))
    first, last = _last_still_row(smooth, tolerance), _last_still_row(smooth[::-1], tolerance)
    if first is None or last is None:
        return float(time[-1] - time[0]), 0.0
    begins, ends = known[first] if first else time[0], known[-1 - last] if last else time[-1]
    return float(begins - time[0]), float(time[-1] - max(begins, ends))


def _without_spikes(rows: Array) -> Array:
    padded = np.pad(rows, ((1, 1), (0, 0)), mode="edge")
    return np.asarray(np.median([padded[:-2], rows, padded[2:]], axis=0))


def _tolerance(rows: Array, ranges: Array) -> Array:
    """Return (N,): how far each column may be from its resting value and still count as idle."""
    tremor = np.clip(
        _SHARE_OF_WIDEST_RANGE * ranges.max(), _SHARE_OF_OWN_RANGE * ranges, _MOST_SHARE_OF_OWN_RANGE * ranges
    )
    # White noise of deviation s has second differences whose median size is 0.6745 * sqrt(6) * s.
    noise = np.median(np.abs(np.diff(rows, 2, axis=0)), axis=0) / 1.652 if len(rows) > 8 else 0.0
    changes = np.abs(np.diff(rows, axis=0))
    step = np.where(changes > 0, changes, np.inf).min(axis=0)
    servo_step = np.where(step <= _LARGEST_SERVO_STEP * np.abs(rows).max(), step, 0.0)
    return np.asarray(np.maximum(np.maximum(tremor, _NOISE_DEVIATIONS * noise), _SERVO_STEPS * servo_step))


def _last_still_row(rows: Array, tolerance: Array) -> int | None:
    """Return the last row before any column leaves its first value, or None if none ever does."""
    distance = np.abs(rows - rows[0])
    moved = distance > tolerance
    if not moved.any():
        return None
    onsets = []
    for column in np.flatnonzero(moved.any(axis=0)):
        # A motion starts slowly, so it began before it passed the tolerance: at the last row where it did not grow.
        before = distance[: moved[:, column].argmax() + 1, column]
        onsets.append(int(np.flatnonzero(np.diff(before, prepend=0) <= 0)[-1]))
    return min(onsets)
