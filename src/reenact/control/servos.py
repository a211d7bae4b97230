"""Sharing a robot's joints between a policy and the joints' own servos."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from reenact.data import Array, Command
from reenact.errors import InputError
from reenact.robots import Robot


class Servos:
    """The policy's joints take its gains and targets. The others, such as fingers, follow the reference."""

    def __init__(self, robot: Robot, joints: NDArray[np.intp], kp: Array, kd: Array) -> None:
        self._joints = joints
        self.kp, self.kd = robot.gains.copy()
        self.kp[joints], self.kd[joints] = kp, kd

    def command(self, wanted: Array, targets: Array, **more: Any) -> Command:
        """`wanted` is the reference's pose over all joints, and `targets` the policy's over its own."""
        position = wanted.copy()
        position[self._joints] = targets
        return Command(position=position, kp=self.kp, kd=self.kd, **more)


def require_floating(robot: Robot, controller: str) -> None:
    if not robot.floating:
        raise InputError(f"The {controller} controller balances a free robot, and {robot.name} is bolted down.")
