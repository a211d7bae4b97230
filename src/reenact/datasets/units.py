"""From a file's units and quaternion order to ours. Each function adds what it chose to `notes`."""

from collections.abc import Iterable

import numpy as np

from reenact.data import Array, ColumnUnit
from reenact.data.column_unit import DEGREES
from reenact.errors import InputError
from reenact.settings import DatasetSettings

MAX_ROOT_HEIGHT = 5.0
QUATERNION_NORMS = (0.7, 1.1)
"""The lengths that are normalised. Smoothing shortens a quaternion; any other length comes from wrong columns."""
PER_METRE = {"m": 1, "cm": 100, "mm": 1000}


def radians(angles: Array, settings: DatasetSettings, notes: list[str], usual: str = "rad") -> Array:
    return np.radians(angles) if _in_degrees(settings, notes, usual) else angles


def joint_units(
    names: Iterable[str], settings: DatasetSettings, notes: list[str], usual: str = "rad"
) -> dict[str, ColumnUnit]:
    """Return the units of columns that are not converted until the robot says which of them are hinges."""
    return dict.fromkeys(names, DEGREES) if _in_degrees(settings, notes, usual) else {}


def _in_degrees(settings: DatasetSettings, notes: list[str], usual: str) -> bool:
    if (settings.angle_unit or usual) == "rad":
        return False
    _add_note(notes, "Angles converted from degrees.")
    return True


def metres(positions: Array, settings: DatasetSettings, notes: list[str], usual: str = "m") -> Array:
    unit = settings.length_unit or usual
    if unit != "m":
        _add_note(notes, f"Positions converted from {unit}.")
    return positions / PER_METRE[unit]


def check_root_height(source: str, positions: Array, settings: DatasetSettings) -> None:
    """Catch positions that are not in metres, unless the user has said what they are in."""
    height = float(np.median(np.abs(positions[:, 2])))
    if height > MAX_ROOT_HEIGHT and settings.length_unit is None:
        unit, word = ("cm", "centimetres") if height < 200 else ("mm", "millimetres")
        raise InputError(
            f"{source}: the root is {height:.4g} m from the floor, so the positions look like {word}. "
            f"Pass --length-unit {unit}, or --length-unit m if they are right."
        )


def wxyz(quaternions: Array, order: str) -> Array:
    return quaternions[..., [order.index(part) for part in "wxyz"]]


def poses(positions: Array, quaternions: Array, usual: str, settings: DatasetSettings, notes: list[str]) -> Array:
    """Return poses (T, 7) in metres and wxyz, for a format whose quaternions are in the order `usual`."""
    if settings.quat_order:
        _add_note(notes, f"Quaternions read as {settings.quat_order}, as --quat-order says.")
    else:
        _add_note(notes, f"Quaternions read as {usual}, as this format has them (--quat-order to change).")
    return np.hstack([metres(positions, settings, notes), wxyz(quaternions, settings.quat_order or usual)])


def _add_note(notes: list[str], note: str) -> None:
    if note not in notes:
        notes.append(note)
