"""One arm, solved for poses of a point on its tool link, in the frame of the robot's base."""

import dataclasses
from typing import Literal

import numpy as np

from reenact.data import Array
from reenact.geometry.poses import compose
from reenact.kinematics.arms import arms_of
from reenact.kinematics.inverse import ArmSolver
from reenact.robots import Robot


class PointSolver:
    def __init__(self, robot: Robot, side: Literal["left", "right"], point: Array) -> None:
        """`point` is (3,) in the frame of the tool link."""
        arm = arms_of(robot)[side]
        tool_from_point = np.array([*(point - robot.config.arms[side].tool_offset), 1, 0, 0, 0])
        self.arm = dataclasses.replace(arm, links=np.vstack([arm.links[:-1], compose(arm.links[-1], tool_from_point)]))
        self.joints, self.solver = arm.joints, ArmSolver(self.arm, robot.config.ik)

    def each(self, points: Array, starts: Array) -> Array:
        """(N, 7) joints for poses (N, 7), each near its own start."""
        return np.array([self.solver.nearest(*pair, pull=1.0) for pair in zip(points, starts, strict=True)])
