"""Which of a run's episodes go into training data, and what the user is told of the others."""

import itertools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from reenact.data import Array, FindingKind, Outcome, Reference
from reenact.errors import InputError, UnknownNameError
from reenact.pipeline.export.judging import judged
from reenact.pipeline.export.rows import UnwritableError, without_idle
from reenact.progress import progress_bar, say
from reenact.settings import SelectionSettings, format_episodes
from reenact.trace import Trace

UNCHECKED = "unchecked"
_MAY_BE_UNWRITABLE = {FindingKind.NON_FINITE, FindingKind.VIDEO, FindingKind.FAILURE}


@dataclass
class Candidate:
    trace: Trace
    is_named: bool = True
    """Whether the user named this episode, or it is the run's only one."""

    @property
    def number(self) -> int:
        return self.trace.header.episode

    @cached_property
    def reference(self) -> Reference | None:
        return self.trace.reference()

    @cached_property
    def outcome(self) -> Outcome:
        return judged(self.trace)

    @property
    def objections(self) -> set[str]:
        """The kinds of finding that --accept must list to export this episode. A faithful episode has none."""
        outcome = self.outcome
        kinds = {str(finding.kind) for finding in outcome.major_findings}
        if not outcome.success and not any(finding.is_failure for finding in outcome.findings):
            kinds.add(FindingKind.FAILURE.value)
        return kinds if outcome.checks else kinds | {UNCHECKED}

    def warn(self) -> None:
        say(f"Warning: episode {self.number} is written although it is not faithful ({self.outcome.headline}).")


@dataclass(frozen=True)
class LeftOut:
    episode: int
    verdict: str
    reason: str
    accept: str | None = None
    """The value of --accept that would export the episode, if there is one."""


class Selection:
    def __init__(self, traces: Sequence[Trace], settings: SelectionSettings, *, are_named: bool) -> None:
        self.traces, self.settings, self._is_named = traces, settings, are_named or len(traces) == 1
        self.left_out: list[LeftOut] = []
        self._trimmed: dict[int, tuple[int, int]] = {}
        kinds = [*map(str, FindingKind), UNCHECKED]
        for kind in sorted(settings.accepted - set(kinds)):
            raise UnknownNameError("kind of finding to accept", kind, kinds)

    def take[T](self, prepare: Callable[[Candidate], T]) -> Iterator[tuple[Candidate, T]]:
        """Return an iterator of the episodes to write, each with the result of `prepare`. Raise at once if empty.

        `prepare` raises `UnwritableError` for an episode that must be left out.
        """
        taken = self._taken(prepare)
        if (first := next(taken, None)) is None:
            raise InputError("\n  ".join(["No episode is left to export.", *self._explanations()]))
        return itertools.chain([first], taken)

    def trimmed(self, candidate: Candidate, time: Array, series: Callable[[], Sequence[Any]]) -> slice:
        """Return the rows to write: all, or with --trim-idle those between the idle ends of the `series`."""
        if not self.settings.trim_idle:
            return slice(0, len(time))
        kept = without_idle(time, series())
        self._trimmed[candidate.number] = len(time) - (kept.stop - kept.start), len(time)
        return kept

    def report(self) -> None:
        if written := self._trimmed.keys() - {each.episode for each in self.left_out}:
            cut, rows = map(sum, zip(*(self._trimmed[number] for number in written), strict=True))
            say(f"Cut {cut} idle rows of {rows} ({cut / rows:.0%}).")
        if self.left_out:
            count = len(self.traces)
            say("\n  ".join([f"Exported {count - len(self.left_out)} of {count} episodes.", *self._explanations()]))

    def _taken[T](self, prepare: Callable[[Candidate], T]) -> Iterator[tuple[Candidate, T]]:
        for trace in progress_bar("export", len(self.traces), "episode", iterable=self.traces):
            candidate = Candidate(trace, self._is_named)
            outcome, objections = candidate.outcome, candidate.objections
            about, unaccepted = (candidate.number, outcome.verdict), objections - self.settings.accepted
            if self.settings.successes and not outcome.success:
                self.left_out.append(LeftOut(*about, f"{outcome.headline}. --successes leaves it out."))
                continue
            try:
                if unaccepted and not candidate.is_named:
                    if objections & _MAY_BE_UNWRITABLE:
                        prepare(candidate)  # Avoid suggesting an --accept that would not help.
                    self.left_out.append(LeftOut(*about, outcome.headline, ",".join(sorted(objections))))
                    continue
                prepared = prepare(candidate)
            except UnwritableError as error:
                if candidate.is_named and len(self.traces) > 1:
                    problem = f"Episode {candidate.number} cannot be exported: {error}"
                    raise InputError(f"{problem} Or leave it out of --episode.") from error
                self.left_out.append(LeftOut(*about, str(error)))
                continue
            if unaccepted:
                candidate.warn()
            yield candidate, prepared

    def _explanations(self) -> Iterator[str]:
        """Yield one line per group of episodes that the same --accept would export, and one per other reason."""
        groups: dict[str, list[LeftOut]] = {}
        for each in self.left_out:
            groups.setdefault(each.accept or each.reason, []).append(each)
        for group in groups.values():
            first, numbers = group[0], format_episodes([each.episode for each in group])
            which, them = (f"episodes {numbers}", "them") if len(group) > 1 else (f"episode {numbers}", "it")
            if not first.accept:
                yield f"Left out {which}: {first.reason}"
            else:
                why = first.verdict if len(group) > 1 else first.reason
                yield f"Left out {which} ({why}). To export {them}, add --accept {first.accept}"
        if len(options := {each.accept for each in self.left_out if each.accept}) > 1:
            kinds = self.settings.accepted.union(*(option.split(",") for option in options))
            yield f"To export all that can be, add --accept {','.join(sorted(kinds))}"
