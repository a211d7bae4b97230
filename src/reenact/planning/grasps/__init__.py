"""Searching for grasps with which a robot's hands do what a clip's hands did."""
