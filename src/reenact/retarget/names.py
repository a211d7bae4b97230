"""Matching a dataset's columns to a robot's joints: by name, and against their ranges, where wrong units show."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Mapping

import numpy as np

from reenact.data import Episode
from reenact.errors import InputError, UnknownNameError
from reenact.robots import Robot


def match_joints(episode: Episode, robot: Robot) -> tuple[dict[str, int], list[str]]:
    """The column of each joint that the episode drives, in the model's order, and notes on what was left over."""
    robot.index(robot.config.aliases.values(), f"{robot.path}, in aliases")
    exact = robot.config.aliases | {joint: joint for joint in robot.joint_names}
    loose = defaultdict(set)
    for name, joint in exact.items():
        loose[_plain(name)].add(joint)

    columns: dict[str, int] = {}
    unmatched = []
    for column, name in enumerate(episode.joint_names):
        joints = {exact[name]} if name in exact else loose[_plain(name)]
        if len(joints) > 1:
            raise InputError(
                f"{episode.source}: the column {name!r} could be {' or '.join(sorted(joints))} of {robot.name}. "
                "Say which under `aliases` in the robot's YAML file."
            )
        if not joints:
            unmatched.append(name)
        for joint in joints:
            if columns.setdefault(joint, column) != column:
                raise InputError(
                    f"{episode.source}: the columns {episode.joint_names[columns[joint]]!r} and {name!r} both name "
                    f"{joint} of {robot.name}. Keep one."
                )
    if not columns:
        raise UnknownNameError(
            f"joint of {robot.name}",
            unmatched[0] if unmatched else "",
            robot.joint_names,
            where=f"{episode.source} has {len(unmatched)} columns, and none matches",
            remedy="Choose another --robot, or map the names under `aliases` in the robot's YAML file.",
        )

    notes = []
    if unmatched:
        notes.append(f"{robot.name} has no joint for these columns, which are not played: {', '.join(unmatched)}.")
    if undriven := [joint for joint in robot.joint_names if joint not in columns]:
        notes.append(f"The dataset has no column for these joints, which hold the home pose: {', '.join(undriven)}.")
    return {joint: columns[joint] for joint in robot.joint_names if joint in columns}, notes


def _plain(name: str) -> str:
    """`kLeftElbow`, `left_elbow_joint_dof` and `Left Elbow.pos` all give `leftelbow`."""
    name = unicodedata.normalize("NFKC", name)
    words = re.findall(r"[^\W_]+", re.sub(r"^k(?=[A-Z])", "", name.strip()).casefold())
    while len(words) > 1 and words[-1] in ("dof", "pos", "position", "q"):
        words.pop()
    return "".join(words).removesuffix("joint")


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
        if robot.slides[robot.index(joints)[worst]]:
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
