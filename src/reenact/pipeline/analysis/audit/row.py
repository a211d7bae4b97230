"""Auditing one episode on one robot."""

import contextlib
from dataclasses import dataclass

import numpy as np

from reenact.checks import check_recording
from reenact.checks.idle import idle_seconds
from reenact.data import CONTROL_HZ, Episode, Finding, FindingKind, Reference
from reenact.datasets.dataset import Dataset, HasTrainingRows
from reenact.datasets.roles import is_rate
from reenact.errors import InputError, MissingExtraError
from reenact.pipeline.analysis.audit.pictures import recorded_picture, simulated_picture
from reenact.pipeline.analysis.audit.worst import moment_of, plot_of
from reenact.pipeline.batch.replay import ReplayJob
from reenact.pipeline.replay.verdict import current_outcome
from reenact.plugins import has_hook
from reenact.settings import NO_EFFECT
from reenact.trace import Trace, inconclusive_suffix, read_report


class CannotStartError(InputError):
    """An episode could not start. Only the other episodes can show whether the cause affects the whole run."""


@dataclass(frozen=True)
class Reason:
    name: str
    """The name in the `reasons` column."""
    text: str
    ranges: tuple[tuple[float, float], ...] = ()
    minor: bool = False

    @classmethod
    def of(cls, finding: Finding, *, suffix: str = "") -> "Reason":
        name = "collisions" if finding.kind == FindingKind.COLLISION else finding.kind.replace("_", " ")
        return cls(name, finding.details + suffix, finding.ranges, finding.minor)

    def __str__(self) -> str:
        return f"{self.name}{' (minor)' * self.minor}: {self.text}"


_SHARED = ("Robot:", "Motor units:", "Warning:", "Tools:", "taken as", "not played", "The metadata", NO_EFFECT)


@dataclass(frozen=True, kw_only=True)
class Row:
    robot: str
    episode: int
    findings: tuple[Reason, ...]
    file: str = ""
    """The episode's file in a folder of motions, or else the dataset's name."""
    perturbation: str = ""
    refine: str = ""
    """The run's `--perturb` and `--refine`; empty if it had none."""
    task: str = ""
    seconds: float = 0.0
    part: str = ""
    """The seconds that were audited, in words; empty if that is the whole episode."""
    idle_start: float | None = None
    idle_end: float | None = None
    """The seconds for which nothing moves at each end."""
    measure: str = ""
    curve: tuple[float, ...] = ()
    worst: float | None = None
    worst_at: float = 0.0
    """These four are as in `Plot`."""
    thumbnail: bytes = b""
    recorded: bytes = b""
    """JPEGs of the worst moment: the simulated robot, and the dataset's first video."""
    folder: str = ""
    shared_notes: tuple[str, ...] = ()
    """The notes that apply to the whole dataset: the robot, its units, and flags with no effect."""

    @property
    def reasons(self) -> list[str]:
        return list(dict.fromkeys(finding.name for finding in self.findings if not finding.minor))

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
            of_data = (*(episode.data_findings or ()), *check_recording(episode))
            refused = (*map(Reason.of, of_data), Reason("refused", str(error)))
            return Row(robot=name, episode=index, task=episode.task, findings=refused)
        try:
            started = replayer.start(reference)
        except InputError as error:
            raise CannotStartError(str(error)) from error
        trace = Trace(folder := replayer.simulate(reference, seconds, *started))
        outcome = current_outcome(trace, replayer.models.robot(episode), self.job.settings.checks, reference)
        doubt = inconclusive_suffix(read_report(folder))
        findings = [Reason.of(each, suffix=doubt * each.is_failure) for each in outcome.findings]

        states, worst = list(trace.states()), next(iter(outcome.major_findings), None)
        plot = plot_of(reference, trace, states, worst)
        part = _part(episode)
        idle_start, idle_end = (None, None) if part else _idle(replayer.plan.dataset, index, reference)
        return Row(
            robot=name,
            episode=index,
            findings=tuple(findings),
            task=episode.task,
            seconds=states[-1].time,
            part=part,
            idle_start=idle_start,
            idle_end=idle_end,
            **vars(plot),
            thumbnail=simulated_picture(trace.header.scene, moment_of(reference, states, plot.worst_at, worst)),
            recorded=recorded_picture(reference.origin, plot.worst_at),
            folder=str(folder),
            shared_notes=tuple(n for n in trace.header.notes if any(words in n for words in _SHARED)),
        )


def _idle(dataset: Dataset, index: int, reference: Reference) -> tuple[float, float]:
    """Return the idle seconds at each end, from the recorded state and action if any, as --trim-idle does."""
    with contextlib.suppress(InputError):
        if has_hook(dataset, HasTrainingRows) and (rows := dataset.training_rows(index, every_feature=False)):
            columns = [each for part in (rows.state, rows.action) for name, each in part.items() if not is_rate(name)]
            if rows.state and columns:
                return idle_seconds(rows.time, np.column_stack(columns))
    poses = [each for each in (reference.joint_pos, reference.root_pose) if each is not None]
    return idle_seconds(np.arange(reference.frames) / CONTROL_HZ, np.hstack(poses))


def _part(episode: Episode) -> str:
    start, duration = episode.origin.start, episode.duration
    if duration is not None and episode.time[-1] >= duration:
        return f"{start:g} to {start + duration:g} s"
    return f"from {start:g} s" if start else ""
