"""Matching a dataset's columns to a robot's joints by name."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Collection
from typing import Any

import numpy as np

from reenact.data import Episode, Finding, FindingKind
from reenact.errors import InputError, UnknownNameError
from reenact.robots import Robot
from reenact.robots.couplings import joints_above
from reenact.robots.layouts import HUMANOIDS
from reenact.settings.column_map import joints_template, tool_template

_LIMB = re.compile("hip|knee|ankle|waist|torso|shoulder|elbow|wrist", re.IGNORECASE)


def match_joints(episode: Episode, robot: Robot) -> tuple[dict[str, int], list[str]]:
    """The column of each joint that the episode drives, in the model's order, and notes on what was left over."""
    aliases = {name: alias if isinstance(alias, str) else alias.joint for name, alias in robot.config.aliases.items()}
    robot.index(aliases.values(), f"{robot.path}, in aliases")
    exact = _by_limb(episode, robot) | aliases | {joint: joint for joint in robot.joint_names}
    loose = defaultdict(set)
    for name, joint in exact.items():
        loose[plain_name(name)].add(joint)
    for name, joint in gripper_roles(robot).items():
        loose.setdefault(name, {joint})

    columns: dict[str, int] = {}
    unmatched = []
    for column, name in enumerate(episode.joint_names):
        joints = {exact[name]} if name in exact else loose[plain_name(name)]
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
    is_gripper_alone = unmatched and columns.keys() <= {name for arm in robot.arms.values() for name in arm.gripper}
    if not columns or is_gripper_alone or _counts_from_zero(unmatched, episode):
        raise _cannot_place(episode, robot, unmatched)
    notes = []
    if unmatched:
        notes.append(f"{robot.name} has no joint for these columns, which are not played: {', '.join(unmatched)}.")
    return {joint: columns[joint] for joint in robot.joint_names if joint in columns}, notes


def other_humanoid(episode: Episode, robot: Robot) -> str | None:
    """The built-in humanoid that has more of the episode's joints than this robot, if its file has a `body`."""
    if not robot.config.body or not robot.floating:
        return None
    names = set(map(plain_name, episode.joint_names))
    shared = {name: len(names & set(map(plain_name, joints))) for name, joints in HUMANOIDS.items()}
    best = max(shared, key=shared.__getitem__)
    if any(map(_LIMB.search, names - set(map(plain_name, HUMANOIDS[best])))):
        return None  # It only shares some names with that one.
    return (
        best if shared[best] > len(names & set(map(plain_name, (*robot.joint_names, *robot.config.aliases)))) else None
    )


def unplayed(episode: Episode, robot: Robot, played: Collection[int], driven: Collection[str]) -> tuple[Finding, ...]:
    """A finding if columns that move are left over, and they are a humanoid's limb's, or may be a bolted arm's own."""
    moving = np.flatnonzero(np.ptp(episode.joint_pos, axis=0) > 0)
    lost = [episode.joint_names[column] for column in moving if column not in played]
    if robot.floating:
        lost = [name for name in lost if _LIMB.search(name) and episode.root_pose is not None]
        cause = f"so the motion may be another robot's, whose angles give {robot.name} another pose"
    else:
        idle = [name for side in robot.arms for name in arm_joints(robot, side) if name not in driven]
        lost, cause = lost if idle else [], f"and {', '.join(idle)} have none (place them with --columns)"
    if not lost:
        return ()
    text = f"the columns {', '.join(lost)} are not played, {cause}"
    about: dict[str, Any] = {"value": len(lost), "unit": "columns", "ranges": ((0.0, float(episode.time[-1])),)}
    return (Finding(kind=FindingKind.UNPLAYED, subject="recording", worst_time=0.0, text=text, **about),)


def gripper_roles(robot: Robot) -> dict[str, str]:
    """The driven joint of each gripper, by the plain names of a column that stands for the whole gripper."""
    roles: dict[str, str] = {}
    for side, arm in robot.arms.items():
        names = [f"{plain_name(side)}gripper", f"gripper{plain_name(side)}", *["gripper"] * (len(robot.arms) == 1)]
        endings = ("", "width", "opening")
        roles |= {name + end: joint for joint in list(arm.gripper)[:1] for name in names for end in endings}
    return roles


