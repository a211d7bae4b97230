"""Serving our own controllers over DDS and ZMQ, in the role of NVIDIA's deploy program."""

import contextlib
import dataclasses
import time
from typing import Any

import numpy as np

from reenact.control.choose import Controllers
from reenact.control.servos import within_lead
from reenact.control.sonic.joints import sonic_joints
from reenact.control.sonic.standing import standing_reference
from reenact.control.tracker import Tracker
from reenact.data import CONTROL_HZ, DEFAULT_RATES, SIMPLES_MODEL, Array, Command, Rates, Reference, State, Tokens
from reenact.errors import InputError, ReenactError
from reenact.progress import Notes, say
from reenact.robots import load_robot
from reenact.settings import ControlSettings
from reenact.wire.cdr import MalformedMessageError
from reenact.wire.stream import StreamMessage, decode_stream
from reenact.wire.unitree import codec
from reenact.wire.unitree.link import Link

STATE_TIMEOUT_SECONDS = 0.5
_HAND_GAINS = (1.5, 0.1)
# The terms for which the stream must have `root_position` and `root_velocity`.
_OF_THE_ROOTS_PATH = tuple(
    f"motion_{link}_{part}" for link in ("base", "anchor") for part in ("height", "lin", "planar", "ang", "yaw")
)


