"""A locomotion policy on the legs and waist, and servos on the arms."""

import numpy as np

from reenact.control.legs import LegPolicy
from reenact.control.servos import require_floating
from reenact.control.steering import Steering
from reenact.data import Command, ControllerInfo, Reference, State
from reenact.kinematics.forward import Kinematics
from reenact.robots import Robot
from reenact.settings import ControlSettings


class Decoupled:
    def __init__(self, robot: Robot, settings: ControlSettings) -> None:
        require_floating(robot, "decoupled")
        self._legs, self._kinematics = LegPolicy(robot, settings.policy), Kinematics(robot)
        self._velocity_share, self._weight_share = robot.feedforward
        self.info: ControllerInfo = self._legs.policy.info("decoupled", tracked=robot.group("arms"))

    def reset(self, reference: Reference, state: State) -> None:
        self._reference, self._steering = reference, Steering(reference.starting_at(state.root_pose[:2].tolist()))
        self._legs.reset()

    def step(self, state: State) -> Command:
        legs = self._legs
        heading_for = self._steering.velocity(state, legs.policy.gait.stride.item())
        targets = legs.step(state.qpos[None], state.qvel[None], np.array([heading_for]))

        frame = min(state.frame + 1, self._reference.frames - 1)
        velocity = self._velocity_share * self._reference.joint_vel[frame]
        torque = self._weight_share * self._kinematics.holding_torque(state.joint_pos, state.root_pose)
        velocity[legs.servos.joints] = torque[legs.servos.joints] = 0
        return legs.servos.command(self._reference.joint_pos[frame], targets[0], velocity=velocity, torque=torque)
