"""Auditing one episode on one robot."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from reenact.checks import check_recording
from reenact.checks.tracking import mean_joint_error
from reenact.data import Array, Finding, FindingKind, Reference, State
from reenact.errors import InputError, MissingExtraError
from reenact.pipeline.analysis.audit.pictures import recorded_picture, simulated_picture
from reenact.pipeline.batch.replay import ReplayJob
from reenact.pipeline.replay.verdict import current_outcome
from reenact.settings import NO_EFFECT
from reenact.trace import Trace, inconclusive_suffix, read_report


class CannotStartError(InputError):
    """The cause may be the episode's own or the whole run's, which only the other episodes can tell."""


@dataclass(frozen=True)
class Reason:
    name: str
    """As the `reasons` column has it."""
    text: str
    ranges: tuple[tuple[float, float], ...] = ()

    @classmethod
    def of(cls, finding: Finding, *, suffix: str = "") -> "Reason":
        name = "collisions" if finding.kind == FindingKind.COLLISION else finding.kind.replace("_", " ")
        return cls(name, finding.details + suffix, finding.ranges)

    def __str__(self) -> str:
        return f"{self.name}: {self.text}"


_PLOT_POINTS = 120
_SHARED = ("Robot:", "Motor units:", "Warning:", "Tools:", "taken as", "not played", NO_EFFECT)


@dataclass(frozen=True, kw_only=True)
class Row:
    robot: str
    episode: int
    findings: tuple[Reason, ...]
    file: str = ""
    """The episode's own in a folder of motions, or else the dataset's name."""
    perturbation: str = ""
    refine: str = ""
    """The run's `--perturb` and `--refine`; empty if it had none."""
    task: str = ""
    seconds: float = 0.0
    measure: str = ""
    """What `curve` shows, with its unit."""
    curve: tuple[float, ...] = ()
    """The largest value in each of equal spans of time."""
    worst_at: float = 0.0
    thumbnail: bytes = b""
    recorded: bytes = b""
    """JPEGs of the worst moment: the simulated robot, and the dataset's first video."""
    folder: str = ""
    shared_notes: tuple[str, ...] = ()
    """Those that hold for the whole dataset: the robot, its units, and flags with no effect."""

    @property
    def reasons(self) -> list[str]:
        return list(dict.fromkeys(finding.name for finding in self.findings))

    @property
    def verdict(self) -> str:
        return "review" if self.reasons else "pass"


@dataclass(frozen=True)
class Auditor:
    job: ReplayJob
    robot: str

    def __call__(self, index: int) -> Row:
        replayer, name = self.job.replayer(), self.robot
        try:
            episode = replayer.plan.load(index)
        except MissingExtraError:
            raise
        except InputError as error:
            return Row(robot=name, episode=index, findings=(Reason("data", str(error)),))
        try:
            reference, seconds = replayer.retarget(episode)
        except MissingExtraError:
            raise
        except InputError as error:
            refused = (*map(Reason.of, check_recording(episode)), Reason("refused", str(error)))
            return Row(robot=name, episode=index, task=episode.task, findings=refused)
        try:
            started = replayer.start(reference)
        except InputError as error:
            raise CannotStartError(str(error)) from error
        trace = Trace(folder := replayer.simulate(reference, seconds, *started))
        outcome = current_outcome(trace, replayer.models.robot(episode), self.job.settings.checks, reference)
        doubt = inconclusive_suffix(read_report(folder))
        findings = [Reason.of(each, suffix=doubt * each.is_failure) for each in outcome.findings]

        measure, curve, states = _measure(reference, trace)
        worst = states[-1] if outcome.failure else states[_worst_place(curve, states, outcome.findings)]
        return Row(
            robot=name,
            episode=index,
            findings=tuple(findings),
            task=episode.task,
            seconds=states[-1].time,
            measure=measure,
            curve=tuple(float(part.max()) for part in np.array_split(curve, min(_PLOT_POINTS, len(curve)))),
            worst_at=worst.time,
            thumbnail=simulated_picture(trace.header.scene, worst),
            recorded=recorded_picture(reference.origin, worst.time),
            folder=str(folder),
            shared_notes=tuple(n for n in trace.header.notes if any(words in n for words in _SHARED)),
        )


def _measure(reference: Reference, trace: Trace) -> tuple[str, Array, list[State]]:
    states = list(trace.states())
    frames = [state.frame for state in states]
    if ik := reference.ik:
        error = np.interp([state.time for state in states], ik.time, ik.position_error_m.max(axis=1))
        return "IK error, cm", 100 * error, states
    controller = trace.header.controller
    off = None if controller.name == "kinematic" else mean_joint_error(reference, controller.tracked, states)
    if off is None:
        return "joint speed, rad/s", np.abs(reference.joint_vel[frames]).max(axis=1), states
    return "joint error, rad", off, states


def _worst_place(curve: Array, states: list[State], findings: Iterable[Finding]) -> int:
    """Where the curve is highest, among the moments that the episode was flagged for if there are any."""
    time, flagged = np.array([state.time for state in states]), np.zeros(len(curve), bool)
    for start, end in (span for finding in findings for span in finding.ranges):
        flagged |= (time >= start) & (time <= end)
    return int(np.where(flagged | ~flagged.any(), curve, -np.inf).argmax())
