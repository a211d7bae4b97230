"""The units of a Piper whose values LeRobot's plugins normalise to -100 to 100 over each joint's range.

The arm reports whole thousandths of a degree, so only the true range converts the values back to whole numbers.
"""

import re
from collections.abc import Sequence

import numpy as np

from reenact.data import Array, ColumnUnit
from reenact.datasets.roles import is_gripper

# In degrees, by the joint's number. Each is the usual one, and labs edit them.
_RANGES = {"1": (-150, 150), "2": (0, 180), "3": (-170, 0), "4": (-100, 100), "5": (-65, 65), "6": (-100, 130)}
_SPANS = range(100, 361, 2)
_FEWEST_VALUES, _LEAST_TRAVEL, _FLOAT32_ERROR = 6, 0.2, 0.02


def normalised_piper_units(names: Sequence[str], state: Array, notes: list[str]) -> dict[str, ColumnUnit] | None:
    """Return each column's unit from a state (T, N); None unless a shoulder or an elbow shows normalised values."""
    numbers = {name: found[1] for name in names if (found := re.search(r"joint_?([1-6])(\.pos)?$", name))}
    if not all(name in numbers or is_gripper(name) for name in names) or np.abs(state).max() > 101:
        return None
    columns = dict(zip(names, state.astype(np.float64).T, strict=True))
    shown = {name: _shown_range(columns[name], *_RANGES[number]) for name, number in numbers.items()}
    # Degrees with few decimals fit any range.
    if not any(shown[name] and not _is_whole(1000 * columns[name]) for name, n in numbers.items() if n in "23"):
        return None
    ranges = {name: shown[name] or _RANGES[number] for name, number in numbers.items()}
    spans = ", ".join(f"{low} to {high}" for low, high in ranges.values())
    notes += [
        f"Motor units: -100 to 100 over ranges of {spans} degrees.",
        "Gripper values are read as a fraction of the full opening.",
    ]
    if guessed := [name for name in numbers if not shown[name]]:
        notes.append(f"These do not show their range, so the usual one is taken: {', '.join(guessed)}.")
    rules = {name: np.radians([(high - low) / 200, (high + low) / 2]).tolist() for name, (low, high) in ranges.items()}
    return {name: ColumnUnit("rad", *rules[name]) if name in rules else ColumnUnit("opening", 0.01) for name in names}


def _shown_range(values: Array, low: int, high: int) -> tuple[int, int] | None:
    """Return the usual range if it fits the values. Any other keeps the usual end at 0, or else is centred on 0."""
    values = np.unique(values)
    if len(values) < _FEWEST_VALUES or np.ptp(values) < _LEAST_TRAVEL:
        return None
    span = next((span for span in (high - low, *_SPANS) if _is_whole((values + 100) / 200 * span * 1000)), None)
    if span is None:
        return None
    start = low if span == high - low or low == 0 else -span if high == 0 else -span // 2
    return start, start + span


def _is_whole(values: Array) -> bool:
    return bool(np.abs(values - np.rint(values)).max() < _FLOAT32_ERROR)
