"""Training metrics: reading RSL-RL's TensorBoard log, and showing them as HUD rows and a plot."""

import contextlib
import math
from collections.abc import Callable, Sequence
from functools import lru_cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from reenact.data.text import plain_number
from reenact.telemetry import Progress
from reenact.viewer.freshness import Freshness
from reenact.viewer.snapshot import Plot, Rows

type Losses = tuple[tuple[int, float], ...]

_SMOOTHING = 0.9
_STALE = " (stale)"
_LOG_STALE_SECONDS = 300.0  # TensorBoard's writer holds figures back for up to two minutes.


def averaged(values: Sequence[float]) -> list[float]:
    """Return the exponential moving average, starting from the first value."""
    means = list(values[:1])
    for value in values[1:]:
        means.append(_SMOOTHING * means[-1] + (1 - _SMOOTHING) * value)
    return means


@lru_cache(maxsize=2)
def loss_plots(losses: Losses, is_stale: bool = False) -> list[Plot]:
    if not losses:
        return []
    iterations, values = zip(*losses, strict=True)
    series = {"raw": list(losses), "averaged": list(zip(iterations, averaged(values), strict=True))}
    return [Plot("Value loss" + _STALE * is_stale, series, plain_number(max(values)))]


def training_rows(progress: Progress, losses: Losses, is_stale: bool = False) -> Rows:
    forms: dict[str, Callable[[Any], str]] = {"iteration": str, "reward": plain_number, "horizon": "{:.1f} s".format}
    forms |= {"tracking": "{:.2f}".format, "fall_rate": "{:.0%}".format, "checkpoint": str, "value_loss": plain_number}
    values = {name: value for name in forms if (value := getattr(progress, name)) is not None}
    rows = {f"train {name.replace('_', ' ')}": forms[name](value) for name, value in values.items()}
    if losses and "value_loss" in values:
        average = loss_plots(losses, is_stale)[0].series["averaged"][-1][1]
        rows["train value loss"] += f", averaged {plain_number(average)}"
    return {name: text + _STALE * is_stale for name, text in rows.items()}


class EventLog:
    """Metrics from the TensorBoard log of a trainer that publishes none. Empty if TensorBoard is not installed."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._events: Any = None
        self.figures: tuple[Progress, Losses] = Progress(), ()
        self._freshness = Freshness()

    @property
    def is_stale(self) -> bool:
        return self._freshness.age > _LOG_STALE_SECONDS

    def poll(self) -> None:
        if not self._events:
            if not (any(self._folder.glob("*tfevents*")) and find_spec("tensorboard")):
                return
            from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

            self._events = EventAccumulator(str(self._folder), size_guidance={"scalars": 256})
        if not self._folder.is_dir():
            return
        self._events.Reload()
        losses, rewards = self._series("Loss/value", "Loss/value_function"), self._series("Train/mean_reward")
        if losses:
            if losses[-1:] != self.figures[1][-1:]:
                with contextlib.suppress(OSError):  # The trainer has just deleted one.
                    times = (file.stat().st_mtime for file in self._folder.glob("*tfevents*"))
                    self._freshness.renew(max(times, default=0.0))
            reward = rewards[-1][1] if rewards else None
            self.figures = Progress(iteration=losses[-1][0], value_loss=losses[-1][1], reward=reward), losses

    def _series(self, *tags: str) -> Losses:
        events = (each for tag in tags if tag in self._events.Tags()["scalars"] for each in self._events.Scalars(tag))
        return tuple((event.step, event.value) for event in events if math.isfinite(event.value))
