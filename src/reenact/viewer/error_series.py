"""A trace's errors over time, for the timeline's plots."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from reenact.checks.tracking import mean_joint_error, real_gaps
from reenact.data import Array, Reference, State
from reenact.viewer.snapshot import quantity
from reenact.wire.header import Header

_PLOT_POINTS = 1000


@dataclass(frozen=True, eq=False)
class ErrorSeries:
    title: str
    unit: str
    time: Array
    values: Array

    def reading_at(self, time: float) -> str:
        return quantity(float(np.interp(time, self.time, self.values)), self.unit)

    def peaks(self) -> list[tuple[float, float]]:
        """Return the (time, value) of the maximum in each interval, so that downsampling hides no spike."""
        values = np.nan_to_num(self.values, posinf=0.0)
        stretches = np.array_split(np.arange(len(values)), min(_PLOT_POINTS, len(values)))
        worst = [stretch[values[stretch].argmax()] for stretch in stretches]
        return list(zip(self.time[worst].round(3).tolist(), values[worst].round(5).tolist(), strict=True))


def errors_of(header: Header, reference: Reference, states: Sequence[State]) -> Iterator[ErrorSeries]:
    time, is_kinematic = np.array([state.time for state in states]), header.controller.name == "kinematic"
    if ik := reference.ik:
        yield ErrorSeries("Tool error of IK", "m", ik.time, ik.position_error_m.max(axis=1))
    if not (ik and is_kinematic):
        error = mean_joint_error(reference, header.controller.tracked, states)
        if error is not None:
            yield ErrorSeries("Mean joint error", "rad", time, error)
    if reference.measured and not is_kinematic:
        frames = np.minimum([state.frame for state in states], reference.frames - 1)
        gaps = real_gaps(reference, header.layout, np.array([state.qpos for state in states]), frames)
        yield ErrorSeries("Gap to the real joints", "rad", time, np.mean(list(gaps.values()), axis=0))
