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
from reenact.geometry.rotations import about_z, heading, multiply, up_of
from reenact.geometry.series import eased
from reenact.hardware.checks import Check, Rehearsal
from reenact.hardware.recorder import HardwareRecorder
from reenact.hardware.timing import approach_seconds
from reenact.progress import say
from reenact.wire.cdr import MalformedMessageError
from reenact.wire.unitree import codec
from reenact.wire.unitree.link import Link

LISTEN_SECONDS = 1.5
CONNECT_SECONDS = 10
APPROACH_GAINS = (80.0, 3.0)
DAMPING = 8.0
MAX_TILT_DEG = 45
_WATCH_SECONDS = 0.005


class G1Run:
    def __init__(self, rehearsal: Rehearsal, link: Link, stop_asked: Callable[[], str | None]) -> None:
        self._rehearsal, self._link, self._stop_asked = rehearsal, link, stop_asked
        self._config, self._robot, self._reference = rehearsal.hardware, rehearsal.robot, rehearsal.reference
        settings = rehearsal.replay.control.updated(controller=rehearsal.trace.header.controller.name)
        self._controller, self._info = Controllers(self._robot, settings).choose(self._reference)
        # Once ahead of time, so that its tables are not built while the robot waits for the first command.
        self._controller.reset(self._reference, next(rehearsal.trace.states()))
        self._motors = self._robot.index(codec.BODY_MOTORS)
        self._low: codec.LowState | None = None
        self._heard = -math.inf

    def checks(self) -> list[Check]:
        deadline, others = time.monotonic() + CONNECT_SECONDS, False
        while time.monotonic() < deadline:
            others |= self._link.newest("rt/lowcmd") is not None
            if self._listen():
                deadline = min(deadline, time.monotonic() + LISTEN_SECONDS)
            time.sleep(_WATCH_SECONDS)
        same = self._info.weights == self._rehearsal.trace.header.controller.weights
        weights = "the" if same else "other than the"
        use = "another program is commanding the robot; release it first" if others else "nobody else publishes it"
        return [
            Check("controller", same, f"{self._info.name} has {weights} rehearsal's weights"),
            Check("state", self._low is not None, "rt/lowstate comes" if self._low else "nothing comes on rt/lowstate"),
            Check("rt/lowcmd", not others, use),
        ]

    def run(self, out: Path) -> tuple[Path, str | None]:
        """The episode's folder, and what stopped it early, if anything. It always ends in damping."""
        measured = self._state(0, np.array([1.0, 0, 0, 0])).joint_pos
        ticks = math.ceil(CONTROL_HZ * approach_seconds(measured, self._reference.joint_pos[0], self._config.limits))
        recorder, stopped_by = HardwareRecorder(self._rehearsal, out, ticks / CONTROL_HZ, 1.0), "the run broke"
        say(f"Moving: {ticks / CONTROL_HZ:.1f} s to the start, then the episode. It ends in damping, as Ctrl-C does.")
        try:
            stopped_by = self._drive(measured, ticks, recorder)  # type: ignore[assignment]
        finally:
            for _ in range(CONTROL_HZ):
                self._send(Command(position=0 * measured, kp=0 * measured, kd=np.full(len(measured), DAMPING)))
                time.sleep(1 / CONTROL_HZ)
            folder = recorder.close(stopped_by)
        return folder, stopped_by

    def _drive(self, measured: Array, approach: int, recorder: HardwareRecorder) -> str | None:
        reference, due, turn = self._reference, time.monotonic(), np.array([1.0, 0, 0, 0])
        assert reference.root_pose is not None
        kp, kd = np.outer(APPROACH_GAINS, np.ones(len(measured)))
        for frame in range(-approach, reference.frames):
            while True:
                self._listen()
                if (age := time.monotonic() - self._heard) > self._config.max_state_age_s:
                    return f"the robot's state is {1000 * age:.0f} ms old"
                if (left := due - time.monotonic()) <= 0:
                    break
                time.sleep(min(left, _WATCH_SECONDS))
            due += 1 / CONTROL_HZ
            if frame <= 0:  # The IMU's heading is arbitrary, so the world is turned to fit the reference's.
                own = heading(self._state(0, np.array([1.0, 0, 0, 0])).root_pose[3:])
                turn = about_z(heading(reference.root_pose[0, 3:]) - own)
            state, share = self._state(max(0, frame), turn), min(1, 1 + frame / approach)
            wanted = reference.joint_pos[max(0, frame)]
            wanted = wanted if frame >= 0 else measured + eased(share) * (wanted - measured)
            if danger := self._danger(state, wanted):
                return danger
            if frame == 0:
                self._controller.reset(reference, state)
            command = self._controller.step(state) if frame >= 0 else Command(position=wanted, kp=kp, kd=kd)
            if not isinstance(command, Command) or not np.isfinite(command.position).all():
                return "the controller gave no usable command"
            self._send(command)
            recorder.add(command, state.joint_pos, state.joint_vel, (state.root_pose, state.root_vel))
        return None

    def _danger(self, state: State, wanted: Array) -> str | None:
        assert self._reference.root_pose is not None
        # The mean, because a policy strays far from the reference with single joints, as it must to balance.
        if not (error := np.abs(state.joint_pos - wanted).mean()) <= self._config.max_following_error_rad:
            return f"following error: the joints are {error:.2f} rad off on average"
        ups = up_of(*state.root_pose[3:]), up_of(*self._reference.root_pose[state.frame, 3:])
        if not np.dot(*ups) >= math.cos(math.radians(MAX_TILT_DEG)):
            return f"following error: the robot leans over {MAX_TILT_DEG}° from the reference"
        return self._stop_asked()

    def _listen(self) -> bool:
        with contextlib.suppress(MalformedMessageError):
            if data := self._link.newest("rt/lowstate"):
                self._low, self._heard = codec.decode_low_state(data), time.monotonic()
                return True
        return False

    def _state(self, frame: int, turn: Array) -> State:
        """A G1 does not know where it is, so it is taken to be on the reference's path."""
        assert self._low and self._reference.root_pose is not None
        rates = self._rehearsal.trace.header.rates
        state = state_from_motors(
            self._robot, self._low, frame, frame * rates.steps_per_frame, frame / rates.control_hz
        )
        state.root_pose[:] = *self._reference.root_pose[frame, :3], *multiply(turn, state.root_pose[3:])
        return state

    def _send(self, command: Command) -> None:
        assert self._low
        parts = [command.position, command.velocity, command.torque, command.kp, command.kd]
        motors = np.stack([0 * command.kp if part is None else part for part in parts], axis=1)
        self._link.send("rt/lowcmd", codec.encode_low_command(motors[self._motors], self._low.machine))
