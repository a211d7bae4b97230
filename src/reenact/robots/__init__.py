"""Robots: a YAML file each, naming a model."""

from reenact.robots.robot import Robot, load_robot

__all__ = ["Robot", "load_robot"]
