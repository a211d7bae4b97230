"""Joint values against the robot's ranges, which is where wrong units show."""

from collections.abc import Mapping

import mujoco
import numpy as np

from reenact.data import Episode
from reenact.errors import InputError
from reenact.robots import Robot

NOTED_EXCESS = 0.05
# Retargeted motion overshoots by a few degrees. Nothing but wrong units or columns overshoots by a right angle.
REFUSED_EXCESS = np.pi / 2


def check_ranges(episode: Episode, robot: Robot, columns: Mapping[str, int]) -> list[str]:
    """Refuse values far outside the joints' ranges, and note those a little outside. Nothing is clipped."""
    joints, chosen = list(columns), list(columns.values())
    lower, upper = robot.limits[robot.index(joints)].T
    least, most = episode.joint_pos.min(axis=0)[chosen], episode.joint_pos.max(axis=0)[chosen]
    excess = np.maximum(lower - least, most - upper)
    worst = int(excess.argmax())
    if excess[worst] > REFUSED_EXCESS:
        values = episode.joint_pos[:, chosen[worst]]
        frame = int(np.maximum(lower[worst] - values, values - upper[worst]).argmax())
        as_degrees = np.maximum(lower - np.radians(least), np.radians(most) - upper)
        if robot.model.joint(joints[worst]).type[0] == mujoco.mjtJoint.mjJNT_SLIDE:
            remedy = "This joint slides: convert its column to metres."
        elif as_degrees.max() < REFUSED_EXCESS:
            remedy = "If the angles are in degrees, pass --angle-unit deg."
        else:
            remedy = "Angles must be in radians, or in degrees with --angle-unit deg."
        raise InputError(
            f"{episode.source}, frame {frame}: {episode.joint_names[chosen[worst]]} is {values[frame]:.4g}, far "
            f"outside its range on {robot.name} ({lower[worst]:.3g} to {upper[worst]:.3g}). {remedy}"
        )
    beyond = [f"{joint} by {by:.2f}" for joint, by in zip(joints, excess, strict=True) if by > NOTED_EXCESS]
    return [f"These joints pass their range, and are not clipped: {', '.join(beyond)}."] if beyond else []
