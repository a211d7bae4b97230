"""What a search varies. An action is D numbers for one frame, and a zero action leaves the controller unchanged."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from reenact.data import Array, Command
from reenact.sim import Batch


class Scale(NamedTuple):
    """The sampling and correction scales of one part of an action, in that part's unit."""

    spread: float
    """The standard deviation with which it is sampled."""
    limit: float
    gain: float = 0.0
    """The correction per unit of tracking error."""
    leak: float = 0.0
    """The fraction of the current action that each correction removes."""


@dataclass(frozen=True)
class Columns:
    """The D columns of an action, each of which belongs to a part."""

    scales: Sequence[Scale]
    parts: NDArray[np.intp]
    """(D,) indices into `scales`."""

    def __getitem__(self, name: str) -> Array:
        """Return one field of the scales, for each column (D,)."""
        return np.array([getattr(scale, name) for scale in self.scales])[self.parts]

    def bounded(self, actions: Array) -> Array:
        return actions.clip(-(limit := self["limit"]), limit)


class Driver(Protocol):
    """Turns the actions of N candidates into the commands of N worlds. Each thread has its own."""

    kp: Array
    kd: Array

    def begin(self, frame: int, memory: Array | None, past: Array, actions: Array) -> None:
        """From `frame` on, apply `actions` (N, H, D), which follow those of the `past` (T, D)."""

    def commands(self, batch: Batch, tick: int, running: Sequence[int]) -> list[Command | None]:
        """Return each world's command, or None if it is not running. `tick` counts from `begin`."""

    def memory(self) -> Sequence[Array | None] | Array:
        """Return the controller's internal state for each world."""


class ActionSpace(Protocol):
    columns: Columns

    def driver(self, count: int) -> Driver: ...

    def shortfall(self, first: int, qpos: Array) -> Array:
        """Return the tracking error (F, D) that each column controls, for `qpos` (F, nq) starting at frame `first`."""
