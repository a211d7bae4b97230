"""Writing terms into a frame of the observation.

A tick's cost is its number of array operations, so terms of one kind share a reader wherever they can.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from reenact.control.policy.inputs import Inputs, Rows
from reenact.control.policy.spec import TermSpec
from reenact.control.policy.terms import MotionTerm, SensorTerm, StateTerm, Term
from reenact.data import CONTROL_HZ, Array, Reference


class Reader:
    terms: list[TermSpec]
    """The terms, in the order in which they are written."""

    def follow(self, references: Sequence[Reference]) -> None:
        """Precompute the values that come from the references."""

    def write(self, now: Inputs, view: Rows) -> None:
        """Write the scaled and clipped terms into `view`, (N, total width of the terms)."""
        raise NotImplementedError


def readers_of(terms: Mapping[TermSpec, Term]) -> list[Reader]:
    """Return readers for all terms except the constants."""
    sensors, rows, readers = dict[TermSpec, SensorTerm](), dict[TermSpec, MotionTerm](), list[Reader]()
    for each, term in terms.items():
        if isinstance(term, SensorTerm) and each.clip is None:
            sensors[each] = term
        elif isinstance(term, MotionTerm) and term.read is None and len(each.ahead) == 1:
            rows[each] = term
        elif isinstance(term, MotionTerm):
            readers.append(_Window(each, term))
        elif each.name != "constant":
            readers.append(_Computed(each, term))
    return [*([_Sensors(sensors)] if sensors else []), *([_Rows(rows)] if rows else []), *readers]


class _Sensors(Reader):
    def __init__(self, terms: dict[TermSpec, SensorTerm]) -> None:
        self.terms, self._sensors = list(terms), list(terms.values())
        self._offset = np.concatenate([np.broadcast_to(term.offset, term.width) for term in self._sensors])[None]
        self._scale = np.concatenate([np.broadcast_to(each.scale, term.width) for each, term in terms.items()])[None]
        self._width = 0

    def write(self, now: Inputs, view: Rows) -> None:
        sensed = np.concatenate((now.action, now.qpos, now.qvel), 1)
        if sensed.shape[1] != self._width:  # The width depends on the scene's objects.
            starts = {"action": 0, "qpos": now.action.shape[1], "qvel": now.action.shape[1] + now.qpos.shape[1]}
            self._places = np.concatenate([starts[term.source] + term.places for term in self._sensors])
            self._width = sensed.shape[1]
        view[:] = (sensed.take(self._places, 1) - self._offset) * self._scale


class _Computed(Reader):
    def __init__(self, each: TermSpec, term: SensorTerm | StateTerm) -> None:
        self.terms, self._each, self._term = [each], each, term

    def write(self, now: Inputs, view: Rows) -> None:
        term = self._term
        values = (
            term.read(now) if isinstance(term, StateTerm) else getattr(now, term.source)[:, term.places] - term.offset
        )
        view[:] = _scaled(self._each, values)


class _OfReference(Reader):
    """A reader of reference terms. The robots' references are stacked in one table."""

    def __init__(self, terms: dict[TermSpec, MotionTerm]) -> None:
        self.terms, self._motions = list(terms), terms
        if any(each.smoothing for each in terms):
            # Import here, as it takes 0.2 s, which is too long for the first tick of a real-time run.
            from scipy.ndimage import gaussian_filter1d

            self._smooth = gaussian_filter1d

    def follow(self, references: Sequence[Reference]) -> None:
        tables = [self._table_of(reference) for reference in references]
        self._first_rows = np.cumsum([0, *map(len, tables[:-1])]) if len(tables) > 1 else None
        self._table = np.ascontiguousarray(np.concatenate(tables) if len(tables) > 1 else tables[0])

    def _rows(self, now: Inputs) -> Any:
        return now.frames if self._first_rows is None else self._first_rows + now.frames

    def _series(self, each: TermSpec, reference: Reference) -> Array | Rows:
        """Return a term's series, padded with its last frame for look-ahead, and scaled unless it has a `read`."""
        term = self._motions[each]
        series = term.series(reference)
        if each.smoothing:
            series = self._smooth(series, each.smoothing * CONTROL_HZ, axis=0, mode="nearest")
        series = series if term.read else _scaled(each, series).astype(np.float32)
        return np.concatenate([series, series[[-1] * max(each.ahead)]]) if any(each.ahead) else series

    def _table_of(self, reference: Reference) -> Any:
        raise NotImplementedError


class _Rows(_OfReference):
    """Terms that are one row of a series."""

    def _table_of(self, reference: Reference) -> Any:
        return np.hstack([self._series(each, reference)[each.ahead[0] :] for each in self.terms])

    def write(self, now: Inputs, view: Rows) -> None:
        view[:] = self._table.take(self._rows(now), 0)


class _Window(_OfReference):
    """A term of several frames, or one that depends on the robot too."""

    def __init__(self, each: TermSpec, term: MotionTerm) -> None:
        super().__init__({each: term})
        self._each, self._read = each, term.read
        self._ahead = None if each.ahead == (0,) else np.array(each.ahead)

    def _table_of(self, reference: Reference) -> Any:
        series = self._series(self._each, reference)
        return series[:, None] if self._ahead is None else series

    def write(self, now: Inputs, view: Rows) -> None:
        rows = self._rows(now)
        values = self._table.take(rows if self._ahead is None else rows[:, None] + self._ahead, 0)
        view[:] = (_scaled(self._each, self._read(now, values)) if self._read else values).reshape(view.shape)


def _scaled(term: TermSpec, values: Any) -> Any:
    if term.clip is None:
        return values if term.scale == 1 else np.multiply(values, term.scale, dtype=np.float64)
    if term.clip_after_scale:
        return np.multiply(values, term.scale).clip(*term.clip)
    return np.multiply(values.clip(*term.clip), term.scale)
