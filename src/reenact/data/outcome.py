"""How an episode ended."""

from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True, kw_only=True)
class Outcome:
    episode: int
    ticks: int
    """How many states the episode has."""
    failure: str | None = None
    """The reason and the time; None on success."""
    complete: bool = True
    """False if the run was cut short from outside, so that the task was never judged."""
    report: dict[str, Any] = field(default_factory=dict)
    """JSON sections that go into report.json as they are."""

    @property
    def success(self) -> bool:
        return self.failure is None

    @property
    def task_failed(self) -> bool:
        """Whether it was judged and failed, which is what `_failed` on a video means."""
        return self.complete and not self.success
