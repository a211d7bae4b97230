"""Running a rehearsal on arms that take trajectories, under watchdogs."""

import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple, Protocol

import numpy as np
from scipy.interpolate import CubicHermiteSpline

from reenact.data import CONTROL_HZ, Array, Command
from reenact.hardware.approach import check_approach
from reenact.hardware.checks import Check, Rehearsal
from reenact.hardware.recorder import HardwareRecorder, Measurement
from reenact.hardware.timing import approach_seconds, slowdown, whole_curve
from reenact.progress import say

CONNECT_SECONDS = 10
_WATCH_SECONDS = 0.005
_GRIP_STEP = 0.05


class JointReading(NamedTuple):
    heard: float
    """When it arrived, on the monotonic clock."""
    taken: float
    """When the robot measured it, on the same clock."""
    position: float
    velocity: float
    effort: float
    """Velocity and effort are NaN if the robot does not report them."""


class ArmTransport(Protocol):
    def missing(self, seconds: float) -> list[str]:
        """Return the actions that have no server after waiting `seconds`."""

    def measured(self) -> dict[str, JointReading]:
        """Return the newest reading of each joint, by its hardware name."""

    def follow(self, side: str, names: Sequence[str], times: Array, positions: Array, velocities: Array) -> None:
        """Send a trajectory, which starts on arrival. Does not wait."""

    def fault(self) -> str | None:
        """Return why a goal was rejected or aborted, or None."""

    def started(self) -> float | None:
        """Return the monotonic time at which the last trajectory was accepted, or None until all are."""

    def grip(self, side: str, position: float) -> None: ...

    def hold(self) -> bool:
        """Cancel the trajectories, so that ros2_control holds the arms. Return whether that was confirmed."""


