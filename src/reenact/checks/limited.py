"""Explaining why the planner left a reference: which joints reached their torque, range or speed limits."""

from collections.abc import Iterator, Sequence

import numpy as np

from reenact.checks.run import Run
from reenact.checks.series import merged_ranges
from reenact.data import Finding, FindingKind, Where
from reenact.scenes.servo_law import effort_limits

_DEVIATIONS = (FindingKind.FALL, FindingKind.FAILURE, FindingKind.DRIFT, FindingKind.POSE)
_IMPOSSIBLE = (FindingKind.AIRBORNE, FindingKind.TERRAIN, FindingKind.UNSUPPORTED)
BEFORE_SECONDS, AFTER_SECONDS = 0.6, 0.2
"""The window around the start of a deviation that is searched for its cause."""
LASTING_SECONDS = 0.06
EFFORT_SHARE, SPEED_SHARE, NEAR_STOP_RAD = 0.85, 0.9, 0.02
"""The planner's cost penalises a joint beyond these fractions of its limits, and this near a stop."""
_MOST_NAMED, _SAME_CAUSE_SECONDS = 3, 1.0


def check_limited(run: Run, findings: Sequence[Finding]) -> Iterator[Finding]:
    """Yield one finding for each interval in which, by the other `findings`, the robot fell or deviated."""
    assert run.effort is not None
    robot, rate, time = run.robot, run.header.rates.control_hz, run.time
    positions, wanted = run.joint_pos, run.reference.joint_pos[: len(time)]
    efforts = effort_limits(run.model)
    lower, upper = (robot.limits + np.array([NEAR_STOP_RAD, -NEAR_STOP_RAD])).T
    is_out_of = {
        "torque": np.abs(run.effort) >= EFFORT_SHARE * efforts,
        # A joint may rest at its stop, as a straight knee does, if the reference is there too.
        "range": ((positions < lower) | (positions > upper)) & (np.abs(positions - wanted) > 2 * NEAR_STOP_RAD),
        "speed": np.abs(run.joint_vel) >= SPEED_SHARE * robot.speed_limits,
    }
    # A task that was not done is a failure with no value, and says nothing of the motors.
    spans = [span for each in findings if each.kind in _DEVIATIONS and each.value is not None for span in each.ranges]
    for start, end in merged_ranges(spans, gap=_SAME_CAUSE_SECONDS):
        window = (start - BEFORE_SECONDS <= time) & (time <= start + AFTER_SECONDS)
        seconds = {what: at[window].sum(axis=0) / rate for what, at in is_out_of.items()}
        named = {
            what: [
                name
                for own, name in sorted(zip(-each, robot.joint_names, strict=True))
                if -own >= LASTING_SECONDS and name not in robot.fingers
            ]
            for what, each in seconds.items()
        }
        joints = list(dict.fromkeys(name for names in named.values() for name in names))
        causes = [f"{what} runs out in {_listed(names)}" for what, names in named.items() if names]
        cause = "; ".join(causes) or "no joint is at a limit, so it lacks balance, grip or support"
        # A robot that is asked for the impossible strains its motors too, but they are not the cause.
        if fault := next((each for each in findings if _prevents_following(run, each, start)), None):
            cause, joints = f"the reference is at fault, as {fault.text.removesuffix(' in the reference')}", []
        yield Finding(
            kind=FindingKind.LIMITED,
            subject=joints[0] if joints else robot.base,
            value=max(float(each[robot.index(joints[:1])[0]]) for each in seconds.values()) if joints else None,
            unit="s",
            worst_time=start,
            ranges=((start, end),),
            text=f"{robot.name} cannot follow: {cause}",
            related=tuple(joints[1:]),
        )


def _prevents_following(run: Run, finding: Finding, start: float) -> bool:
    """Return whether `finding` is a fault of the reference near the time `start` that no motor could overcome."""
    is_near = any(first - AFTER_SECONDS <= start <= last + BEFORE_SECONDS for first, last in finding.ranges)
    links = {run.robot.model.body(body).name for body in range(1, run.robot.model.nbody)}
    meets_scene = finding.kind == FindingKind.COLLISION and not links.issuperset(finding.subject.split(" / "))
    return (
        finding.where == Where.REFERENCE
        and not finding.minor
        and is_near
        and (finding.kind in _IMPOSSIBLE or meets_scene)
    )


def _listed(names: list[str]) -> str:
    more = f" and {len(names) - _MOST_NAMED} more" if len(names) > _MOST_NAMED else ""
    return ", ".join(names[:_MOST_NAMED]) + more
