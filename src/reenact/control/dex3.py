"""Dex3 fingers as NVIDIA's program drives them."""

import numpy as np

from reenact.data import Array
from reenact.robots import Robot
from reenact.wire.unitree.codec import HAND_MOTORS

MAX_LEAD_RAD = 0.25
"""How far a target may be from the measured angle (dex3_hands.hpp). It bounds the force of a grasp."""


def dex3_joints(robot: Robot) -> np.ndarray:
    """Their places among the robot's joints; none if it has other hands."""
    return robot.index(name for names in HAND_MOTORS.values() for name in names if name in robot.joint_names)


def within_lead(targets: Array, measured: Array) -> Array:
    return np.minimum(np.maximum(targets, measured - MAX_LEAD_RAD), measured + MAX_LEAD_RAD)
