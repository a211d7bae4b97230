"""What inverse kinematics met: targets out of reach, collisions, and gaps in a hand-held controller's tracking."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from reenact.checks.series import amount, over_stretches, past_limit, seconds_of
from reenact.data import Array, Finding, FindingKind, IkResult
from reenact.geometry.series import runs
from reenact.robots import Robot


def check_reach(ik: IkResult) -> Iterator[Finding]:
    for side, position, rotation in zip(ik.tools, ik.position_error_m.T, ik.rotation_error_deg.T, strict=True):
        text = "is up to {} from an unreachable target"
        yield from off_target(FindingKind.REACH, f"{side} tool", text, position, rotation, ik.time, ik)


def off_target(
    kind: str, tool: str, text: str, position: Array, rotation: Array, time: Array, ik: IkResult, lasting: float = 0.0
) -> Iterator[Finding]:
    """One finding for a tool, by IK's thresholds. Its value is the distance if that is past its own, else the angle."""
    found = [
        *past_limit(kind, tool, text, position, time, ik.position_threshold_m, "m", lasting),
        *past_limit(kind, tool, text, rotation, time, ik.rotation_threshold_deg, "deg", lasting),
    ]
    if found:
        either = np.zeros(len(time), bool)
        for start, end in (span for finding in found for span in finding.ranges):
            either |= (time >= start) & (time <= end)
        yield replace(found[0], ranges=seconds_of(runs(either), time))


def check_collisions(ik: IkResult, robot: Robot) -> Iterator[tuple[Finding, bool]]:
    """Each pair, and whether it is only an advisory."""
    # Whether an arm meets the table or the robot's own stand depends on where the table is, and the built-in
    # placement is only an example. Contacts between the arms do not depend on it.
    is_example = ik.table_profile == "sim"
    for contact in (*ik.self_collisions, *ik.table_contacts):
        links, depth = contact.links, contact.depth_max_m
        on_stand = any(robot.model.body(link).weldid[0] == 0 for link in links)
        what = "the table" if len(links) == 1 else "its stand" if on_stand else "itself"
        advisory = is_example and what != "itself"
        deep = "" if depth is None else f", {amount(depth, 'm')} deep"
        finding = Finding(
            kind=FindingKind.COLLISION,
            subject=" / ".join([*links, "table"][:2]),
            value=depth,
            unit="m",
            worst_time=float(ik.time[contact.deepest_frame or contact.frames[0][0]]),
            ranges=seconds_of(contact.frames, ik.time),
            text=f"the robot touches {what} ({', '.join(links)}{deep})" + advisory * " at the example placement",
        )
        yield finding, advisory


def check_tracking_loss(ik: IkResult) -> Iterator[Finding]:
    time = ik.time
    for side, stretches in ik.bridged_frames.items():
        # --duration may have ended the episode before, or within, a stretch.
        kept = [(first, min(last, len(time) - 1)) for first, last in stretches if first < len(time)]
        if ranges := seconds_of(kept, time):
            subject = f"{side} controller"
            yield over_stretches(FindingKind.TRACKING_LOSS, subject, f"the {subject}'s path is bridged", ranges)
