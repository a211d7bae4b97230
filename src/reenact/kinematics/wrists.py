"""A robot's arms, each ending in the link of its hand or gripper."""

from dataclasses import replace
from functools import lru_cache

import numpy as np

from reenact.kinematics.arms import Arm, arms_of
from reenact.kinematics.extremities import standing_pose
from reenact.kinematics.forward import Kinematics
from reenact.kinematics.tree import Tool
from reenact.robots import Robot, hand_of
from reenact.robots.hands import arm_for


@lru_cache(maxsize=4)
def wrist_arms(robot: Robot, sides: tuple[str, ...]) -> dict[str, Arm]:
    """Return the arm of each side, with a floating base standing at the origin."""
    kinematics, found = Kinematics(robot), {}
    root_pose = standing_pose(kinematics, robot.home) if robot.floating else None
    arms = arms_of(robot, root_pose)
    for side in sides:
        arm, body, at_zero = (
            arms[arm_for(robot, side)],
            kinematics.body_id(hand_of(robot, side).link),
            robot.home.copy(),
        )
        at_zero[arm.joints] = 0
        kinematics.update(at_zero, root_pose)
        found[side] = replace(arm, tool=Tool(body, np.r_[kinematics.data.xpos[body], kinematics.data.xquat[body]]))
    return found
