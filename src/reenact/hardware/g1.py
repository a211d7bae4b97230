"""Running a rehearsal on a G1 through rt/lowcmd, with the controller that ran in simulation."""

import contextlib
import math
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np

from reenact.control import Controllers
from reenact.control.external.server import state_from_motors
from reenact.data import CONTROL_HZ, Array, Command, State
from reenact.geometry.rotations import about_z, heading, multiply
from reenact.geometry.series import eased
from reenact.hardware.approach import check_approach
from reenact.hardware.checks import Check, Rehearsal
from reenact.hardware.g1_watchdogs import G1Watchdogs
from reenact.hardware.recorder import HardwareRecorder, Measurement
from reenact.hardware.repeater import Repeater
from reenact.hardware.timing import approach_seconds
from reenact.kinematics.forward import Kinematics
from reenact.progress import say
from reenact.robots.g1 import FULL_VARIANTS, POSING_GAINS, variants_with
from reenact.wire.cdr import MalformedMessageError
from reenact.wire.unitree import codec
from reenact.wire.unitree.link import Link
from reenact.wire.unitree.motion_switcher import ModeClient

LISTEN_SECONDS = 1.5
CONNECT_SECONDS = 10
DAMPING = 8.0
_WATCH_SECONDS, _CATCH_UP_SECONDS = 0.005, 0.2
_LOADING_FRAMES = CONTROL_HZ // 2
_UNTURNED = np.array([1.0, 0, 0, 0])


