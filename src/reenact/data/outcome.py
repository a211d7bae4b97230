"""How an episode ended."""

from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

from reenact.data.finding import Finding, FindingKind


class FailureKind(StrEnum):
    FALL = "fall"
    OFF_REFERENCE = "off_reference"
    TASK = "task"
    BLOW_UP = "blow_up"
    GAVE_UP = "gave_up"
    STOPPED = "stopped"
    """A watchdog or the operator stopped a real robot."""
    CUT_SHORT = "cut_short"
    """The run was interrupted from outside, so the task was never judged."""


@dataclass(frozen=True)
class Failure:
    """Why an episode ended early, or without its task done."""

    kind: FailureKind
    text: str
    """The reason and the time, in words."""
    time: float
    subject: str = "episode"
    measured: tuple[float, float, str] | None = None
    """The value, its limit and their unit."""

    def finding(self) -> Finding:
        value, limit, unit = self.measured or (None, None, "")
        kind = FindingKind.FALL if self.kind is FailureKind.FALL else FindingKind.FAILURE
        when: dict[str, Any] = {"worst_time": self.time, "ranges": ((self.time, self.time),)}
        return Finding(kind=kind, subject=self.subject, value=value, unit=unit, limit=limit, text=self.text, **when)


@dataclass(frozen=True, kw_only=True)
class Outcome:
    episode: int
    ticks: int
    """How many states the episode has."""
    failure: str | None = None
    """The text of its `Failure`; None on success."""
    failure_kind: str | None = None
    """A `FailureKind`, stored as text. A trace of 0.1 has none."""
    complete: bool = True
    """False if the run was cut short from outside, so that the task was never judged."""
    findings: tuple[Finding, ...] = ()
    """The findings, the worst first."""
    checks: tuple[str, ...] = ()
    """The kinds of finding that were checked for. Empty for a run with no reference, or a trace of 0.1."""
    report: dict[str, Any] = field(default_factory=dict)
    """JSON sections that go into report.json as they are."""

    @classmethod
    def of(cls, episode: int, ticks: int, failure: Failure | None, report: dict[str, Any] | None = None) -> "Outcome":
        """Return the outcome of an episode before the checks have run."""
        report = report or {}
        if failure is None:
            return cls(episode=episode, ticks=ticks, report=report)
        complete = failure.kind is not FailureKind.CUT_SHORT
        told: dict[str, Any] = {"failure": failure.text, "failure_kind": failure.kind, "findings": (failure.finding(),)}
        return cls(episode=episode, ticks=ticks, complete=complete, report=report, **told)

    @classmethod
    def cut_short(cls, episode: int, ticks: int, seconds: float, cause: str) -> "Outcome":
        return cls.of(episode, ticks, Failure(FailureKind.CUT_SHORT, f"{cause} at {seconds:.2f} s", seconds))

    @property
    def success(self) -> bool:
        return self.failure is None

    @property
    def task_failed(self) -> bool:
        """Whether the episode was judged and failed, which is what `_failed` in a video's name means."""
        return self.complete and not self.success

    @property
    def verdict(self) -> str:
        """`failed`, `unchecked`, `review` or `faithful`."""
        if not self.success:
            return "failed"
        return "unchecked" if not self.checks else "review" if self.major_findings else "faithful"

    @property
    def major_findings(self) -> tuple[Finding, ...]:
        """The findings that make the run need review."""
        return tuple(finding for finding in self.findings if not finding.minor)

    @property
    def headline(self) -> str:
        """The verdict and its worst finding, as the terminal and the viewer show them."""
        if not self.complete:
            return str(self.failure)
        if not self.success:
            return f"failed: {self.failure}"
        if not self.checks:
            return "unchecked: finished, not checked against a demonstration"
        if not self.major_findings:
            minor = ", ".join(dict.fromkeys(finding.kind for finding in self.findings))
            return f"faithful (minor: {minor})" if minor else "faithful"
        worst = self.major_findings[0]
        others = dict.fromkeys(finding.kind for finding in self.major_findings if finding.kind != worst.kind)
        also = f" (also: {', '.join(others)})" if others else ""
        when = f" at {worst.worst_time:.2f} s" if worst.has_time else ""
        return f"review: {worst.kind}, {worst.text}{when}{also}"
