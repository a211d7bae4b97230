"""The robot that a run's settings ask for."""

from reenact.robots.robot import Robot, load_robot
from reenact.settings import ReplaySettings


def robot_for(settings: ReplaySettings) -> Robot:
    return load_robot(settings.robot)
