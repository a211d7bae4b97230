"""Robots: a YAML file each, naming a model."""

from reenact.robots.hands import robot_for
from reenact.robots.robot import Robot, load_robot

__all__ = ["Robot", "load_robot", "robot_for"]
