"""Joints past their limits of position and speed: in the reference, and in a planned motion."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from reenact.checks.run import Run
from reenact.checks.series import past_limit
from reenact.data import Array, Finding, FindingKind, Where

LIMIT_SLACK = 0.02


def check_limits(run: Run, positions: Array) -> Iterator[Finding]:
    """Find joints whose `positions` (T, J) exceed their limits. The value is the excess."""
    time, (lower, upper) = np.arange(len(positions)) / run.header.rates.control_hz, run.robot.limits.T
    for joint in np.flatnonzero(np.maximum(lower - positions.min(axis=0), positions.max(axis=0) - upper) > LIMIT_SLACK):
        beyond = np.maximum(lower[joint] - positions[:, joint], positions[:, joint] - upper[joint])
        name, unit = run.robot.joint_names[joint], "m" if run.robot.slides[joint] else "rad"
        yield from past_limit(FindingKind.LIMITS, name, "is {} past its limit", beyond, time, LIMIT_SLACK, unit)


def check_speed(run: Run, velocities: Array, limit: float | None) -> Iterator[Finding]:
    time = np.arange(len(velocities)) / run.header.rates.control_hz
    limits = np.full(velocities.shape[1], limit) if limit else run.robot.speed_limits
    for joint in np.flatnonzero(np.maximum(velocities.max(axis=0), -velocities.min(axis=0)) > limits):
        name, unit = run.robot.joint_names[joint], "m/s" if run.robot.slides[joint] else "rad/s"
        speeds = np.abs(velocities[:, joint])
        yield from past_limit(FindingKind.SPEED, name, "moves at {}", speeds, time, float(limits[joint]), unit)


def check_planned_limits(run: Run, speed_limit: float | None) -> Iterator[Finding]:
    """Check the simulated positions and speeds, since MuJoCo's joint limits are soft and it has no speed limit.

    Excess speed for a single frame, as in an impact, is minor.
    """
    for finding in (*check_limits(run, run.joint_pos), *check_speed(run, run.joint_vel, speed_limit)):
        is_brief = finding.kind == FindingKind.SPEED and all(first == last for first, last in finding.ranges)
        yield replace(finding, text=f"{finding.text} in physics", where=Where.PHYSICS.value, minor=is_brief)
