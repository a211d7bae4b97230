"""How far the tools are from their targets."""

from collections.abc import Sequence
from typing import Any

from reenact.data import Array
from reenact.geometry.series import runs
from reenact.settings import RetargetSettings

_SHOWN = 8


def summarise(
    time: Array, sides: Sequence[str], position: Array, rotation: Array, settings: RetargetSettings
) -> tuple[dict[str, Any], list[str]]:
    """A report and notes, from errors (T, 2)."""
    beyond = (position > settings.max_ik_position_error_m) | (rotation > settings.max_ik_rotation_error_deg)
    unreachable = [
        {
            "arm": side,
            "frames": [first, last],
            "seconds": [float(time[first]), float(time[last])],
            "position_error_max_m": float(position[first : last + 1, column].max()),
            "rotation_error_max_deg": float(rotation[first : last + 1, column].max()),
        }
        for column, side in enumerate(sides)
        for first, last in runs(beyond[:, column])
    ]
    report = {
        "position_error_mean_m": float(position.mean()),
        "position_error_max_m": float(position.max()),
        "rotation_error_mean_deg": float(rotation.mean()),
        "rotation_error_max_deg": float(rotation.max()),
        "position_threshold_m": settings.max_ik_position_error_m,
        "rotation_threshold_deg": settings.max_ik_rotation_error_deg,
        "unreachable": unreachable,
    }
    notes = [
        f"IK EE error: position mean {100 * position.mean():.2f} max {100 * position.max():.2f} cm, "
        f"rotation mean {rotation.mean():.1f} max {rotation.max():.1f}°"
    ]
    thresholds = f"{100 * settings.max_ik_position_error_m:g} cm or {settings.max_ik_rotation_error_deg:g}°"
    for column, side in enumerate(sides):
        if spans := [(f"{time[first]:.2f}", f"{time[last]:.2f} s") for first, last in runs(beyond[:, column])]:
            notes.append(f"unreachable: the {side} tool is over {thresholds} off at {describe_runs(spans)}")
    return report, notes


def describe_runs(spans: Sequence[Sequence[object]]) -> str:
    more = f" and {len(spans) - _SHOWN} more in report.json" if len(spans) > _SHOWN else ""
    return ", ".join(f"{first}-{last}" for first, last in spans[:_SHOWN]) + more
