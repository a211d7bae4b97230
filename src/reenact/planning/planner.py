"""Planning an episode's commands over a receding horizon, and backtracking from failures."""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

from reenact.data import Command
from reenact.progress import progress_bar

_FURTHEST_BACK_FRAMES, _LEAST_BACK_FRAMES = 150, 10


@dataclass(frozen=True)
class Horizon:
    frames: int
    keep: int
    """How many frames are looked ahead, and how many of them are kept before the next plan."""
    retries: int
    """How many times the planner backtracks from the same failure."""


class Stage(Protocol):
    """A state of the plan, with everything that a search needs to continue from it."""

    @property
    def frame(self) -> int: ...


@dataclass(frozen=True)
class Advance[S: Stage]:
    """The result of searching one horizon."""

    commands: list[Command]
    then: S | None
    """The stage after those commands; None if the episode ended before it."""
    reached: int
    """The last frame that the rollout reached."""
    is_whole: bool
    is_in_danger: bool
    """Whether the robot was falling, or far from the demonstration, at the horizon's end."""


class Search[S: Stage](Protocol):
    horizon: Horizon
    first: S
    last_frame: int

    def advance(self, stage: S, retries: int, *, is_wary: bool) -> Advance[S]:
        """Search the horizon from `stage`, which has failed `retries` times. If `is_wary`, danger counts as failure."""


class Planner[S: Stage]:
    def __init__(self, search: Search[S]) -> None:
        self._search, self._horizon = search, search.horizon
        self._stages = deque([search.first], maxlen=_FURTHEST_BACK_FRAMES // search.horizon.keep + 2)
        self._retries, self._failure_frame, self._is_wary = 0, -1, True
        self.commands: list[Command] = []
        self.is_finished = False

    def plan(self, pauses: Callable[[], bool] = lambda: False) -> list[Command]:
        """Return the commands up to the episode's end, or up to an unavoidable failure.

        Planning stops early if `pauses` returns True after an advance, and continues when this is called again.
        """
        commands = self.commands
        with progress_bar("planning", self._search.last_frame) as bar:
            while (stage := self._stages[-1]).frame < self._search.last_frame:
                retries = self._retries if stage.frame <= self._failure_frame and self._is_wary else 0
                found = self._search.advance(stage, retries, is_wary=self._is_wary)
                if self._is_wary and not found.is_whole:
                    self._go_back(found.reached)
                    continue
                commands[stage.frame :] = found.commands
                if not found.then:
                    break
                self._stages.append(found.then)
                if found.is_whole and not found.is_in_danger:
                    self._is_wary |= found.reached > self._failure_frame + self._horizon.frames
                bar.update(max(0, found.then.frame - bar.n))
                if pauses():
                    return commands
        self.is_finished = True
        return commands

    def _go_back(self, failure_frame: int) -> None:
        """Backtrack, further with each retry. After the last retry, accept the best plan even if it may fail."""
        horizon = self._horizon
        if failure_frame > self._failure_frame:
            self._retries, self._failure_frame = 0, failure_frame + horizon.frames
        if self._retries == horizon.retries:
            self._is_wary = False
            return
        self._retries += 1
        earliest = failure_frame - horizon.frames - self._retries * max(horizon.keep, _LEAST_BACK_FRAMES)
        while len(self._stages) > 1 and self._stages[-2].frame >= earliest:
            self._stages.pop()
