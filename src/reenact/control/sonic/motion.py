"""A reference as the series that SONIC's encoder looks at."""

import numpy as np

from reenact.control.sonic.body import sonic_body
from reenact.data import Array, Reference
from reenact.data.g1 import LEGS
from reenact.errors import InputError
from reenact.geometry.poses import compose
from reenact.geometry.quaternions import to_matrix
from reenact.kinematics.forward import Kinematics
from reenact.robots import Robot

THREE_POINTS = {
    "left_wrist_yaw_link": (0.18, -0.025, 0.0),
    "right_wrist_yaw_link": (0.18, 0.025, 0.0),
    "torso_link": (0.0, 0.0, 0.35),
}
# Leg after leg, in MuJoCo's order, unlike every other joint term.
_LEGS = [*LEGS[0], *LEGS[1]]


def series_of(name: str, reference: Reference, robot: Robot) -> Array:
    """(T, width). The anchor's orientation is still the world's, as R[:, :2] row by row."""
    assert reference.root_pose is not None
    part, _, kind = name.partition("_")
    if part in ("joint", "leg", "wrist"):
        names = _LEGS if part == "leg" else [joint for joint in sonic_body().names if part in joint]
        return (reference.joint_pos if kind == "pos" else reference.joint_vel)[:, robot.index(names)]
    if part == "anchor":
        return to_matrix(reference.root_pose[:, 3:])[..., :2].reshape(-1, 6)
    if part == "height":
        return reference.root_pose[:, 2:3]
    if part == "point":
        points = three_points(reference, robot)
        return (points[..., :3] if kind == "pos" else points[..., 3:]).reshape(reference.frames, -1)
    if name not in reference.tracks:
        raise InputError(f"SONIC's mode needs a track {name!r}, which the episode lacks. Choose another --sonic-mode.")
    return reference.tracks[name].reshape(reference.frames, -1)


def three_points(reference: Reference, robot: Robot) -> Array:
    """(T, 3, 7) poses of both wrist points and the head point in the reference's own pelvis frame.

    A track `three_points` gives them directly, offsets included.
    """
    if "three_points" in reference.tracks:
        return reference.tracks["three_points"].reshape(-1, 3, 7)
    return points_in_pelvis(Kinematics(robot), reference.joint_pos)


def points_in_pelvis(kinematics: Kinematics, joint_pos: Array) -> Array:
    link_from_point = np.array([(*offset, 1, 0, 0, 0) for offset in THREE_POINTS.values()])
    return compose(kinematics.poses(list(THREE_POINTS), joint_pos), link_from_point)