def arm_joints(robot: Robot, side: str) -> list[str]:
    """From the shoulder outwards, without those that move another arm too."""
    model = robot.model
    chains = {name: joints_above(model, model.body(arm.link).id) for name, arm in robot.arms.items()}
    return [model.joint(j).name for j in chains[side] if sum(j in chain for chain in chains.values()) == 1]


def _by_limb(episode: Episode, robot: Robot) -> dict[str, str]:
    """Columns such as GR00T's `left_arm[0]`, where the robot's limb has as many joints."""
    limbs = {f"{side}_arm": arm_joints(robot, side) for side in robot.arms}
    limbs |= dict.fromkeys(("arm", "single_arm") if len(limbs) == 1 else (), next(iter(limbs.values()), []))
    limbs |= {f"{side}_leg": [name for name in robot.group("legs") if side in name] for side in ("left", "right")}
    counts = Counter(name.partition("[")[0] for name in episode.joint_names if "[" in name)
    limbs["waist"] = list(robot.group("waist"))
    whole = {limb: joints for limb, joints in limbs.items() if counts[limb] == len(joints)}
    return {f"{limb}[{place}]": joint for limb, joints in whole.items() for place, joint in enumerate(joints)}


def _counts_from_zero(unmatched: list[str], episode: Episode) -> bool:
    """`joint_1` of a dataset that begins at `joint_0` is not the robot's `joint1`."""
    matched = set(episode.joint_names) - set(unmatched)
    return any(re.sub(r"(?<!\d)0(?=\D*$)", "1", name) in matched for name in unmatched)


def _cannot_place(episode: Episode, robot: Robot, unmatched: list[str]) -> InputError:
    origin, count = episode.origin, len(episode.joint_names)
    is_unnamed = episode.joint_names[:1] == (f"{origin.feature}[0]",)
    listed = "which have no names" if is_unnamed else ", ".join(episode.joint_names[:8]) + ", …" * (count > 8)
    problem = f"{episode.source}: its {count} columns ({listed}) are not the joints of"
    is_other = count < len(robot.joint_names) / 2 or robot.name not in (origin.robot_type or robot.name).lower()
    if robot.floating and origin.feature and not origin.robot and is_other:
        kind = f"No built-in robot has the type {origin.robot_type!r}" if origin.robot_type else "It names no robot"
        remedy = "give --robot a name, menagerie:NAME, or a URDF, xacro or MJCF file. Columns are placed by --columns."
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


def _guessed_map(episode: Episode, robot: Robot) -> str:
    """Columns go to joints in their order. Grippers go to grippers, and joints' columns before any others."""
    origin, pair = episode.origin, "" if len(robot.arms) == 1 else "{}_"
    places = origin.places or range(len(episode.joint_names))
    sources = {name: f"{origin.feature}[{place}]" for name, place in zip(episode.joint_names, places, strict=True)}
    arms = {side: arm_joints(robot, side) for side in robot.arms}
    grippers = {side: pair.format(side) + "gripper" for side, arm in robot.arms.items() if arm.gripper}
    joints = [name for side in arms for name in (*arms[side], *filter(None, [grippers.get(side)]))]
    if robot.floating or not joints:
        return joints_template(robot.joint_names, list(sources.values()))
    by_side = {side: {name: each for name, each in sources.items() if side in name.lower()} for side in arms}
    pairs: dict[str, str] = {}
    for sides in [[side] for side in arms] if len(arms) > 1 and all(by_side.values()) else [list(arms)]:
        own = by_side[sides[0]] if len(sides) < len(arms) else sources
        pairs |= _in_order({side: arms[side] for side in sides}, grippers, own)
    return joints_template(joints := [name for name in joints if name in pairs], [pairs[name] for name in joints])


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


def plain_name(name: str) -> str:
    """`kLeftElbow`, `left_elbow_joint_dof` and `Left Elbow.pos` all give `leftelbow`."""
    name = unicodedata.normalize("NFKC", name)
    words = re.findall(r"[^\W_]+", re.sub(r"^k(?=[A-Z])", "", name.strip()).casefold())
    while len(words) > 1 and words[-1] in ("dof", "pos", "position", "q"):
        words.pop()
    return "".join(words).removesuffix("joint")
