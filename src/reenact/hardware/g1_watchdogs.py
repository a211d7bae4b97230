"""When a G1 must stop. The default limits are those of terminations.hpp in Unitree's SDK."""

import math

import numpy as np

from reenact.data import Array, State
from reenact.geometry.rotations import up_of
from reenact.hardware.checks import Rehearsal
from reenact.wire.unitree import codec

MAX_TILT_DEG = 45
MAX_JOINT_SPEED, MAX_BODY_RATE = 10.0, 6.0
# Limits are this multiple of a fast rehearsal's peak, capped at the joint speed that stops NVIDIA's deploy program.
_HEADROOM, _SPEED_CEILING = 1.5, 35.0


class G1Watchdogs:
    """Each method returns a reason to stop, or None. NaN counts as exceeding a limit."""

    def __init__(self, rehearsal: Rehearsal) -> None:
        self._config, self._reference = config, reference = rehearsal.hardware, rehearsal.reference
        rehearsed, rates = rehearsal.trace.arrays(), rehearsal.trace.header.rates
        frames = np.minimum(rehearsed.time * rates.control_hz + 1e-6, reference.frames - 1).astype(int)
        # A policy deviates from the reference in single joints in order to balance, so allow what it did in rehearsal.
        self._strayed = np.abs(rehearsed.joint_pos - reference.joint_pos[frames]).max(axis=0)
        fastest = np.clip(_HEADROOM * np.abs(rehearsed.joint_vel).max(axis=0), MAX_JOINT_SPEED, _SPEED_CEILING)
        self._max_speed = np.full_like(fastest, config.max_joint_speed) if config.max_joint_speed else fastest
        assert rehearsed.layout.root
        turning = np.abs(rehearsed.qvel[:, rehearsed.layout.root.velocity][:, 3:]).max()
        self._max_rate = config.max_body_rate or max(MAX_BODY_RATE, _HEADROOM * turning)

    def motors(self, low: codec.LowState) -> str | None:
        for motor in np.flatnonzero(low.faults):
            return f"motor fault: {codec.BODY_MOTORS[motor]} reports the code {int(low.faults[motor]):#x}"
        limits = self._config.max_casing_celsius, self._config.max_winding_celsius
        for motor, part in np.argwhere(low.temperatures > limits):
            where = f"the {('casing', 'winding')[part]} of {codec.BODY_MOTORS[motor]}"
            return f"motor temperature: {where} is at {low.temperatures[motor, part]:.0f} °C"
        return None

    def motion(self, state: State, wanted: Array, start: Array | None) -> str | None:
        """Check tracking, speeds and tilt.

        During an approach, a joint may lag anywhere between `start` and `wanted`.
        """
        assert self._reference.root_pose is not None
        names, errors, speeds = state.layout.joint_names, np.abs(state.joint_pos - wanted), np.abs(state.joint_vel)
        if not errors.mean() <= self._config.max_following_error_rad:
            return f"following error: the joints are {errors.mean():.2f} rad off on average"
        beyond = errors - self._strayed
        if start is not None:
            beyond = np.abs(state.joint_pos - np.clip(state.joint_pos, *np.sort([start, wanted], axis=0)))
        for joint in np.flatnonzero(beyond > self._config.max_joint_error_rad):
            return f"following error: {names[joint]} is {errors[joint]:.2f} rad off"
        for joint in np.flatnonzero(~(speeds <= self._max_speed)):
            return f"joint speed: {names[joint]} moves at {speeds[joint]:.1f} rad/s"
        if not (rate := np.abs(state.root_vel[3:]).max()) <= self._max_rate:
            return f"body rate: the pelvis turns at {rate:.1f} rad/s"
        ups = up_of(*state.root_pose[3:]), up_of(*self._reference.root_pose[state.frame, 3:])
        if not np.dot(*ups) >= math.cos(math.radians(MAX_TILT_DEG)):
            return f"following error: the robot leans over {MAX_TILT_DEG}° from the reference"
        return None
