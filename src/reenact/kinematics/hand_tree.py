"""A hand on a free wrist, as the trajectory solver sees it.

A configuration `q` is the pose (7,) of the hand's link, and then the joints that follow no other.
"""

from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike

from reenact.data import Array
from reenact.geometry.rotations import rotate
from reenact.kinematics.arms import IDENTITY
from reenact.kinematics.forward import Kinematics
from reenact.kinematics.tree import Marker, Tool, tree_of
from reenact.robots import FloatingHand, Robot, hand_of, with_followers


class HandTree:
    def __init__(self, robot: FloatingHand) -> None:
        self.robot, self.hand = robot, robot.hand
        couplings = self.hand.couplings
        self.tree, self.at_zero = tree_of(robot, robot.joint_names, free_base=True, couplings=couplings)
        self.leaders = robot.index(name for name in robot.joint_names if name not in couplings)
        """The indices, among the hand's joints, of the joints in `q`."""
        self.wrist = Tool(robot.model.body(self.hand.link).id, IDENTITY)

    def marker(self, link: str, offset: ArrayLike) -> Marker:
        body = Kinematics(self.robot).body_id(link)
        return Marker(body, self.at_zero[body, :3] + rotate(self.at_zero[body, 3:], offset))

    def all_joints(self, leaders: Array) -> Array:
        """Return all joint positions (T, J), given those of the joints in `q`."""
        names = self.robot.joint_names
        joints = with_followers(
            {names[n]: each for n, each in zip(self.leaders, leaders.T, strict=True)}, self.hand.couplings
        )
        return np.column_stack([joints[name] for name in names]).clip(*self.robot.limits.T)


@lru_cache(maxsize=4)
def hand_tree(robot: Robot, side: str) -> HandTree:
    """Return the tree of a robot's hand or gripper on this side."""
    return HandTree(robot if isinstance(robot, FloatingHand) else FloatingHand(robot, hand_of(robot, side)))
