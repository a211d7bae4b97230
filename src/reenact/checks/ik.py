"""Findings of inverse kinematics: targets out of reach, and gaps in a hand-held controller's tracking."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from reenact.checks.series import over_stretches, past_limit, seconds_of
from reenact.data import Array, Finding, FindingKind, IkResult
from reenact.geometry.series import runs


def check_reach(ik: IkResult) -> Iterator[Finding]:
    for side, position, rotation in zip(ik.tools, ik.position_error_m.T, ik.rotation_error_deg.T, strict=True):
        text = "is up to {} from an unreachable target"
        yield from off_target(FindingKind.REACH, f"{side} tool", text, position, rotation, ik.time, ik)


def off_target(
    kind: str, tool: str, text: str, position: Array, rotation: Array, time: Array, ik: IkResult, lasting: float = 0.0
) -> Iterator[Finding]:
    """Yield one finding if a tool's error exceeds IK's thresholds.

    The value is the position error if that exceeds its threshold, and otherwise the rotation error.
    """
    found = [
        *past_limit(kind, tool, text, position, time, ik.position_threshold_m, "m", lasting),
        *past_limit(kind, tool, text, rotation, time, ik.rotation_threshold_deg, "deg", lasting),
    ]
    if found:
        either = np.zeros(len(time), bool)
        for start, end in (span for finding in found for span in finding.ranges):
            either |= (time >= start) & (time <= end)
        yield replace(found[0], ranges=seconds_of(runs(either), time))


def check_tracking_loss(ik: IkResult) -> Iterator[Finding]:
    time = ik.time
    for side, stretches in ik.bridged_frames.items():
        # --duration may have ended the episode before, or within, a stretch.
        kept = [(first, min(last, len(time) - 1)) for first, last in stretches if first < len(time)]
        if ranges := seconds_of(kept, time):
            subject = f"{side} controller"
            yield over_stretches(
                FindingKind.TRACKING_LOSS,
                subject,
                f"the {subject}'s path is interpolated across a tracking gap",
                ranges,
            )
