"""How an episode's recorded state follows its recorded action: the lag between them, and each joint's error."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from reenact.data import Array, TrainingRows
from reenact.data.joint_names import is_finger

MOST_LAG_S = 3.0
"""The largest lag that is searched for, in either direction."""
LASTING_SECONDS = 0.5
_SMOOTHING_S = 0.15
_TRACKING_CORRELATION, _TRACKING_SHARE, _SAME_UNIT = 0.8, 0.3, 0.35


def filled(columns: Sequence[Array], rows: int) -> Array:
    """Stack the columns into (T, N), replacing non-finite values by linear interpolation."""
    values = np.array(columns, float).reshape(len(columns), rows).T
    for place in np.flatnonzero(~np.isfinite(values).all(axis=0)):
        known = np.flatnonzero(np.isfinite(values[:, place]))
        values[:, place] = np.interp(np.arange(rows), known, values[known, place]) if len(known) else 0
    return values


class Pairs:
    """The columns that both the state and the action of one episode have."""

    def __init__(self, rows: TrainingRows, names: Sequence[str]) -> None:
        self.time, count = rows.time, len(rows.time)
        self.step = float(np.median(np.diff(rows.time)))
        self.state, self.action = (filled([part[name] for name in names], count) for part in (rows.state, rows.action))
        """(T, N)."""
        self._is_arm = np.array([not is_finger(name) for name in names])

    @cached_property
    def likeness(self) -> Array:
        """(2 L + 1,) normalised cross-correlation of the state's and the action's velocities, at lags -L to L rows."""
        span, most = max(1, round(_SMOOTHING_S / self.step)), min(round(MOST_LAG_S / self.step), len(self.time) // 3)
        used = self._is_arm if self._is_arm.any() else ~self._is_arm
        state, action = (_without_jumps(each[span:, used] - each[:-span, used]) for each in (self.state, self.action))
        energy, size = np.sqrt((state**2).sum(axis=0) * (action**2).sum(axis=0)).sum(), len(self.time) + most
        if not energy:
            return np.zeros(2 * most + 1)
        spectrum = (np.fft.rfft(state, size, axis=0) * np.fft.rfft(action, size, axis=0).conj()).sum(axis=1)
        return np.asarray(np.fft.irfft(spectrum, size)[np.arange(-most, most + 1)] / energy)

    @property
    def lag(self) -> float:
        """The seconds by which the state is behind the action."""
        return (int(self.likeness.argmax()) - len(self.likeness) // 2) * self.step

    def likeness_at(self, lag: float) -> float:
        middle = len(self.likeness) // 2
        return float(self.likeness[np.clip(middle + round(lag / self.step), 0, 2 * middle)])

    def delayed_action(self, lag: float) -> Array:
        """Return (T, N): the action delayed by `lag` seconds, so that each row aligns with the state."""
        return self.action[(np.arange(len(self.time)) - round(lag / self.step)).clip(0, len(self.time) - 1)]

    @cached_property
    def fit(self) -> tuple[Array, Array]:
        """The correlation (N,) of state and delayed action, and the regression slope (N,).

        NaN for a constant action.
        """
        state, action = (each - each.mean(axis=0) for each in (self.state, self.delayed_action(self.lag)))
        moves = np.where(np.ptp(self.action, axis=0) > 0, 1, np.nan)
        product, own, other = (state * action).sum(axis=0), (state**2).sum(axis=0), (action**2).sum(axis=0)
        return moves * product / np.maximum(np.sqrt(own * other), 1e-300), moves * product / np.maximum(other, 1e-300)


@dataclass(frozen=True)
class Habits:
    """How the joints of a dataset usually follow their commands. Arrays are (N,), over the paired columns."""

    lag: float | None
    """None if the actions are not positions."""
    follows: NDArray[np.bool_]
    """Whether the state is a linear function of the action."""
    slope: Array
    offset: Array
    span: Array
    """The usual range of the state in one episode."""
    error: Array
    """The usual value of an episode's largest sustained error."""


def habits_of(episodes: Sequence[Pairs]) -> Habits:
    """Return each column's medians over the episodes in which it follows its command, ignoring faulty episodes."""
    correlations, slopes = (np.array([each.fit[part] for each in episodes]) for part in (0, 1))
    tracks = np.abs(correlations) > _TRACKING_CORRELATION
    follows = tracks.sum(axis=0) >= np.maximum(1, _TRACKING_SHARE * np.isfinite(correlations).sum(axis=0))
    is_usual = tracks | ~follows

    def usual(rows: Sequence[Array] | Array) -> Array:
        return _median(np.where(is_usual, rows, np.nan))

    def under(slope: Array) -> tuple[Array, Array, Array, Array]:
        """Return the slope, the offset that fits it, and the median and the sum of the sustained errors."""
        errors = [each.state - slope * each.delayed_action(each.lag) for each in episodes]
        offset = usual([np.median(each, axis=0) for each in errors])
        lasting = np.array(
            [_largest_lasting(abs(e - offset), each.step) for e, each in zip(errors, episodes, strict=True)]
        )
        return slope, offset, usual(lasting), (lasting * is_usual).sum(axis=0)

    # A servo undershoots small moves, so another unit is assumed only if it fits much better than a slope of 1.
    same, fitted = under(np.ones(len(follows))), under(usual(slopes))
    has_other_unit = follows & (np.abs(fitted[0] - 1) > _SAME_UNIT) & (fitted[3] < same[3] / 2)
    slope, offset, error, _ = np.where(has_other_unit, fitted, same)
    lags = [each.lag for each in episodes if each.likeness.max() > 0.5]
    lag = float(np.median(lags)) if lags and follows.any() else None
    return Habits(lag, follows, slope, offset, _median([np.ptp(each.state, axis=0) for each in episodes]), error)


def _without_jumps(steps: Array) -> Array:
    """Clip each column to its 95th percentile, so that one jump does not outweigh the rest of the episode."""
    if not len(steps):
        return steps
    most = np.quantile(np.abs(steps), 0.95, axis=0)
    return np.asarray(np.where(most > 0, steps.clip(-most, most), steps))


def _largest_lasting(errors: Array, step: float) -> Array:
    rows = min(len(errors), round(LASTING_SECONDS / step) + 1)
    return np.asarray(sliding_window_view(errors, rows, axis=0)[:: max(1, rows // 4)].min(axis=2).max(axis=0))


def _median(rows: Sequence[Array] | Array) -> Array:
    """Return each column's median, ignoring NaN. A column with only NaN gives 0."""
    table = np.array(rows)
    return np.asarray(np.nanmedian(np.where(np.isnan(table).all(axis=0), 0, table), axis=0))
