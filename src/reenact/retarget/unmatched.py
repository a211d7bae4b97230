"""The refusal of columns that are not a robot's joints by name, with a column map to start from."""

import json
import re

import numpy as np

from reenact.config import built_in
from reenact.data import Episode
from reenact.errors import InputError, UnknownNameError
from reenact.robots import Robot
from reenact.robots.robot import arm_joints
from reenact.settings.column_map import joints_template, tool_template

_MOST_RADIANS, _MOST_DEGREES = 4 * np.pi, 720


def is_other_humanoid(episode: Episode, robot: Robot) -> bool:
    """Whether the robot is a built-in humanoid, and the dataset states another type. Several makers have a G1."""
    if not robot.floating or robot.name not in built_in("robot"):
        return False
    return not re.match(rf"(unitree|booster)?[\W_]*{robot.name}", episode.origin.robot_type or robot.name, re.I)


def cannot_place(episode: Episode, robot: Robot, unmatched: list[str], by_limb: dict[str, str]) -> InputError:
    """`by_limb` has the joint that a column would have by its place in a limb."""
    origin, count = episode.origin, len(episode.joint_names)
    is_unnamed = episode.joint_names[:1] == (f"{origin.feature}[0]",)
    listed = "which have no names" if is_unnamed else ", ".join(episode.joint_names[:8]) + ", …" * (count > 8)
    problem = f"{episode.source}: its {count} columns ({listed}) are not the joints of"
    is_other = count < len(robot.joint_names) / 2 or robot.name not in (origin.robot_type or robot.name).lower()
    if robot.floating and origin.feature and not origin.robot and (is_other or is_other_humanoid(episode, robot)):
        kind = f"No built-in robot has the type {origin.robot_type!r}" if origin.robot_type else "It names no robot"
        remedy = "give --robot a name, menagerie:NAME, or a URDF, xacro or MJCF file. Columns are placed by --columns."
        if by_limb:
            sources = _sources(episode)
            guess = _template(
                episode, robot, {by_limb[name]: sources[name] for name in sources if name in by_limb}, sources
            )
            remedy += f"\n\nOr it may be {robot.name} all the same. {guess}"
        return InputError(f"{problem} {robot.name}. {kind}: {remedy}")
    if not origin.feature:
        remedy = "Choose another --robot, or map the names with --columns, or under `aliases` in the robot's YAML file."
        matches = "too few match" if len(unmatched) < count else "none matches"
        where, first = f"{episode.source} has {count} columns, and {matches}", "".join(unmatched[:1])
        return UnknownNameError(f"joint of {robot.name}", first, robot.joint_names, where=where, remedy=remedy)
    remedy = _guessed_map(episode, robot)
    if count in (7, 8) and is_unnamed:
        rotation = "rotvec" if count == 7 else "quat_xyzw"
        keys = {"position": "0:3", rotation: f"3:{count - 1}", "width": str(count - 1)}
        tool = tool_template({key: f"{origin.feature}[{part}]" for key, part in keys.items()})
        remedy += f"\n\nOr they may be a tool's pose. {tool}"
    return InputError(f"{problem} {robot.name} by name. {remedy}")


def _sources(episode: Episode) -> dict[str, str]:
    """Each column as a map names it."""
    feature, places = episode.origin.feature, episode.origin.places or range(len(episode.joint_names))
    return {name: f"{feature}[{place}]" for name, place in zip(episode.joint_names, places, strict=True)}


def _guessed_map(episode: Episode, robot: Robot) -> str:
    """Columns go to joints in their order. Grippers go to grippers, and joints' columns before any others."""
    sources, pair = _sources(episode), "" if len(robot.arms) == 1 else "{}_"
    arms = {side: arm_joints(robot, side) for side in robot.arms}
    grippers = {side: pair.format(side) + "gripper" for side, arm in robot.arms.items() if arm.gripper}
    joints = [name for side in arms for name in (*arms[side], *filter(None, [grippers.get(side)]))]
    if robot.floating or not joints:
        return _template(episode, robot, dict(zip(robot.joint_names, sources.values(), strict=False)), sources)
    by_side = {side: {name: each for name, each in sources.items() if side in name.lower()} for side in arms}
    pairs: dict[str, str] = {}
    for sides in [[side] for side in arms] if len(arms) > 1 and all(by_side.values()) else [list(arms)]:
        own = by_side[sides[0]] if len(sides) < len(arms) else sources
        pairs |= _in_order({side: arms[side] for side in sides}, grippers, own)
    return _template(episode, robot, {name: pairs[name] for name in joints if name in pairs}, sources)


def _template(episode: Episode, robot: Robot, pairs: dict[str, str], sources: dict[str, str]) -> str:
    """`pairs` has each joint's source, and `sources` each column's. A map has its own units, so degrees are named."""
    units, slides = episode.origin.units, dict(zip(robot.joint_names, robot.slides, strict=True))
    hinges = {joint: pairs[joint] for joint in pairs if not slides.get(joint, True) and joint not in robot.fingers}
    largest = np.abs(episode.joint_pos[:, [source in hinges.values() for source in sources.values()]]).max(initial=0)
    in_degrees = hinges if "deg" in units.values() or (not units and _MOST_RADIANS < largest <= _MOST_DEGREES) else {}
    others = [joint for joint in pairs if joint not in in_degrees]
    lines = (f"  {json.dumps(joint)}: {{from: {json.dumps(each)}, unit: deg}}" for joint, each in in_degrees.items())
    return "\n".join([joints_template(others, [pairs[joint] for joint in others]), *lines])


def _in_order(arms: dict[str, list[str]], grippers: dict[str, str], sources: dict[str, str]) -> dict[str, str]:
    """The source of each of these arms' joints and grippers. A hand's many joints are no gripper."""
    own = [grippers[side] for side in arms if side in grippers]
    if not (named := [source for name, source in sources.items() if "gripper" in name.lower()]):
        joints = [name for side in arms for name in (*arms[side], *filter(None, [grippers.get(side)]))]
        of_hands = [source for name, source in sources.items() if "hand" in name.lower()]
        kept = [source for source in sources.values() if len(of_hands) <= 2 * len(arms) or source not in of_hands]
        return dict(zip(joints, kept, strict=False))
    others = {name: source for name, source in sources.items() if source not in named}
    of_arms = [source for name, source in others.items() if "joint" in name.lower()] or list(others.values())
    pairs = dict(zip((name for each in arms.values() for name in each), of_arms, strict=False))
    return pairs | dict(zip(own, named, strict=False))
