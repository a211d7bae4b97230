"""Doing on any arm, and with the objects anywhere, what one arm did with its gripper."""
