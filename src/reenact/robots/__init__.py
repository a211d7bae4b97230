"""Robots: a model, and an optional YAML file that names the model and overrides its values."""

import os
from pathlib import Path

from reenact.errors import InputError
from reenact.robots.cameras import CameraConfig, add_fixed_camera, check_camera_name, find_body
from reenact.robots.config import IkConfig, Positive, RobotConfig
from reenact.robots.couplings import Coupling, Couplings, with_followers
from reenact.robots.description import MODEL_SUFFIXES, locate_model, read_mjcf
from reenact.robots.end_effectors import EndEffector
from reenact.robots.floating_hands import FloatingHand, ServoedHands
from reenact.robots.hand import Hand
from reenact.robots.hands import HandedRobot, hand_of
from reenact.robots.loading import read_robot
from reenact.robots.mesh_files import SUFFIXES
from reenact.robots.robot import Robot, robot_name
from reenact.robots.specs import (
    FLOOR,
    TOUCHES_SCENE,
    add_floor,
    compile_bare,
    decoration,
    layout_of,
    mujoco_errors,
    parsing,
    posed,
)
from reenact.robots.urdf import Urdf, is_urdf
from reenact.robots.xacro import is_xacro


def load_robot(name: str | os.PathLike[str], hands: str | None = None) -> Robot:
    """Load a built-in robot, a Menagerie model by name, or a URDF, xacro, MJCF or YAML file.

    `hands` replaces the robot's hands: dex3, inspire, wuji, a YAML file, or a hand's URDF, MJCF or Menagerie name.
    """
    robot = read_robot(os.fspath(name))
    return robot if hands in (None, "none") else HandedRobot(robot, str(hands))


def runs_xacro(name: str) -> bool:
    """Return whether loading the robot of this file would expand a xacro file, whose expressions are Python."""
    robot = load_robot(name)
    models = (robot.config.model, *([robot.config.gripper.model] if robot.config.gripper else ()))
    return any(file.is_file() and is_xacro(file) for file in (locate_model(each, robot.path.parent) for each in models))


def is_same_robot(one: str, other: str) -> bool:
    """Return whether two values of --robot are the same name or resolve to the same file."""
    return len({os.path.realpath(os.path.expanduser(name)) for name in (one, other)}) == 1  # noqa: PTH111


def check_stored_robot(stored: str, file: Path, given: str | None) -> None:
    """Refuse a robot that a data `file` names if loading it runs code, unless the user has also `given` that robot."""
    if not (given and is_same_robot(stored, given)) and runs_xacro(stored):
        raise InputError(
            f"{file} names the robot {stored}. That leads to a xacro file, which is a program, and a file may come "
            "from anyone. If you trust that robot, name it with --robot too."
        )