class Server:
    """Holds the robot's current pose until motion or tokens arrive, and ends on a stop command."""

    def __init__(self, settings: ControlSettings) -> None:
        if settings.controller not in ("sonic", "twist2", "tracker"):
            raise InputError(f"sonic, twist2 and tracker can follow a stream, and {settings.controller} cannot.")
        self._robot = load_robot("g1")
        self._standing = dataclasses.replace(standing_reference(self._robot), whole_body=True)
        self._body, self._isaac = self._robot.index(codec.BODY_MOTORS), self._robot.index(sonic_joints().names)
        self._settings, self._link = settings, Link(settings.external_domain)
        # Load the controllers for motion and for tokens in advance, since loading later would trip the watchdog.
        tokens = dataclasses.replace(self._standing, tokens=Tokens(np.zeros((1, 64))))
        self._for_motion: Any
        self._for_motion, info = Controllers(self._robot, settings).choose(tokens)
        if info.needs_odometry:
            raise InputError(f"The policy observes {', '.join(info.needs_odometry)}, which a G1 does not report.")
        self._for_tokens, self._token_notes = self._for_motion, tuple[str, ...]()
        if settings.controller == "sonic":
            of_simple = dataclasses.replace(tokens, tokens=Tokens(np.zeros((1, 64)), SIMPLES_MODEL))
            try:
                self._for_tokens, info = Controllers(self._robot, settings).choose(of_simple)
            except InputError:  # Motion does not need that model; the notes warn that tokens use another.
                info = self._for_motion.info_for(of_simple)
            self._token_notes = info.notes
        terms = self._for_motion.policy.spec.terms if isinstance(self._for_motion, Tracker) else ()
        self._needs_root = any(term.name.startswith(_OF_THE_ROOTS_PATH) for term in terms)
        self._reference: Reference | None = None
        self._following: Any = None
        self._hands: dict[str, Array] = {}
        self._fingers: dict[str, Array] = {}
        self._notes = Notes()

    def run(self) -> None:
        import zmq

        with zmq.Context() as context, context.socket(zmq.SUB) as stream:
            stream.linger = 0
            stream.subscribe(b"")
            stream.connect(f"tcp://127.0.0.1:{self._settings.external_port}")
            say(f"Serving {self._settings.controller} in DDS domain {self._settings.external_domain}, on loopback.")
            heard_at, due = float("inf"), time.monotonic()
            while True:
                # Each frame of the stream triggers a step. Without frames, the clock does.
                cued = stream.poll(max(0, round((due - time.monotonic()) * 1000)))
                due = time.monotonic() + (1.5 if cued else 1) / CONTROL_HZ
                while stream.poll(0):
                    with contextlib.suppress(MalformedMessageError, KeyError):
                        if not self._hear(decode_stream(stream.recv())):
                            return
                with contextlib.suppress(MalformedMessageError):
                    if data := self._link.newest("rt/lowstate"):
                        self._answer(codec.decode_low_state(data))
                        heard_at = time.monotonic()
                if time.monotonic() - heard_at > STATE_TIMEOUT_SECONDS:
                    raise ReenactError(f"No state came from the robot for {STATE_TIMEOUT_SECONDS} s.")

    def _hear(self, message: StreamMessage) -> bool:
        fields = message.fields
        if message.topic == "command":
            if fields["planner"].any():
                self._reference, self._following = None, None
            return not fields["stop"].any()
        if message.topic == "pose":
            self._hands = {side: fields[key] for side in codec.HAND_MOTORS if (key := f"{side}_hand_joints") in fields}
            self._reference = self._reference_of(fields)
        return True

    def _reference_of(self, fields: dict[str, Any]) -> Reference:
        if "token_state" in fields:
            if self._settings.controller != "sonic":
                raise InputError("The stream has SONIC's tokens, which only sonic can follow.")
            self._notes.say(self._token_notes)
            return dataclasses.replace(self._standing, tokens=Tokens(fields["token_state"].reshape(1, -1)))
        frames = len(fields["joint_pos"])
        joint_pos, joint_vel = np.zeros((2, frames, len(self._robot.joint_names)))
        joint_pos[:, self._isaac], joint_vel[:, self._isaac] = fields["joint_pos"], fields["joint_vel"]
        root_pose = np.tile(self._standing.root_pose, (frames, 1))  # type: ignore[arg-type]
        root_pose[:, 3:] = fields["body_quat"].reshape(frames, -1)[:, :4]
        root_vel = np.zeros((frames, 6))
        if "root_velocity" in fields:
            root_pose[:, :3], root_vel[:] = fields["root_position"], fields["root_velocity"]
        elif self._needs_root:
            raise InputError("The policy needs the fields root_position and root_velocity, which the stream lacks.")
        return dataclasses.replace(
            self._standing, joint_pos=joint_pos, joint_vel=joint_vel, root_pose=root_pose, root_vel=root_vel
        )

    def _answer(self, low: codec.LowState) -> None:
        motors = np.zeros((len(self._robot.joint_names), 5))
        if self._reference is None:
            motors[self._body, 0] = low.motors[:, 0]
            motors[self._isaac, 3:] = np.c_[sonic_joints().kp, sonic_joints().kd]
        else:
            state = state_from_motors(self._robot, low)
            controller = self._for_tokens if self._reference.tokens else self._for_motion
            if self._following is controller:
                self._following.follow(self._reference)
            else:
                controller.reset(self._reference, state)
            self._following, command = controller, controller.step(state)
            assert isinstance(command, Command)
            motors[:, 0], motors[:, 3], motors[:, 4] = command.position, command.kp, command.kd
        self._link.send("rt/lowcmd", codec.encode_low_command(motors[self._body], low.machine))
        for side, targets in self._hands.items():
            if data := self._link.newest(f"rt/dex3/{side}/state"):
                self._fingers[side] = codec.decode_hand_state(data)[:, 0]
            if side in self._fingers:
                targets = within_lead(targets.reshape(7), self._fingers[side])
                hand = np.c_[targets, np.zeros((7, 2)), np.tile(_HAND_GAINS, (7, 1))]
                self._link.send(f"rt/dex3/{side}/cmd", codec.encode_hand_command(hand))


def state_from_motors(robot: Any, low: codec.LowState, frame: int = 0, rates: Rates = DEFAULT_RATES) -> State:
    """Return the state that a G1 can measure. The base's position and linear velocity are zero."""
    layout, body = robot.layout, robot.index(codec.BODY_MOTORS)
    qpos, qvel = np.zeros(layout.nq), np.zeros(layout.nv)
    qpos[layout.qpos_index[body]], qvel[layout.qvel_index[body]] = low.motors.T
    qpos[layout.root.pose][3:] = low.imu.quaternion / np.linalg.norm(low.imu.quaternion)
    qvel[layout.root.velocity][3:] = low.imu.gyroscope
    return State(0, frame, frame * rates.steps_per_frame, frame / rates.control_hz, qpos, qvel, layout, rates)
