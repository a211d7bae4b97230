"""Robots: a YAML file each, naming a model."""

from reenact.robots.load import load_robot
from reenact.robots.robot import Robot

__all__ = ["Robot", "load_robot"]
