"""The reasons for which an episode needs review."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from reenact.data import CONTROL_HZ, Array, Episode, Reference
from reenact.geometry.series import runs
from reenact.robots import Robot

GAP_STEPS = 2.5
FROZEN_SECONDS = 0.5
LIMIT_SLACK_RAD = 0.02
_SHOWN_SPANS = 6


@dataclass(frozen=True)
class Finding:
    kind: str
    text: str
    spans: tuple[tuple[float, float], ...] = ()
    """In seconds."""
    advisory: bool = False
    """It is shown, and the episode can still pass."""

    def __str__(self) -> str:
        shown = ", ".join(f"{start:.2f}-{end:.2f} s" for start, end in self.spans[:_SHOWN_SPANS])
        more = f" and {len(self.spans) - _SHOWN_SPANS} more" if len(self.spans) > _SHOWN_SPANS else ""
        return f"{'note, ' * self.advisory}{self.kind}: {self.text}" + (f" at {shown}{more}" if shown else "")


def in_recording(episode: Episode) -> Iterator[Finding]:
    """Faults of the data, on any robot."""
    time, steps = episode.time, np.diff(episode.time)
    if (gaps := steps > GAP_STEPS * np.median(steps)).any():
        spans = _spans(runs(gaps), time, after=1)
        yield Finding("timestamp gaps", f"up to {steps.max():.2f} s between frames", spans)

    series = [episode.joint_pos, episode.root_pose, *episode.tracks.values()]
    values = np.hstack([each.reshape(len(time), -1) for each in series if each is not None])
    change = np.abs(np.diff(values, axis=0)).max(axis=1)
    # A rest that the motion eases into is no fault. A sensor that stalls stops dead, and jumps when it is back.
    brisk = np.median(change[change > 0]) if change.any() else 0.0
    stalls = [(first, last) for first, last in runs(change == 0) if change[last + 1 : last + 2].sum() > brisk]
    frozen = [(first, last) for first, last in stalls if time[last + 1] - time[first] >= FROZEN_SECONDS]
    if frozen or not change.any():
        yield Finding("frozen frames", "no value changes", _spans(frozen or [(0, len(change) - 1)], time, after=1))
    if doubled := [stall for stall in stalls if stall not in frozen and stall[0]]:
        count = sum(last - first + 1 for first, last in doubled)
        if count > max(2, 0.02 * len(time)):
            yield Finding("duplicated frames", f"{count} repeat the one before", _spans(doubled, time, after=1))


def in_reference(reference: Reference, robot: Robot, source_time: Array, max_speed: float) -> Iterator[Finding]:
    """What this robot cannot do of it."""
    time = np.arange(reference.frames) / CONTROL_HZ
    beyond = np.maximum(robot.limits[:, 0] - reference.joint_pos, reference.joint_pos - robot.limits[:, 1])
    yield from _worst_joint("limits", "is {:.2f} rad past its limit", beyond, LIMIT_SLACK_RAD, robot, time)
    yield from _worst_joint("speed", "moves at {:.1f} rad/s", np.abs(reference.joint_vel), max_speed, robot, time)
    if ik := reference.report.get("ik"):
        yield from _in_ik(ik, robot, source_time)


def in_outcome(report: dict[str, Any]) -> Iterator[Finding]:
    if failure := report["failure"]:
        doubt = (
            f" (inconclusive: {report['controller']} stood in for {report['stand_in_for']})" * report["inconclusive"]
        )
        yield Finding("fall" if failure.startswith("fell") else "failure", failure + doubt)


def _in_ik(ik: dict[str, Any], robot: Robot, time: Array) -> Iterator[Finding]:
    if ik["unreachable"]:
        worst = f"up to {100 * ik['position_error_max_m']:.1f} cm and {ik['rotation_error_max_deg']:.0f}° off"
        yield Finding("reach", f"unreachable, {worst},", _merged((each["frames"] for each in ik["unreachable"]), time))
    # Whether an arm meets the table or the robot's own stand depends on where the table is, and the built-in
    # placement is only an example. That the arms meet each other does not.
    is_example = (ik.get("deployment") or {}).get("profile") == "sim"
    groups = defaultdict(list)
    for contact in (*ik["self_collisions"], *ik["table_contacts"]):
        links = contact["links"]
        on_stand = any(robot.model.body(link).weldid[0] == 0 for link in links)
        groups["the table" if len(links) == 1 else "its stand" if on_stand else "itself"].append(contact)
    for what, contacts in groups.items():
        advisory = is_example and what != "itself"
        text = f"the robot touches {what} ({', '.join(contacts[0]['links'])})" + advisory * " at the example placement"
        yield Finding(
            "collisions", text, _merged((span for each in contacts for span in each["frames"]), time), advisory
        )
    if lost := [span for spans in ik.get("bridged_frames", {}).values() for span in spans]:
        yield Finding("tracking loss", "bridged", _merged(lost, time))


def _worst_joint(kind: str, text: str, values: Array, limit: float, robot: Robot, time: Array) -> Iterator[Finding]:
    if (over := (values > limit).any(axis=1)).any():
        joint = robot.joint_names[values.max(axis=0).argmax()]
        yield Finding(kind, f"{joint} {text.format(values.max())}", _spans(runs(over), time))


def _merged(spans: Iterable[Sequence[int]], time: Array) -> tuple[tuple[float, float], ...]:
    marked: NDArray[np.bool_] = np.zeros(len(time), dtype=bool)
    for first, last in spans:
        marked[first : last + 1] = True
    return _spans(runs(marked), time)


def _spans(frames: Iterable[Sequence[int]], time: Array, after: int = 0) -> tuple[tuple[float, float], ...]:
    return tuple((float(time[first]), float(time[last + after])) for first, last in frames)
