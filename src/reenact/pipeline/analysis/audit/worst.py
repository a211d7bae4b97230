"""What an audit shows of an episode's worst finding: its value, a curve, and the moment to picture."""

from dataclasses import dataclass, replace

import numpy as np

from reenact.checks.tracking import mean_joint_error
from reenact.data import Array, Finding, FindingKind, Reference, State, Where
from reenact.trace import Trace

_PLOT_POINTS = 120


@dataclass(frozen=True)
class Plot:
    measure: str
    """What `worst` is a value of, with its unit."""
    curve: tuple[float, ...]
    """The measure's maximum in each of equal time spans; empty if the measure is not a time series."""
    worst: float | None
    worst_at: float


def plot_of(reference: Reference, trace: Trace, states: list[State], finding: Finding | None) -> Plot:
    """Return the plot of the worst finding, or of how near the episode came to one."""
    if finding and not (finding.kind == FindingKind.REACH and finding.unit == "m"):
        measure = ", ".join(filter(None, (finding.kind.replace("_", " "), finding.unit)))
        return Plot(measure, (), finding.value, finding.worst_time)
    measure, curve = _measure(reference, trace, states)
    points = tuple(float(part.max()) for part in np.array_split(curve, min(_PLOT_POINTS, len(curve))))
    if finding and finding.value:
        return Plot(measure, points, 100 * finding.value, finding.worst_time)
    return Plot(measure, points, max(points), states[int(curve.argmax())].time)


def moment_of(reference: Reference, states: list[State], time: float, finding: Finding | None) -> State:
    """Return the state at `time`. For a fault of the reference, the state has the reference's pose."""
    state = min(states, key=lambda each: abs(each.time - time))
    if not finding or finding.where != Where.REFERENCE:
        return state
    frame = min(round(time * state.rates.control_hz), reference.frames - 1)
    return replace(state, qpos=reference.qpos_in(state.layout, states[0].qpos)[frame])


def _measure(reference: Reference, trace: Trace, states: list[State]) -> tuple[str, Array]:
    if ik := reference.ik:
        error = np.interp([state.time for state in states], ik.time, ik.position_error_m.max(axis=1))
        return "IK error, cm", 100 * error
    controller = trace.header.controller
    off = None if controller.name == "kinematic" else mean_joint_error(reference, controller.tracked, states)
    if off is None:
        return "joint speed, rad/s", np.abs(reference.joint_vel[[state.frame for state in states]]).max(axis=1)
    return "joint error, rad", off
