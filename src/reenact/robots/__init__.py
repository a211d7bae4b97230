"""Robots: a YAML file each, naming a model."""

import os

from reenact.config import find_config, read_config
from reenact.robots.cameras import CameraConfig, add_fixed_camera, check_camera_name, find_body
from reenact.robots.config import IkConfig, Positive, RobotConfig
from reenact.robots.description import read_description
from reenact.robots.hands import FloatingHand, HandedRobot
from reenact.robots.meshes import SUFFIXES
from reenact.robots.robot import Robot
from reenact.robots.specs import FLOOR, TOUCHES_SCENE, add_floor, compile_bare, decoration, layout_of, mujoco_refuses
from reenact.robots.urdf import Urdf, is_urdf, with_followers


def load_robot(name: str | os.PathLike[str], hands: str | None = None) -> Robot:
    """A built-in robot or a YAML file, with `hands` (dex3, inspire, wuji or a YAML file) in place of its own."""
    path = find_config("robot", os.fspath(name))
    robot = Robot(path, read_config(path, RobotConfig))
    return robot if hands in (None, "none") else HandedRobot(robot, find_config("hand", str(hands)))
