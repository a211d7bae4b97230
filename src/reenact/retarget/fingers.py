"""Finger openings as joint angles, for whichever hands the robot has."""

import re
from dataclasses import replace

import numpy as np

from reenact.data import Episode
from reenact.errors import InputError
from reenact.robots import HandedRobot, Robot, with_followers

_OPENING = re.compile(r"k?(left|right)hand(thumbbend|thumbrotation|index|middle|ring|pinky)")
_SLACK = 0.1


def with_finger_joints(episode: Episode, robot: Robot) -> Episode:
    """Convert columns such as `kLeftHandIndex`, from 0 (closed) to 1 (open), to the joints that they move."""
    if not isinstance(robot, HandedRobot):
        return episode
    fingers = {name.replace("_", ""): joints for name, joints in robot.hands.fingers.items()}
    columns, used = dict(zip(episode.joint_names, episode.joint_pos.T, strict=True)), 0
    for name in episode.joint_names:
        match = _OPENING.fullmatch(re.sub(r"[\W_]", "", name.lower()))
        if match and (joints := fingers.get(match[1] + match[2])):
            opening, used = columns.pop(name), used + 1
            if not (np.abs(opening - 0.5) <= 0.5 + _SLACK).all():
                raise InputError(
                    f"{episode.source}: {name} runs from {opening.min():g} to {opening.max():g}, but a finger's "
                    "opening lies between 0 (closed) and 1 (open). Scale the column, or pass --hands none."
                )
            angles = {joint: np.interp(opening, (0, 1), ends[::-1]) for joint, ends in joints.items()}
            columns |= with_followers(angles, robot.linkages)
    if not used:
        return episode
    notes = (f"{used} columns are finger openings, from 0 (closed) to 1 (open).",)
    joint_pos = np.stack(list(columns.values()), axis=1)
    return replace(
        episode, joint_names=tuple(columns), joint_pos=joint_pos, joint_vel=None, notes=episode.notes + notes
    )