class ArmsRun:
    def __init__(self, rehearsal: Rehearsal, transport: ArmTransport, stop_asked: Callable[[], str | None]) -> None:
        self._rehearsal, self._transport, self._stop_asked = rehearsal, transport, stop_asked
        self._config, robot = rehearsal.hardware, rehearsal.robot
        self._all_names = [self._config.joint_names.get(name, name) for name in robot.joint_names]
        self._names = [self._all_names[joint] for joint in rehearsal.joints]
        limits = self._config.limits
        self._max_speed = self._config.max_joint_speed or max(2 * limits.velocity, limits.velocity + 1)
        self._openings: dict[str, float] = {}

    def checks(self) -> list[Check]:
        deadline, missing = time.monotonic() + CONNECT_SECONDS, self._transport.missing(CONNECT_SECONDS)
        while (
            unheard := [name for name in self._names if name not in self._transport.measured()]
        ) and time.monotonic() < deadline:
            time.sleep(0.05)
        topic = self._config.joint_states
        actions = f"no server answers {', '.join(missing)}" if missing else "all are served"
        state = f"{topic} lacks {', '.join(unheard)}" if unheard else f"{topic} has every joint"
        checks = [Check("actions", not missing, actions), Check("state", not unheard, state)]
        if unheard:
            return checks
        rehearsal, readings = self._rehearsal, self._transport.measured()
        # A gripper reports in its own unit, not the model's, so assume that it is at the motion's first pose.
        pose = rehearsal.reference.joint_pos[0].copy()
        pose[rehearsal.idle] = rehearsal.robot.home[rehearsal.idle]
        for joint in (*rehearsal.joints, *rehearsal.idle):
            if reading := readings.get(self._all_names[joint]):
                pose[joint] = reading.position
        self._start, self._held = pose[rehearsal.joints], pose[rehearsal.idle]
        return [*checks, check_approach(rehearsal, pose)]

    def run(self, out: Path) -> tuple[Path, str | None]:
        """Run the motion, after `checks`. Return the episode's folder, and the reason for any early stop."""
        rehearsal, limits = self._rehearsal, self._rehearsal.pace
        measured = self._start
        approach = approach_seconds(measured, rehearsal.positions[0], limits)
        factor = slowdown(rehearsal.positions, limits)
        curve = whole_curve(measured, rehearsal.positions, approach, factor)
        recorder, stopped_by = HardwareRecorder(rehearsal, out, approach, factor), "the run broke"
        say(f"Moving: {approach:.1f} s to the start, then {curve.x[-1] - approach:.1f} s. Ctrl-C holds the arms.")
        try:
            stopped_by = self._danger(measured) or self._follow(curve, recorder, approach, factor)  # type: ignore[assignment]
        finally:
            if stopped_by and not self._transport.hold():
                say("THE ARMS DID NOT CONFIRM THE STOP. Use the emergency stop.")
            folder = recorder.close(stopped_by)
        return folder, stopped_by

    def _follow(
        self, curve: CubicHermiteSpline, recorder: HardwareRecorder, approach: float, factor: float
    ) -> str | None:
        rehearsal, start, sent, last_slot = self._rehearsal, 0, time.monotonic(), -1
        for side, joints in rehearsal.arms.items():
            own, start = slice(start, start + len(joints)), start + len(joints)
            self._transport.follow(side, self._names[own], curve.x, curve(curve.x)[:, own], curve(curve.x, 1)[:, own])
        while True:
            began = self._transport.started()
            if began is None and time.monotonic() - sent > 1 + approach / 4:
                return "the arms did not accept their trajectories"
            now = 0.0 if began is None else time.monotonic() - began
            wanted = curve(min(now, curve.x[-1]))
            if danger := self._danger(wanted):
                return danger
            if began is not None and (slot := int(now * CONTROL_HZ)) > last_slot:
                frame = min(round(max(0.0, now - approach) / factor * CONTROL_HZ), rehearsal.reference.frames - 1)
                planned = rehearsal.reference.joint_pos[frame]
                self._grip(planned)
                target, last_slot = planned.copy(), slot
                target[rehearsal.joints] = wanted
                command = Command(position=target, kp=0 * target, kd=0 * target)
                recorder.add(slot, command, self._measurement(planned, began))
            if now > curve.x[-1] + 0.2:
                return None
            time.sleep(_WATCH_SECONDS)

    def _danger(self, wanted: Array) -> str | None:
        heard, _, position, velocity, _ = self._sense()
        if (age := time.monotonic() - heard.min()) > self._config.max_state_age_s:
            return f"the robot's state is {1000 * age:.0f} ms old"
        error = np.nan_to_num(np.abs(position - wanted), nan=np.inf)
        if error.max() > self._config.max_following_error_rad:
            return f"following error: {self._names[error.argmax()]} is {error.max():.2f} rad off"
        for joint in np.flatnonzero(np.abs(velocity) > self._max_speed):
            return f"joint speed: {self._names[joint]} moves at {abs(velocity[joint]):.1f} rad/s"
        return self._stop_asked() or self._transport.fault()

    def _sense(self) -> Array:
        """Return the readings of the N commanded joints, shape (5, N), with a row for each `JointReading` field."""
        measured = self._transport.measured()
        return np.array([measured[name] for name in self._names]).T

    def _measurement(self, planned: Array, began: float) -> Measurement:
        """Return the measured state, with fingers at their planned and idle joints at their initial positions."""
        joints, (_, taken, *readings) = self._rehearsal.joints, self._sense()
        position, velocity, effort = planned.copy(), np.zeros_like(planned), np.full_like(planned, np.nan)
        position[self._rehearsal.idle] = self._held
        position[joints], velocity[joints], effort[joints] = readings
        return Measurement(float(taken.max()) - began, position, np.nan_to_num(velocity), effort)

    def _grip(self, planned: Array) -> None:
        robot = self._rehearsal.robot
        for side, wiring in self._config.arms.items():
            if not (wiring.gripper and robot.arms[side].gripper):
                continue
            opening = float(robot.arms[side].opening(dict(zip(robot.joint_names, planned, strict=True))))
            gripper, last = wiring.gripper, self._openings.get(side, -1.0)
            if abs(opening - last) > _GRIP_STEP or (opening != last and opening in (0, 1)):
                self._openings[side] = opening
                self._transport.grip(side, gripper.closed + opening * (gripper.open - gripper.closed))
