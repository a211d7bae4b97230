"""What a robot cannot do of its reference, under any controller."""

from collections.abc import Iterator

import numpy as np

from reenact.checks.run import Run
from reenact.checks.series import past_limit
from reenact.data import Finding, FindingKind

LIMIT_SLACK = 0.02


def check_limits(run: Run) -> Iterator[Finding]:
    """The value is how far a joint is past its limit."""
    positions, time = run.reference.joint_pos, np.arange(run.reference.frames) / run.header.rates.control_hz
    lower, upper = run.robot.limits.T
    for joint in np.flatnonzero(np.maximum(lower - positions.min(axis=0), positions.max(axis=0) - upper) > LIMIT_SLACK):
        beyond = np.maximum(lower[joint] - positions[:, joint], positions[:, joint] - upper[joint])
        name, unit = run.robot.joint_names[joint], "m" if run.robot.slides[joint] else "rad"
        yield from past_limit(FindingKind.LIMITS, name, "is {} past its limit", beyond, time, LIMIT_SLACK, unit)


def check_speed(run: Run, limit: float | None) -> Iterator[Finding]:
    velocities, time = run.reference.joint_vel, np.arange(run.reference.frames) / run.header.rates.control_hz
    limits = np.full(velocities.shape[1], limit) if limit else run.robot.speed_limits
    for joint in np.flatnonzero(np.maximum(velocities.max(axis=0), -velocities.min(axis=0)) > limits):
        name, unit = run.robot.joint_names[joint], "m/s" if run.robot.slides[joint] else "rad/s"
        speeds = np.abs(velocities[:, joint])
        yield from past_limit(FindingKind.SPEED, name, "moves at {}", speeds, time, float(limits[joint]), unit)
