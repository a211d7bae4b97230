"""A locomotion policy on the legs and waist, and servos on the arms."""

import numpy as np

from reenact.assets import resolve
from reenact.control.servos import Servos, require_floating
from reenact.control.steering import Steering
from reenact.control.walking import Walker
from reenact.data import Command, ControllerInfo, Reference, State
from reenact.kinematics.forward import Kinematics
from reenact.robots import Robot
from reenact.settings import ControlSettings


class Decoupled:
    def __init__(self, robot: Robot, settings: ControlSettings) -> None:
        require_floating(robot, "decoupled")
        self._walker = Walker(resolve(settings.policy) if settings.policy else robot.policy("decoupled"), robot)
        policy = self._walker.policy
        self._is_arm = np.isin(policy.joint_names, robot.group("arms"))
        self._legs = policy.joints[~self._is_arm]
        self._servos = Servos(robot, self._legs, policy.kp[~self._is_arm], policy.kd[~self._is_arm])
        self._kinematics = Kinematics(robot)
        self.info = ControllerInfo(
            name="decoupled", actuation=policy.actuation, tracked=robot.group("arms"), weights=policy.weights
        )

    def reset(self, reference: Reference, state: State) -> None:
        # The scene decides where a robot stands whose episode does not.
        self._reference, self._steering = reference, Steering(reference.starting_at(state.root_pose[:2].tolist()))
        self._walker.reset()
        self._targets = self._walker.policy.default

    def step(self, state: State) -> Command:
        joints, joint_pos = self._walker.policy.joints, state.joint_pos
        # The policy is shown its arms at rest where it last asked for them; seeing the real ones, it would fight.
        shown_pos = np.where(self._is_arm, self._targets, joint_pos[joints])
        shown_vel = np.where(self._is_arm, 0.0, state.joint_vel[joints])
        heading_for = self._steering.velocity(state, self._walker.stride)
        self._targets = self._walker.step(state, shown_pos, shown_vel, heading_for)

        frame = min(state.frame + 1, self._reference.frames - 1)
        velocity = self._reference.joint_vel[frame].copy()
        torque = self._kinematics.holding_torque(joint_pos, state.root_pose)
        velocity[self._legs] = torque[self._legs] = 0
        wanted = self._reference.joint_pos[frame]
        return self._servos.command(wanted, self._targets[~self._is_arm], velocity=velocity, torque=torque)
