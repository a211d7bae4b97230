"""A network's input for N robots, built from the terms of its spec."""

import importlib
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from reenact.control.policy.inputs import Inputs, Rows
from reenact.control.policy.spec import PolicySpec, TermSpec
from reenact.control.policy.terms import Context, MotionTerm, StateTerm, Term, make_term
from reenact.data import CONTROL_HZ, Array, Reference
from reenact.errors import InputError
from reenact.robots import Robot

type Robots = NDArray[np.intp] | slice
ALL = slice(None)


class Observation:
    """Each tick's terms are written once, as one frame of a ring. One `take` reads the ring in the network's order."""

    def __init__(self, spec: PolicySpec, robot: Robot, count: int = 1) -> None:
        self._spec = spec
        self._terms = {each: make_term(Context(each, spec, robot)) for each in spec.terms}
        self.tracks = any(isinstance(term, MotionTerm) for term in self._terms.values())
        """Whether it shows a reference."""
        self.needs_odometry = tuple(each.name for each, term in self._terms.items() if term.needs_odometry)
        """The terms that a real robot cannot fill."""

        self._places: dict[TermSpec, slice] = {}
        width = 0
        for each, term in self._terms.items():
            _check(each, term, spec.source)
            self._places[each] = slice(width, width := width + term.width * len(each.ahead))
        length = 1 + max(age for block in spec.observation for age in block.ticks_ago)
        self._ring = np.zeros((count, length, width), np.float32)
        self._memory, self._newest = self._ring.reshape(count, -1), 0
        self._before_start = np.zeros(width, np.float32)
        for each, place in self._places.items():
            self._before_start[place] = each.values or 0

        ring = np.arange(length * width).reshape(length, width)
        parts = [(age, self._places[each]) for b in spec.observation for age in b.ticks_ago for each in b.terms]
        self._orders = [np.concatenate([ring[slot - age, place] for age, place in parts]) for slot in range(length)]
        self.width = len(self._orders[0])
        is_in_order = np.array_equal(self._orders[0], ring.ravel()) and length == 1
        self.rows: Rows = self._memory if is_in_order else np.zeros((count, self.width), np.float32)

        self._windows = {each: _Windows(each) for each, term in self._terms.items() if isinstance(term, MotionTerm)}
        self._first_rows = np.zeros(1, np.intp)
        self._rows_of_reference = np.zeros(count, np.intp)
        changing = [each for each in self._terms if each.name != "constant"]
        readers = {each: self._reader(each) for each in changing}
        self._slots = [
            [(self._ring[:, slot, self._places[each]], readers[each]) for each in changing] for slot in range(length)
        ]
        if any(each.smoothing for each in self._terms):
            _gaussian_filter()  # Now, and not in the first tick of a robot that runs in real time.
        self._fresh: list[Robots] = []
        self.reset(ALL)

    def follow(self, references: Sequence[Reference]) -> None:
        """One reference for each robot, or one for all. Looking past its end sees the last frame."""
        ahead = max((max(each.ahead) for each in self._windows), default=0)
        self._first_rows = np.cumsum([0, *(each.frames + ahead for each in references[:-1])])
        for each, term in self._terms.items():
            if isinstance(term, MotionTerm):
                self._windows[each].load(np.concatenate([_table(each, term, it, ahead) for it in references]))

    def reset(self, robots: Robots, history_start: str | None = None) -> None:
        """Forget these robots' past."""
        self._ring[robots] = self._before_start
        if (history_start or self._spec.history_start) == "first":
            self._fresh.append(robots)

    def fill(self, now: Inputs) -> Rows:
        """(N, width). The array is used again for the next tick."""
        self._newest = newest = (self._newest + 1) % len(self._slots)
        if self.tracks:
            self._rows_of_reference = self._first_rows + now.frames
        for view, read in self._slots[newest]:
            view[:] = read(now)
        while self._fresh:
            robots = self._fresh.pop()
            self._ring[robots] = self._ring[robots, newest][:, None]
        if self.rows is not self._memory:
            self._memory.take(self._orders[newest], axis=1, out=self.rows, mode="wrap")
        return self.rows

    def _reader(self, each: TermSpec) -> Callable[[Inputs], Any]:
        """The term's values (N, width), scaled and clipped."""
        term, count = self._terms[each], len(self._ring)
        if isinstance(term, StateTerm):
            state = term.read
            return state if each.scale == 1 and not each.clip else lambda now: _scaled(each, state(now))
        windows, read = self._windows[each], term.read
        if read is None:  # Its table is scaled already.
            return lambda _: windows.at(self._rows_of_reference).reshape(count, -1)
        return lambda now: _scaled(each, read(now, windows.at(self._rows_of_reference))).reshape(count, -1)


class _Windows:
    """The frames that a term shows, from each row of its table."""

    def __init__(self, term: TermSpec) -> None:
        self._ahead = np.array(term.ahead)
        self._is_now = term.ahead == (0,)

    def load(self, table: NDArray[Any]) -> None:
        self._table = table[:, None] if self._is_now else table

    def at(self, rows: NDArray[np.intp]) -> Any:
        """(N, F, k)."""
        return self._table.take(rows if self._is_now else rows[:, None] + self._ahead, axis=0)


def _scaled(term: TermSpec, values: Any) -> Any:
    if term.clip is None:
        return values if term.scale == 1 else np.multiply(values, term.scale, dtype=np.float64)
    if term.clip_after_scale:
        return np.multiply(values, term.scale).clip(*term.clip)
    return np.multiply(values.clip(*term.clip), term.scale)


def _table(each: TermSpec, term: MotionTerm, reference: Reference, ahead: int) -> Array | Rows:
    series = term.series(reference)
    if each.smoothing:
        series = _gaussian_filter()(series, each.smoothing * CONTROL_HZ, axis=0, mode="nearest")
    series = np.pad(series, ((0, ahead), (0, 0)), "edge") if ahead else series
    return series if term.read else _scaled(each, series).astype(np.float32)


def _gaussian_filter() -> Any:
    """SciPy takes a fifth of a second to import, so only a policy that smooths does."""
    return importlib.import_module("scipy.ndimage").gaussian_filter1d


def _check(each: TermSpec, term: Term, source: str) -> None:
    if isinstance(each.scale, tuple) and len(each.scale) != term.width:
        raise InputError(f"{source}: the term {each.name} has {term.width} values, but {len(each.scale)} scales.")
    if isinstance(term, StateTerm) and (each.ahead != (0,) or each.smoothing):
        raise InputError(f"{source}: {each.name} is not a term of the reference, so it has no `ahead` or `smoothing`.")
