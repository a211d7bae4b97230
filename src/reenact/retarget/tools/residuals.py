"""How far the tools are from their targets, in words and for the report."""

from collections.abc import Sequence
from dataclasses import replace

from reenact.data import IkResult
from reenact.geometry.series import marked, runs

_SHOWN = 8


def summarised(ik: IkResult, solved: Sequence[str]) -> tuple[IkResult, list[str]]:
    """Return the result with the error statistics of the `solved` arms added to its details, and notes."""
    time, columns = ik.time, [ik.tools.index(side) for side in solved]
    position, rotation = ik.position_error_m[:, columns], ik.rotation_error_deg[:, columns]
    stretches = {side: runs(ik.unreachable[:, ik.tools.index(side)]) for side in solved}
    figures = {
        "position_error_mean_m": float(position.mean()),
        "position_error_max_m": float(position.max()),
        "rotation_error_mean_deg": float(rotation.mean()),
        "rotation_error_max_deg": float(rotation.max()),
        "unreachable": [
            {
                "arm": side,
                "frames": [first, last],
                "seconds": [float(time[first]), float(time[last])],
                "position_error_max_m": float(position[first : last + 1, column].max()),
                "rotation_error_max_deg": float(rotation[first : last + 1, column].max()),
            }
            for column, side in enumerate(solved)
            for first, last in stretches[side]
        ],
    }
    notes = [
        f"IK EE error: position mean {100 * position.mean():.2f} max {100 * position.max():.2f} cm, "
        f"rotation mean {rotation.mean():.1f} max {rotation.max():.1f}°"
    ]
    thresholds = f"{100 * ik.position_threshold_m:g} cm or {ik.rotation_threshold_deg:g}°"
    for side in solved:
        if spans := [(f"{time[first]:.2f}", f"{time[last]:.2f} s") for first, last in stretches[side]]:
            notes.append(f"unreachable: the {side} tool is over {thresholds} off at {describe_runs(spans)}")
    for what, contacts in (("self collisions", ik.self_collisions), ("table contacts", ik.table_contacts)):
        if contacts:
            when = runs(marked((span for contact in contacts for span in contact.frames), len(time)))
            notes.append(f"{what}: frames {describe_runs(when)}, such as of {' with '.join(contacts[0].links)}")
    return replace(ik, details=figures | ik.details), notes


def describe_runs(spans: Sequence[Sequence[object]]) -> str:
    more = f" and {len(spans) - _SHOWN} more in report.json" if len(spans) > _SHOWN else ""
    return ", ".join(f"{first}-{last}" for first, last in spans[:_SHOWN]) + more
