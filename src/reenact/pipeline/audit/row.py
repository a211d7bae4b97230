"""Auditing one episode on one robot."""

import contextlib
import io
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from reenact.data import Array, Reference, State
from reenact.errors import InputError
from reenact.pipeline.audit.findings import Finding, in_outcome, in_recording, in_reference
from reenact.pipeline.batch import Job
from reenact.render.variation import VariedCameras
from reenact.settings import RenderSettings
from reenact.trace import Trace
from reenact.trace.report import read_report

THUMBNAIL = (256, 144)
_PLOT_POINTS = 120


@dataclass(frozen=True, kw_only=True)
class Row:
    robot: str
    episode: int
    findings: tuple[Finding, ...]
    task: str = ""
    seconds: float = 0.0
    measure: str = ""
    """What `curve` shows, with its unit."""
    curve: tuple[float, ...] = ()
    """The largest value in each of equal spans of time."""
    worst_at: float = 0.0
    thumbnail: bytes = b""
    folder: str = ""

    @property
    def reasons(self) -> list[str]:
        return list(dict.fromkeys(finding.kind for finding in self.findings if not finding.advisory))

    @property
    def verdict(self) -> str:
        return "review" if self.reasons else "pass"


@dataclass(frozen=True)
class Auditor:
    job: Job
    max_speed: float | None

    def __call__(self, index: int) -> Row:
        replayer = self.job.replayer()
        name = Path(self.job.settings.robot).stem
        try:
            episode = replayer.plan.load(index)
        except InputError as error:
            return Row(robot=name, episode=index, findings=(Finding("data", str(error)),))
        findings, robot = [*in_recording(episode)], replayer.cast.robot(episode.meta)
        try:
            reference, seconds = replayer.prepare(episode)
        except InputError as error:
            return Row(
                robot=name, episode=index, task=episode.task, findings=(*findings, Finding("refused", str(error)))
            )
        folder = replayer.perform(reference, seconds)
        findings += in_reference(reference, robot, episode.time, self.max_speed or (20 if robot.floating else 6))
        findings += in_outcome(report := read_report(folder))

        trace = Trace(folder)
        measure, curve, states = _measure(reference, trace)
        worst = states[-1] if report["failure"] else states[_worst_place(curve, states, findings)]
        return Row(
            robot=name,
            episode=index,
            findings=tuple(findings),
            task=episode.task,
            seconds=states[-1].time,
            measure=measure,
            curve=tuple(float(part.max()) for part in np.array_split(curve, min(_PLOT_POINTS, len(curve)))),
            worst_at=worst.time,
            thumbnail=_thumbnail(trace, worst),
            folder=str(folder),
        )


def _measure(reference: Reference, trace: Trace) -> tuple[str, Array, list[State]]:
    states = list(trace.states())
    frames = [state.frame for state in states]
    if "ik/position_error_m" in reference.tracks:
        error = reference.tracks["ik/position_error_m"].max(axis=1)
        return (
            "IK error, cm",
            100 * np.interp([state.time for state in states], reference.tracks["ik/time"], error),
            states,
        )
    controller = trace.header.controller
    if controller.name == "kinematic":
        return "joint speed, rad/s", np.abs(reference.joint_vel[frames]).max(axis=1), states
    joints = np.isin(reference.joint_names, controller.tracked or reference.joint_names)
    error = np.array([state.joint_pos for state in states]) - reference.joint_pos[frames]
    return "joint error, rad", np.abs(error[:, joints]).mean(axis=1), states


def _worst_place(curve: Array, states: list[State], findings: list[Finding]) -> int:
    """Where the curve is highest, among the moments that the episode was flagged for if there are any."""
    time, flagged = np.array([state.time for state in states[: len(curve)]]), np.zeros(len(curve), bool)
    for start, end in (span for finding in findings if not finding.advisory for span in finding.spans):
        flagged |= (time >= start) & (time <= end)
    return int(np.where(flagged | ~flagged.any(), curve, -np.inf).argmax())


def _thumbnail(trace: Trace, worst: State) -> bytes:
    from PIL import Image

    scene, picture = trace.header.scene, io.BytesIO()
    settings = RenderSettings(size="{}x{}".format(*THUMBNAIL), camera="".join(scene.cameras[:1]))
    with contextlib.closing(VariedCameras(scene, (), settings, None)) as cameras:
        Image.fromarray(cameras.draw(worst)[cameras.names[0]]).save(picture, "JPEG", quality=75)
    return picture.getvalue()
