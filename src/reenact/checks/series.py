"""Turning a time series of values into a finding."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from reenact.data import Array, Finding
from reenact.geometry.series import marked, runs

type Ranges = tuple[tuple[float, float], ...]
# A controller lags slightly, so a brief error during a fast move does not count.
LASTING_SECONDS = 0.2
_FORMATS = {"m": "{:.2f} m", "rad": "{:.2f} rad", "deg": "{:.0f}°", "rad/s": "{:.1f} rad/s", "m/s": "{:.2f} m/s"}


def amount(value: float, unit: str) -> str:
    return f"{100 * value:.1f} cm" if unit == "m" and value < 1 else _FORMATS[unit].format(value)


def past_limit(
    kind: str, subject: str, text: str, values: Array, time: Array, limit: float, unit: str, lasting: float = 0.0
) -> Iterator[Finding]:
    """Yield a finding if `values` (T,) stay above `limit` for `lasting` seconds.

    `text` has a {} for the worst value.
    """
    stretches = [(first, last) for first, last in runs(values > limit) if time[last] - time[first] >= lasting - 1e-9]
    if stretches:
        worst = worst_within(values, stretches)
        yield Finding(
            kind=kind,
            subject=subject,
            value=float(values[worst]),
            unit=unit,
            worst_time=float(time[worst]),
            ranges=seconds_of(stretches, time),
            limit=limit,
            text=f"{subject} {text.format(amount(values[worst], unit))}",
        )


def worst_within(values: Array, stretches: Iterable[Sequence[int]]) -> int:
    return int(np.where(marked(stretches, len(values)), values, -np.inf).argmax())


def seconds_of(stretches: Iterable[Sequence[int]], time: Array, after: int = 0) -> Ranges:
    """Convert (first, last) frame intervals to seconds, extending each end by `after` frames."""
    return tuple((float(time[first]), float(time[last + after])) for first, last in stretches)


def merged_ranges(spans: Iterable[tuple[float, float]], gap: float = 0.0) -> Ranges:
    """Merge the time ranges that overlap or are at most `gap` seconds apart."""
    joined: list[tuple[float, float]] = []
    for start, end in sorted(spans):
        if joined and start <= joined[-1][1] + gap:
            joined[-1] = joined[-1][0], max(end, joined[-1][1])
        else:
            joined.append((start, end))
    return tuple(joined)


def over_stretches(
    kind: str, subject: str, text: str, ranges: Ranges, measured: tuple[float, str] | None = None
) -> Finding:
    """Return a finding over `ranges`, timed at the start of the longest one.

    Its value and unit are `measured`, or else the duration of that range.
    """
    start, end = max(ranges, key=lambda span: span[1] - span[0])
    value, unit = measured or (end - start, "s")
    return Finding(
        kind=kind, subject=subject, value=float(value), unit=unit, worst_time=start, ranges=ranges, text=text
    )
