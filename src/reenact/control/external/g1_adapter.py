"""A simulated state as a G1 would report it, and a G1's commands as ours."""

import contextlib
from collections.abc import Mapping
from typing import Any

import mujoco
import numpy as np

from reenact.data import Array, Command, State
from reenact.kinematics.forward import Kinematics
from reenact.robots import Robot
from reenact.wire.cdr import MalformedMessageError
from reenact.wire.unitree import codec


class G1Adapter:
    def __init__(self, robot: Robot) -> None:
        self._robot, self._kinematics = robot, Kinematics(robot)
        self._torso = self._kinematics.body_id("torso_link")
        self.body = robot.index(codec.BODY_MOTORS, "Unitree's interface is the G1's")
        hands = {side: names for side, names in codec.HAND_MOTORS.items() if names[0] in robot.joint_names}
        self.hands = {side: robot.index(names) for side, names in hands.items()}
        self.forget()

    def forget(self) -> None:
        self._motors = np.zeros((len(self._robot.joint_names), 5))
        self._motors[:, 3:] = self._robot.gains.T
        self._commanded = np.zeros(len(self._motors), dtype=bool)
        self.rejected = 0

    def messages(self, state: State, **more: Any) -> dict[str, bytes]:
        """Return the G1's state messages by topic. `more` are further fields of the `LowState`."""
        if state.effort is not None:
            more["efforts"] = state.effort[self.body]
        motors = np.stack([state.joint_pos, state.joint_vel], axis=1)
        pelvis = codec.Imu(state.root_pose[3:], state.root_vel[3:])
        low = codec.LowState(round(state.time * 1000), pelvis, motors[self.body], **more)
        return {
            "rt/secondary_imu": codec.encode_imu(self._torso_imu(state)),
            "rt/lowstate": codec.encode_low_state(low),
        } | {f"rt/dex3/{side}/state": codec.encode_hand_state(motors[joints]) for side, joints in self.hands.items()}

    def hear(self, messages: Mapping[str, bytes]) -> bool:
        """Store new commands, and return True if the body got one. Like the robot, drop any that fails its CRC."""
        for side, joints in self.hands.items():
            with contextlib.suppress(KeyError, MalformedMessageError):
                self._motors[joints] = codec.decode_hand_command(messages[f"rt/dex3/{side}/cmd"])
                self._commanded[joints] = True
        if "rt/lowcmd" not in messages:
            return False
        try:
            self._motors[self.body], self._commanded[self.body] = codec.decode_low_command(messages["rt/lowcmd"]), True
        except MalformedMessageError:
            self.rejected += 1
            return False
        return True

    @property
    def is_held(self) -> bool:
        """Whether the body's command has real gains, and not just damping."""
        return bool(self._commanded[self.body].all() and self._motors[self.body, 3].max() > 5)

    def command(self, wanted: Array, signals: dict[str, Array]) -> Command:
        """Return the newest command of each motor. Joints that have had none go to `wanted`."""
        position, velocity, torque, kp, kd = self._motors.T.copy()
        position = np.where(self._commanded, position, wanted)
        return Command(position=position, velocity=velocity, torque=torque, kp=kp, kd=kd, signals=signals)

    def _torso_imu(self, state: State) -> codec.Imu:
        model, data, layout = self._kinematics.model, self._kinematics.data, self._robot.layout
        assert layout.root
        self._kinematics.update(state.joint_pos, state.root_pose)
        data.qvel[layout.qvel_index], data.qvel[layout.root.velocity] = state.joint_vel, state.root_vel
        mujoco.mj_comPos(model, data)
        mujoco.mj_comVel(model, data)
        return codec.Imu(data.xquat[self._torso], data.cvel[self._torso, :3] @ data.xmat[self._torso].reshape(3, 3))
