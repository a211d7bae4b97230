"""A reference as the curve that the hardware follows: a slow approach, then the motion slowed to the limits."""

from typing import NamedTuple

import numpy as np
from scipy.interpolate import CubicHermiteSpline

from reenact.data import CONTROL_HZ, Array

APPROACH_SHARE = 0.25
MIN_APPROACH_SECONDS = 2.0


class Pace(NamedTuple):
    """The limits of the commanded joints' motion."""

    velocity: Array | float
    """One limit per joint (N,), or one for all."""
    acceleration: float


def through(times: Array, positions: Array) -> CubicHermiteSpline:
    """Return a cubic spline through the points, at rest at both ends, as ros2_control would interpolate them."""
    velocities = np.gradient(positions, times, axis=0)
    velocities[[0, -1]] = 0
    return CubicHermiteSpline(times, positions, velocities)


def peaks(positions: Array) -> tuple[Array, float]:
    """Return each joint's peak speed (N,) and the overall peak acceleration, on the spline through the frames."""
    curve = through(np.arange(len(positions)) / CONTROL_HZ, positions)
    (cubic, square, linear, _), span = curve.c, 1 / CONTROL_HZ
    turning = np.clip(np.divide(-square, 3 * cubic, out=np.zeros_like(cubic), where=cubic != 0), 0, span)
    speeds = np.maximum(np.abs(linear), np.abs(linear + turning * (2 * square + 3 * cubic * turning)))
    return speeds.max(axis=0), float(max(np.abs(2 * square).max(), np.abs(2 * square + 6 * cubic * span).max()))


def slowdown(positions: Array, limits: Pace) -> float:
    speeds, acceleration = peaks(positions)
    return max(1.0, float((speeds / limits.velocity).max()), (acceleration / limits.acceleration) ** 0.5)


def approach_seconds(measured: Array, start: Array, limits: Pace) -> float:
    """Return the approach's duration. A rest-to-rest cubic peaks at speed 1.5 d / T and acceleration 6 d / T²."""
    distances = np.abs(start - measured)
    by_speed = 1.5 * float((distances / limits.velocity).max())
    by_acceleration = 6 * float(distances.max()) / limits.acceleration
    return max(MIN_APPROACH_SECONDS, by_speed / APPROACH_SHARE, (by_acceleration / APPROACH_SHARE) ** 0.5)


def whole_curve(measured: Array, positions: Array, approach: float, factor: float) -> CubicHermiteSpline:
    motion = through(approach + factor * np.arange(len(positions)) / CONTROL_HZ, positions)
    velocities = np.vstack([np.zeros_like(measured), motion(motion.x, 1)])
    return CubicHermiteSpline(np.r_[0, motion.x], np.vstack([measured, positions]), velocities)