class G1Run:
    def __init__(self, rehearsal: Rehearsal, link: Link, stop_asked: Callable[[], str | None]) -> None:
        self._rehearsal, self._link, self._stop_asked = rehearsal, link, stop_asked
        self._config, self._robot, self._reference = rehearsal.hardware, rehearsal.robot, rehearsal.reference
        settings = rehearsal.replay.control.updated(controller=rehearsal.trace.header.controller.name)
        self._controller, self._info = Controllers(self._robot, settings).choose(self._reference)
        # Reset once in advance, so that the controller's tables are not built while the robot waits for a command.
        self._controller.reset(self._reference, next(rehearsal.trace.states()))
        self._motors, self._watchdogs = self._robot.index(codec.BODY_MOTORS), G1Watchdogs(rehearsal)
        self._motor_of_joint, self._kinematics = np.argsort(self._motors), Kinematics(self._robot)
        self._low: codec.LowState | None = None
        self._heard = -math.inf

    def checks(self) -> list[Check]:
        began, others, switcher, first_heard = time.monotonic(), False, ModeClient(self._link), math.inf
        while (now := time.monotonic()) < began + CONNECT_SECONDS:
            others |= self._link.newest("rt/lowcmd") is not None
            switcher.poll()
            if self._listen():
                first_heard = min(first_heard, now)
            if switcher.mode is not None and now > first_heard + LISTEN_SECONDS:
                break
            time.sleep(_WATCH_SECONDS)
        same = self._info.weights == self._rehearsal.trace.header.controller.weights
        weights = Check(
            "controller", same, f"{self._info.name} {'has' if same else 'does not have'} the rehearsal's weights"
        )
        if not self._low:
            return [weights, Check("state", False, "no message arrives on rt/lowstate")]
        self._start = self._state(0, _UNTURNED).joint_pos
        use = "another program is commanding the robot; release it first" if others else "nobody else publishes it"
        trouble = self._watchdogs.motors(self._low)
        return [
            weights,
            Check("state", True, "rt/lowstate is being received"),
            self._variant(self._low.machine),
            _released(switcher.mode),
            Check("rt/lowcmd", not others, use),
            Check("motors", not trouble, trouble or "none is hot or reports a fault"),
            check_approach(self._rehearsal, self._start),
        ]

    def _variant(self, machine: int) -> Check:
        stated = self._config.mode_machine
        expected = [stated] if stated else variants_with(self._robot.effort_limit)
        if machine in expected:
            return Check("mode_machine", True, f"{machine}, as {'rig.yaml' if stated else 'the model'} has it")
        if machine not in FULL_VARIANTS:
            return Check("mode_machine", False, f"{machine} is not a G1 with 29 joints and a free waist")
        remedy = f"if the policy suits this robot, set `mode_machine: {machine}` in rig.yaml"
        return Check("mode_machine", False, f"{machine} has other motors than the model; {remedy}")

    def run(self, out: Path) -> tuple[Path, str | None]:
        """Run the motion, after `checks`, and end in damping. Return the folder and the reason for any early stop."""
        start, limits = self._start, self._rehearsal.pace
        ticks = math.ceil(CONTROL_HZ * approach_seconds(start, self._reference.joint_pos[0], limits))
        recorder, stopped_by = HardwareRecorder(self._rehearsal, out, ticks / CONTROL_HZ, 1.0), "the run broke"
        damping = self._encoded(Command(position=0 * start, kp=0 * start, kd=np.full(len(start), DAMPING)))
        say(f"Moving: {ticks / CONTROL_HZ:.1f} s to the start, then the episode. It ends in damping, as Ctrl-C does.")
        try:
            with Repeater(self._link, damping, self._config.max_state_age_s + 1 / CONTROL_HZ) as repeater:
                stopped_by = self._drive(ticks, repeater, recorder)  # type: ignore[assignment]
        finally:
            folder = recorder.close(stopped_by)
        return folder, stopped_by

    def _drive(self, approach: int, repeater: Repeater, recorder: HardwareRecorder) -> str | None:
        # States that came while the run was prepared may still be on their way in.
        self._heard = time.monotonic()
        reference, due, turn, first_tick = self._reference, self._heard + _CATCH_UP_SECONDS, _UNTURNED, None
        assert reference.root_pose is not None
        judged = None
        for frame in range(-approach, reference.frames):
            if trouble := self._wait_until(due):
                return trouble
            assert self._low
            due += 1 / CONTROL_HZ
            if frame <= 0:  # The IMU's heading is arbitrary, so the world is turned to fit the reference's.
                turn = about_z(heading(reference.root_pose[0, 3:]) - heading(self._state(0, _UNTURNED).root_pose[3:]))
            state, share = self._state(max(0, frame), turn), min(1, 1 + frame / approach)
            wanted = reference.joint_pos[max(0, frame)]
            wanted = wanted if frame >= 0 else self._start + eased(share) * (wanted - self._start)
            is_new, judged, start = self._low is not judged, self._low, self._start if frame < 0 else None
            if danger := (is_new and self._watchdogs.motion(state, wanted, start)) or self._stop_asked():
                return danger
            if frame == 0:
                self._controller.reset(reference, state)
            command = self._controller.step(state) if frame >= 0 else self._posing(state, wanted, approach + frame)
            if not isinstance(command, Command) or not np.isfinite(command.position).all():
                return "the controller gave no usable command"
            if repeater.is_damping:
                return "a command came too late"
            repeater.send(self._encoded(command))
            first_tick = self._low.milliseconds if first_tick is None else first_tick
            seconds = (self._low.milliseconds - first_tick) % 2**32 / 1000
            joints = state.joint_pos, state.joint_vel, self._low.efforts[self._motor_of_joint]
            recorder.add(approach + frame, command, Measurement(seconds, *joints, (state.root_pose, state.root_vel)))
        return None

    def _posing(self, state: State, wanted: Array, frames: int) -> Command:
        """Return an approach command. Gravity compensation ramps in, as Unitree's gains alone let the torso sag."""
        kp, kd = POSING_GAINS[self._motor_of_joint].T
        weight = self._kinematics.holding_torque(state.joint_pos, state.root_pose)
        return Command(position=wanted, kp=kp, kd=kd, torque=min(1, frames / _LOADING_FRAMES) * weight)

    def _wait_until(self, due: float) -> str | None:
        """Wait until `due`. Return a reason to stop if the robot's state goes stale or a motor is hot or faulty."""
        while True:
            if self._listen() and self._low and (trouble := self._watchdogs.motors(self._low)):
                return trouble
            if (age := time.monotonic() - self._heard) > self._config.max_state_age_s:
                return f"the robot's state is {1000 * age:.0f} ms old"
            if (left := due - time.monotonic()) <= 0:
                return None
            time.sleep(min(left, _WATCH_SECONDS))

    def _listen(self) -> bool:
        with contextlib.suppress(MalformedMessageError):
            if data := self._link.newest("rt/lowstate"):
                self._low, self._heard = codec.decode_low_state(data), time.monotonic()
                return True
        return False

    def _state(self, frame: int, turn: Array) -> State:
        """Return the measured state. A G1 has no odometry, so its base position is taken from the reference."""
        assert self._low and self._reference.root_pose is not None
        state = state_from_motors(self._robot, self._low, frame, self._rehearsal.trace.header.rates)
        state.root_pose[:] = *self._reference.root_pose[frame, :3], *multiply(turn, state.root_pose[3:])
        return state

    def _encoded(self, command: Command) -> bytes:
        assert self._low
        parts = [command.position, command.velocity, command.torque, command.kp, command.kd]
        motors = np.stack([0 * command.kp if part is None else part for part in parts], axis=1)
        return codec.encode_low_command(motors[self._motors], self._low.machine)


def _released(mode: str | None) -> Check:
    if mode is None:
        return Check("built-in controller", False, "the motion switcher does not answer, so it may still run")
    running = f"its mode {mode!r} controls the motors; release it first"
    return Check("built-in controller", not mode, running if mode else "the motion switcher says that it is released")
