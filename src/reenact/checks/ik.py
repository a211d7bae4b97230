"""What inverse kinematics met: targets out of reach, collisions, and gaps in a hand-held controller's tracking."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from reenact.checks.run import Run
from reenact.checks.series import amount, past_limit, seconds_of
from reenact.data import Array, Finding, FindingKind, Reference
from reenact.geometry.series import runs
from reenact.kinematics.arms import SIDES


def check_reach(reference: Reference) -> Iterator[Finding]:
    tracks = reference.tracks
    for column, side in enumerate(SIDES):
        errors = tracks["ik/position_error_m"][:, column], tracks["ik/rotation_error_deg"][:, column]
        text = "is up to {} from an unreachable target"
        yield from off_target(FindingKind.REACH, f"{side} tool", text, *errors, tracks["ik/time"], reference)


def off_target(
    kind: str,
    tool: str,
    text: str,
    position: Array,
    rotation: Array,
    time: Array,
    reference: Reference,
    lasting: float = 0.0,
) -> Iterator[Finding]:
    """One finding for a tool, by IK's thresholds. Its value is the distance if that is past its own, else the angle."""
    ik = reference.report["ik"]
    found = [
        *past_limit(kind, tool, text, position, time, ik["position_threshold_m"], "m", lasting),
        *past_limit(kind, tool, text, rotation, time, ik["rotation_threshold_deg"], "deg", lasting),
    ]
    if found:
        either = np.zeros(len(time), bool)
        for start, end in (span for finding in found for span in finding.ranges):
            either |= (time >= start) & (time <= end)
        yield replace(found[0], ranges=seconds_of(runs(either), time))


def check_collisions(run: Run) -> Iterator[tuple[Finding, bool]]:
    """Each pair, and whether it is only an advisory."""
    ik, time = run.reference.report["ik"], run.reference.tracks["ik/time"]
    # Whether an arm meets the table or the robot's own stand depends on where the table is, and the built-in
    # placement is only an example. That the arms meet each other does not.
    is_example = (ik.get("deployment") or {}).get("profile") == "sim"
    for contact in (*ik["self_collisions"], *ik["table_contacts"]):
        links, depth = contact["links"], contact.get("depth_max_m")  # Traces of 0.1 have no depth.
        on_stand = any(run.robot.model.body(link).weldid[0] == 0 for link in links)
        what = "the table" if len(links) == 1 else "its stand" if on_stand else "itself"
        advisory = is_example and what != "itself"
        deep = "" if depth is None else f", {amount(depth, 'm')} deep"
        finding = Finding(
            kind=FindingKind.COLLISION,
            subject=" / ".join([*links, "table"][:2]),
            value=depth,
            unit="m",
            worst_time=float(time[contact.get("deepest_frame", contact["frames"][0][0])]),
            ranges=seconds_of(contact["frames"], time),
            text=f"the robot touches {what} ({', '.join(links)}{deep})" + advisory * " at the example placement",
        )
        yield finding, advisory


def check_tracking_loss(reference: Reference) -> Iterator[Finding]:
    time = reference.tracks["ik/time"]
    for side, stretches in reference.report["ik"].get("bridged_frames", {}).items():
        # --duration may have ended the episode before, or within, a stretch.
        kept = [(first, min(last, len(time) - 1)) for first, last in stretches if first < len(time)]
        if ranges := seconds_of(kept, time):
            start, end = max(ranges, key=lambda span: span[1] - span[0])
            yield Finding(
                kind=FindingKind.TRACKING_LOSS,
                subject=f"{side} controller",
                value=end - start,
                unit="s",
                worst_time=start,
                ranges=ranges,
                text=f"the {side} controller's path is bridged",
            )
