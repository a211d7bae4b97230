"""The G1's right arm, solved for poses of its wrist point in the pelvis frame."""

import dataclasses

import numpy as np

from reenact.data import Array
from reenact.geometry.poses import compose
from reenact.kinematics.arms import arms_of
from reenact.kinematics.inverse import ArmSolver
from reenact.robots import Robot
from reenact.robots.envelope import WRIST_POINT


class WristSolver:
    def __init__(self, robot: Robot) -> None:
        arm = arms_of(robot)["right"]
        tool_from_point = np.array([*(WRIST_POINT - robot.config.arms["right"].tool_offset), 1, 0, 0, 0])
        self.arm = dataclasses.replace(arm, links=np.vstack([arm.links[:-1], compose(arm.links[-1], tool_from_point)]))
        self.joints, self.solver = arm.joints, ArmSolver(self.arm, robot.config.ik)

    def each(self, points: Array, starts: Array) -> Array:
        """(N, 7) joints for poses (N, 7), each near its own start."""
        return np.array([self.solver.nearest(*pair, pull=1.0) for pair in zip(points, starts, strict=True)])
