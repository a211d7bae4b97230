"""The G1's two wrist points and its head point, which SONIC's teleop mode steers."""

import numpy as np

from reenact.data import Array, Reference
from reenact.geometry.poses import compose
from reenact.kinematics.forward import Kinematics
from reenact.robots import Robot
from reenact.robots.g1 import THREE_POINTS


def three_points(reference: Reference, robot: Robot) -> Array:
    """Return poses (T, 3, 7) in the reference's pelvis frame, from its `three_points` track or else its joints."""
    if "three_points" in reference.tracks:
        return reference.tracks["three_points"].reshape(-1, 3, 7)
    return points_in_pelvis(Kinematics(robot), reference.joint_pos)


def points_in_pelvis(kinematics: Kinematics, joint_pos: Array) -> Array:
    link_from_point = np.array([(*offset, 1, 0, 0, 0) for offset in THREE_POINTS.values()])
    return compose(kinematics.poses(list(THREE_POINTS), joint_pos), link_from_point)
