"""Finding a robot by its name."""

import os

from reenact.config import find_config, read_config
from reenact.robots.config import RobotConfig
from reenact.robots.hands import HandedRobot
from reenact.robots.robot import Robot


def load_robot(name: str | os.PathLike[str], hands: str | None = None) -> Robot:
    """A built-in robot or a YAML file, with `hands` (dex3, inspire, wuji or a YAML file) in place of its own."""
    path = find_config("robot", os.fspath(name))
    robot = Robot(path, read_config(path, RobotConfig))
    return robot if hands in (None, "none") else HandedRobot(robot, find_config("hand", str(hands)))
