"""Sharing a robot's joints between a policy and the joints' own servos."""

from collections.abc import Collection
from typing import Any

import numpy as np

from reenact.control.policy import JointSpec
from reenact.data import Array, Command
from reenact.errors import InputError
from reenact.robots import Robot
from reenact.wire.unitree.codec import HAND_MOTORS


class Servos:
    """The policy's joints take its gains and targets. The others, such as fingers, follow the reference."""

    def __init__(self, robot: Robot, joints: JointSpec, taken_over: Collection[str] = ()) -> None:
        """`taken_over` are joints of the policy that are left to their own servos all the same."""
        known = np.isin(joints.names, list(taken_over), invert=True)
        places = robot.index(joints.names)[known]
        self.kp, self.kd = robot.gains.copy()
        self.kp[places], self.kd[places] = joints.kp[known], joints.kd[known]
        used = np.isin(joints.driven, list(taken_over), invert=True)
        self.actions = slice(None) if used.all() else np.flatnonzero(used)
        """Which of the policy's targets are used."""
        self.joints = robot.index(joints.driven)[used]
        """The places of those among the robot's joints."""

    def command(self, wanted: Array, targets: Array, **more: Any) -> Command:
        """`wanted` is the reference's pose over all joints, and `targets` (A,) the policy's."""
        position = wanted.copy()
        position[self.joints] = targets[self.actions]
        return Command(position=position, kp=self.kp, kd=self.kd, **more)

    def commands(self, positions: Array, torques: Array) -> list[Command]:
        """One for each row (N, J). They keep the arrays, which must not be changed afterwards."""
        rows = zip(positions, torques, strict=True)
        return [Command(position=position, torque=torque, kp=self.kp, kd=self.kd) for position, torque in rows]

    def positions(self, wanted: Array, targets: Array) -> Array:
        """Those of N robots' commands. `wanted` (N, J) is filled in."""
        wanted[:, self.joints] = targets[:, self.actions]
        return wanted


def require_floating(robot: Robot, controller: str) -> None:
    if not robot.floating:
        raise InputError(
            f"The {controller} controller balances a floating-base robot, and {robot.name} is bolted down."
        )


MAX_LEAD_RAD = 0.25
"""How far a target may be from the measured angle (dex3_hands.hpp). It bounds the force of a grasp."""


def dex3_joints(robot: Robot) -> np.ndarray:
    """Their places among the robot's joints; none if it has other hands."""
    return robot.index(name for names in HAND_MOTORS.values() for name in names if name in robot.joint_names)


def within_lead(targets: Array, measured: Array) -> Array:
    return np.minimum(np.maximum(targets, measured - MAX_LEAD_RAD), measured + MAX_LEAD_RAD)
