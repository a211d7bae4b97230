"""Recognising the joints of hands and grippers by their names, in a dataset whose robot is not known yet."""

import re

_HAND = re.compile("hand|finger|thumb|index|middle|ring|pinky|little", re.IGNORECASE)
_GRIPPER = re.compile("grip|jaw|claw", re.IGNORECASE)


def is_hand_joint(name: str) -> bool:
    """Return whether the name belongs to a hand with fingers."""
    return bool(_HAND.search(name))


def is_finger(name: str) -> bool:
    """Return whether the name belongs to a hand or a gripper."""
    return is_hand_joint(name) or bool(_GRIPPER.search(name))
