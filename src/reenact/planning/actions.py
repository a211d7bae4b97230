"""What a search varies. An action is a row of D numbers for one frame, and all zeros leave the controller alone."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from reenact.data import Array, Command
from reenact.sim import Batch


class Scale(NamedTuple):
    """Of one part of an action, in that part's unit."""

    spread: float
    """The standard deviation with which it is sampled."""
    limit: float
    gain: float = 0.0
    """How much of it mends a unit of shortfall."""
    leak: float = 0.0
    """The share of it that a correction gives up."""


@dataclass(frozen=True)
class Columns:
    """The D columns of an action, each of which belongs to a part."""

    scales: Sequence[Scale]
    parts: NDArray[np.intp]
    """(D,) places in `scales`."""

    def __getitem__(self, name: str) -> Array:
        """(D,) one field of the scales."""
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
        """For each world; None for one that is not running. `tick` counts from `begin`."""

    def memory(self) -> Sequence[Array | None] | Array:
        """For each world, what its controller remembers."""


class ActionSpace(Protocol):
    columns: Columns

    def driver(self, count: int) -> Driver: ...

    def shortfall(self, first: int, qpos: Array) -> Array:
        """(F, D) by how much a rollout's `qpos` (F, nq), from the frame `first` on, misses what each column steers."""
