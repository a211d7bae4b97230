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
        """`taken_over` names joints of the policy that use their own servos instead."""
        known = np.isin(joints.names, list(taken_over), invert=True)
        places = robot.index(joints.names)[known]
        self.kp, self.kd = robot.gains.copy()
        self.kp[places], self.kd[places] = joints.kp[known], joints.kd[known]
        used = np.isin(joints.driven, list(taken_over), invert=True)
        self.actions = slice(None) if used.all() else np.flatnonzero(used)
        """Which of the policy's targets are used."""
        self.joints = robot.index(joints.driven)[used]
        """The robot's joint index for each of those targets."""

    def command(self, wanted: Array, targets: Array, **more: Any) -> Command:
        """Return a command with the policy's `targets` (A,), and the pose `wanted` (J,) for the other joints."""
        position = wanted.copy()
        position[self.joints] = targets[self.actions]
        return Command(position=position, kp=self.kp, kd=self.kd, **more)

    def commands(self, positions: Array, torques: Array) -> list[Command]:
        """Return a command for each row of (N, J) arrays. The rows are not copied, so do not change them."""
        rows = zip(positions, torques, strict=True)
        return [Command(position=position, torque=torque, kp=self.kp, kd=self.kd) for position, torque in rows]

    def positions(self, wanted: Array, targets: Array) -> Array:
        """Write the policy's `targets` (N, A) into `wanted` (N, J), and return it."""
        wanted[:, self.joints] = targets[:, self.actions]
        return wanted


def require_floating(robot: Robot, controller: str) -> None:
    if not robot.floating:
        raise InputError(
            f"The {controller} controller balances a floating-base robot, and {robot.name} has a fixed base."
        )


MAX_LEAD_RAD = 0.25
"""How far a target may be from the measured angle (dex3_hands.hpp). It bounds the force of a grasp."""


def dex3_joints(robot: Robot) -> np.ndarray:
    """Return the indices of the robot's Dex3 finger joints, which is empty for other hands."""
    return robot.index(name for names in HAND_MOTORS.values() for name in names if name in robot.joint_names)


def within_lead(targets: Array, measured: Array) -> Array:
    return np.minimum(np.maximum(targets, measured - MAX_LEAD_RAD), measured + MAX_LEAD_RAD)
