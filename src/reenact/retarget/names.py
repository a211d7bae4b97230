"""Matching a dataset's column names to a robot's joints."""

import re
import unicodedata
from collections import defaultdict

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
