"""The `external` controller: whatever program commands a G1 over DDS, in real time."""

import dataclasses
import time

import numpy as np

from reenact.control.external.bridge import Bridge
from reenact.control.external.g1_adapter import G1Adapter
from reenact.control.servos import dex3_joints, require_floating, within_lead
from reenact.control.sonic.joints import sonic_joints
from reenact.data import Command, ControllerInfo, GiveUp, Reference, State
from reenact.errors import ReenactError
from reenact.progress import say
from reenact.robots import Robot
from reenact.robots.g1 import MUJOCO_ORDER
from reenact.settings import ControlSettings
from reenact.wire.stream import MOTION_VERSION, TOKEN_VERSION, encode_stream, encode_switches

WATCHDOG_SECONDS = 0.5
ENGAGE_SECONDS = 120
# NVIDIA's binary moves to its default pose for 3 s before it will start, already with real gains.
_RAMP_SECONDS = 3.5
_SETTLE_SECONDS = 0.2
_MAX_LAG = 0.1
# Frames sent ahead. SONIC's encoder looks 45 frames ahead.
_WINDOW = 60


class External:
    def __init__(self, robot: Robot, settings: ControlSettings) -> None:
        require_floating(robot, "external")
        robot.index(MUJOCO_ORDER, "An external controller drives the G1")
        self._g1, self._isaac = G1Adapter(robot), robot.index(sonic_joints().names)
        self._fingers = dex3_joints(robot)
        self._where = f"DDS domain {settings.external_domain} and ZMQ port {settings.external_port}, on loopback"
        self._bridge = Bridge(settings.external_domain, settings.external_port)
        self._first_heard: float | None = None
        self.info = ControllerInfo(
            name="external",
            actuation=sonic_joints().actuation,
            tracked=sonic_joints().names,
            steps_per_tick=1,
            wall_clock=True,
            notes=("The controller runs on the wall clock, so no two runs are alike. Each can be verified.",),
        )

    def info_for(self, reference: Reference) -> ControllerInfo:
        if not (model := reference.tokens and reference.tokens.model):
            return self.info
        note = f"The tokens are those of SONIC's {model} model. The other program must run that model's decoder."
        return dataclasses.replace(self.info, notes=(*self.info.notes, note))

    def reset(self, reference: Reference, state: State) -> None:
        """Hold the robot in its first state until the other program has taken over."""
        self._reference, held = reference, self._g1.messages(state)
        self._g1.forget()
        if self._first_heard is None:
            say(f"Waiting for the external controller: {self._where}.")
        # NVIDIA's program latches `start` only in planner mode, and reads the stream only after leaving that mode.
        began, engage = time.monotonic(), encode_switches(start=True, stop=False, planner=True)
        while not self._is_engaged(began):
            if self._g1.hear(self._bridge.exchange(held, [engage])):
                self._first_heard = self._first_heard or time.monotonic()
            elif time.monotonic() - began > ENGAGE_SECONDS:
                damaged = f" {self._g1.rejected} of its commands failed their CRC." if self._g1.rejected else ""
                raise ReenactError(f"No controller took over within {ENGAGE_SECONDS} s on {self._where}.{damaged}")
            time.sleep(0.05)
        for stream in [encode_switches(start=True, stop=False, planner=False)] * 3 + [self._stream(0)] * 2:
            self._g1.hear(self._bridge.exchange(held, [stream]))
            time.sleep(0.02)
        self._origin = self._last_heard = time.monotonic()

    def step(self, state: State) -> Command | GiveUp:
        stream = [] if state.step % state.rates.steps_per_frame or not state.step else [self._stream(state.frame)]
        messages, lag = self._g1.messages(state), time.monotonic() - self._origin - state.time
        time.sleep(max(0.0, -lag))
        if lag > _MAX_LAG:  # Do not catch up: the other program would see physics run too fast.
            self._origin += lag
        if self._g1.hear(self._bridge.exchange(messages, stream)):
            self._last_heard = time.monotonic()
        elif time.monotonic() - self._last_heard > WATCHDOG_SECONDS:
            self._first_heard = None
            return GiveUp(f"the external controller was silent for {WATCHDOG_SECONDS} s")
        late = {"late": np.array([lag])} if lag > 1 / state.rates.physics_hz else {}
        # Targets for a hand that has had no command yet. They are clamped, or it would close with full force.
        wanted, fingers = self._reference.joint_pos[state.frame].copy(), self._fingers
        wanted[fingers] = within_lead(wanted[fingers], state.joint_pos[fingers])
        return self._g1.command(wanted, late)

    def _is_engaged(self, began: float) -> bool:
        now = time.monotonic()
        return self._g1.is_held and now - (self._first_heard or now) > _RAMP_SECONDS and now - began > _SETTLE_SECONDS

    def _stream(self, frame: int) -> bytes:
        reference, last = self._reference, self._reference.frames - 1
        assert reference.root_pose is not None and reference.root_vel is not None
        wanted = reference.joint_pos[min(frame + 1, last)].astype(np.float32)
        hands = {f"{side}_hand_joints": wanted[joints] for side, joints in self._g1.hands.items()}
        if reference.tokens:
            token = {"token_state": reference.tokens.values[frame].astype(np.float32), "frame_index": np.array([frame])}
            return encode_stream("pose", TOKEN_VERSION, token | hands)
        frames = np.arange(frame, frame + _WINDOW)
        rows = np.minimum(frames, last)
        motion = {
            "joint_pos": reference.joint_pos[rows][:, self._isaac].astype(np.float32),
            "joint_vel": reference.joint_vel[rows][:, self._isaac].astype(np.float32),
            "body_quat": reference.root_pose[rows, 3:].astype(np.float32),
            # Our own additions, for TWIST2. NVIDIA's program ignores fields that it does not know.
            "root_position": reference.root_pose[rows, :3].astype(np.float32),
            "root_velocity": reference.root_vel[rows].astype(np.float32),
        }
        return encode_stream("pose", MOTION_VERSION, motion | {"frame_index": frames} | hands)
