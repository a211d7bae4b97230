"""The Piper's values where LeRobot's plugins give them as -100 to 100 over each joint's range.

The arm reports thousandths of a degree, so only the range that was used turns the values back into whole ones.
"""

import re
from collections.abc import Sequence

import numpy as np

from reenact.data import Array
from reenact.datasets.lerobot.motors import MotorUnits
from reenact.datasets.roles import is_gripper

# In degrees, by the joint's number. The plugins differ on the wrist, and the usual range comes first.
_RANGES = {
    "1": ((-150, 150),),
    "2": ((0, 180),),
    "3": ((-170, 0),),
    "4": ((-100, 100),),
    "5": ((-65, 65), (-70, 70)),
    "6": ((-100, 130), (-120, 120), (-100, 100)),
}
_FEWEST_VALUES, _FLOAT32_ERROR = 6, 0.02


def normalised_piper_units(names: Sequence[str], state: Array) -> MotorUnits | None:
    """From the state (T, N) of many episodes. None unless a shoulder or an elbow shows that it is normalised."""
    numbers = {name: found[1] for name in names if (found := re.search(r"joint_?([1-6])(\.pos)?$", name))}
    if not all(name in numbers or is_gripper(name) for name in names) or np.abs(state).max() > 101:
        return None
    columns = dict(zip(names, state.astype(np.float64).T, strict=True))
    shown = {name: [ends for ends in _RANGES[n] if _fits(columns[name], *ends)] for name, n in numbers.items()}
    # Degrees with few decimals fit any range.
    if not any(shown[name] and not _is_whole(1000 * columns[name]) for name, n in numbers.items() if n in "23"):
        return None
    ranges = {name: (shown[name] or _RANGES[number])[0] for name, number in numbers.items()}
    spans = ", ".join(f"{low} to {high}" for low, high in ranges.values())
    notes = [f"Motor units: -100 to 100 over ranges of {spans} degrees.", "The gripper is a share of its travel."]
    if guessed := [name for name in numbers if not shown[name]]:
        notes.append(f"These do not show their range, so the usual one is taken: {', '.join(guessed)}.")
    rules = {name: np.radians([(high - low) / 200, (high + low) / 2]) for name, (low, high) in ranges.items()}
    scale, offset = np.array([rules.get(name, (0.01, 0)) for name in names]).T
    return MotorUnits(scale, offset, notes)


def _fits(values: Array, low: int, high: int) -> bool:
    thousandths = (values + 100) / 200 * (high - low) * 1000
    return len(np.unique(np.rint(thousandths))) >= _FEWEST_VALUES and _is_whole(thousandths)


def _is_whole(values: Array) -> bool:
    return bool(np.abs(values - np.rint(values)).max() < _FLOAT32_ERROR)
