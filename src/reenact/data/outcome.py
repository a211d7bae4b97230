"""How an episode ended."""

from dataclasses import dataclass, field
from typing import Any

from reenact.data.finding import Finding


@dataclass(frozen=True, kw_only=True)
class Outcome:
    episode: int
    ticks: int
    """How many states the episode has."""
    failure: str | None = None
    """The reason and the time; None on success."""
    complete: bool = True
    """False if the run was cut short from outside, so that the task was never judged."""
    findings: tuple[Finding, ...] = ()
    """The worst first."""
    advisories: tuple[Finding, ...] = ()
    """Contacts with a table or stand whose place is only an example. They do not count towards the verdict."""
    checks: tuple[str, ...] = ()
    """The kinds of finding that were looked for. None were in a run with no reference, or in a trace of 0.1."""
    report: dict[str, Any] = field(default_factory=dict)
    """JSON sections that go into report.json as they are."""

    @property
    def success(self) -> bool:
        return self.failure is None

    @property
    def task_failed(self) -> bool:
        """Whether it was judged and failed, which is what `_failed` on a video means."""
        return self.complete and not self.success

    @property
    def verdict(self) -> str:
        return "failed" if not self.success else "review" if self.findings else "faithful"

    @property
    def headline(self) -> str:
        """The verdict and its worst finding, as the terminal and the viewer show them."""
        if not self.complete:
            return str(self.failure)
        if not self.success:
            return f"failed: {self.failure}"
        if not self.findings:
            return "faithful" if self.checks else "finished, not checked against a demonstration"
        worst = self.findings[0]
        others = dict.fromkeys(finding.kind for finding in self.findings if finding.kind != worst.kind)
        also = f" (also: {', '.join(others)})" if others else ""
        return f"review: {worst.kind}, {worst.text} at {worst.worst_time:.2f} s{also}"
