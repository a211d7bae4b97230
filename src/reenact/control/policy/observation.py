"""A network's input for N robots, built from the terms of its spec."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from reenact.control.policy.inputs import Inputs, Rows
from reenact.control.policy.readers import readers_of
from reenact.control.policy.spec import MAX_OBSERVATION, PolicySpec, TermSpec
from reenact.control.policy.terms import Context, MotionTerm, Term, make_term
from reenact.data import Array, Reference
from reenact.errors import InputError
from reenact.robots import Robot

type Robots = NDArray[np.intp] | slice
ALL = slice(None)
# The overhead of copying one slice, and of each of its rows, in units of values moved by `take`.
_VALUES_A_COPY, _VALUES_A_ROW = 300, 10


class Observation:
    """Writes each tick's terms once into a ring buffer, and reads that out in the network's input order."""

    def __init__(self, spec: PolicySpec, robot: Robot, count: int = 1) -> None:
        self._history_start = spec.history_start
        terms = {each: make_term(Context(each, spec, robot)) for each in spec.terms}
        for each, term in terms.items():
            _check(each, term, spec.source)
        widths = {each: term.width * len(each.ahead) for each, term in terms.items()}
        total = sum(len(block.ticks_ago) * widths[each] for block in spec.observation for each in block.terms)
        if total > MAX_OBSERVATION:
            raise InputError(
                f"{spec.source}: the terms add up to over {MAX_OBSERVATION:,} values, the limit. Check their histories."
            )
        self.tracks = any(isinstance(term, MotionTerm) for term in terms.values())
        """Whether any term observes a reference."""
        self.needs_odometry = tuple(each.name for each, term in terms.items() if term.needs_odometry)
        """The terms that a real robot cannot measure."""

        # A frame has each reader's terms side by side, and then the constants.
        self._readers, places, width = readers_of(terms), dict[TermSpec, slice](), 0
        for each in dict.fromkeys([*(each for reader in self._readers for each in reader.terms), *terms]):
            places[each] = slice(width, width := width + widths[each])
        length = 1 + max(age for block in spec.observation for age in block.ticks_ago)
        self._ring = np.zeros((count, length, width), np.float32)
        self._memory, self._newest = self._ring.reshape(count, -1), 0
        self._before_start = np.zeros(width, np.float32)
        for each, place in places.items():
            self._before_start[place] = each.values or 0
        spans = [slice(places[reader.terms[0]].start, places[reader.terms[-1]].stop) for reader in self._readers]
        self._slots = [
            [(reader.write, self._ring[:, slot, span]) for reader, span in zip(self._readers, spans, strict=True)]
            for slot in range(length)
        ]

        ring = np.arange(length * width).reshape(length, width)
        parts = [(age, places[each]) for block in spec.observation for age in block.ticks_ago for each in block.terms]
        self._orders = [np.concatenate([ring[slot - age, place] for age, place in parts]) for slot in range(length)]
        self.width = len(self._orders[0])
        self.rows: Rows = np.tile(self._before_start[self._orders[0] % width], (count, 1))
        varying = max((span.stop for span in spans), default=0)
        self._copies: list[list[tuple[Rows, Rows]]] = []
        """For each ring slot, the target and source of each contiguous run. Empty if one `take` is faster."""
        varies = self._orders[0] % width < varying
        if len(_runs(self._orders[0], varies)) * (_VALUES_A_COPY + _VALUES_A_ROW * count) < self.rows.size:
            self._copies = [
                [(self.rows[:, to], self._memory[:, source]) for to, source in _runs(order, varies)]
                for order in self._orders
            ]
        self._fresh: list[Robots] = []
        self.reset(ALL)

    def follow(self, references: Sequence[Reference]) -> None:
        """Set the references: one for each robot, or one for all."""
        for reader in self._readers:
            reader.follow(references)

    def reset(self, robots: Robots, history_start: str | None = None) -> None:
        """Clear the history of `robots`."""
        self._ring[robots] = self._before_start
        if (history_start or self._history_start) == "first":
            self._fresh.append(robots)

    def memory(self) -> Rows:
        """Return each robot's history as one row, for `recall`."""
        return np.roll(self._ring, -self._newest, axis=1).reshape(len(self._ring), -1)

    def recall(self, memory: Array) -> None:
        """Set every robot's history to one row of `memory()`."""
        self._memory[:], self._newest = memory, 0
        self._fresh.clear()

    def fill(self, now: Inputs) -> Rows:
        """Add this tick and return the observation (N, width). The next call overwrites the array."""
        self._newest = newest = (self._newest + 1) % len(self._slots)
        for write, view in self._slots[newest]:
            write(now, view)
        while self._fresh:
            robots = self._fresh.pop()
            self._ring[robots] = self._ring[robots, newest][:, None]
        if not self._copies:
            return self._memory.take(self._orders[newest], 1, self.rows, "wrap")
        for target, source in self._copies[newest]:
            target[...] = source
        return self.rows


def _runs(order: NDArray[np.intp], varies: NDArray[np.bool_]) -> list[tuple[slice, slice]]:
    """Return the target and source slices of each run of consecutive indices in `order` where `varies` is true."""
    starts = np.flatnonzero(np.r_[True, (np.diff(order) != 1) | (varies[1:] != varies[:-1])]).tolist()
    stretches = (each for each in pairwise([*starts, len(order)]) if varies[each[0]])
    return [(slice(start, stop), slice(order[start], order[stop - 1] + 1)) for start, stop in stretches]


def _check(each: TermSpec, term: Term, source: str) -> None:
    if isinstance(each.scale, tuple) and len(each.scale) != term.width:
        raise InputError(f"{source}: the term {each.name} has {term.width} values, but {len(each.scale)} scales.")
    if not isinstance(term, MotionTerm) and (each.ahead != (0,) or each.smoothing):
        raise InputError(f"{source}: {each.name} is not a term of the reference, so it has no `ahead` or `smoothing`.")
