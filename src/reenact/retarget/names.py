"""Matching a dataset's columns to a robot's joints by name."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Collection
from typing import Any

import numpy as np

from reenact.data import Episode, Finding, FindingKind
from reenact.data.joint_names import is_hand_joint
from reenact.errors import InputError
from reenact.retarget.unmatched import cannot_place, is_other_humanoid, unknown_robot
from reenact.robots import Robot
from reenact.robots.body_map import is_biped
from reenact.robots.layouts import HUMANOIDS
from reenact.robots.robot import arm_joints

_LIMB = re.compile("hip|knee|ankle|waist|torso|shoulder|elbow|wrist", re.IGNORECASE)


def match_joints(episode: Episode, robot: Robot) -> tuple[dict[str, int], list[str]]:
    """Return the column of each joint that the episode drives, in the model's order, and notes on unused columns."""
    if episode.tokens and not episode.joint_names:
        return {}, []
    aliases = {name: alias if isinstance(alias, str) else alias.joint for name, alias in robot.config.aliases.items()}
    robot.index(aliases.values(), f"{robot.path}, in aliases")
    # Most humanoids' limbs have the same number of joints, but different axes and zeros.
    by_limb = {} if is_other_humanoid(episode, robot) else _by_limb(episode, robot)
    exact = by_limb | aliases | {joint: joint for joint in robot.joint_names}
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
        raise cannot_place(episode, robot, unmatched, _by_limb(episode, robot))
    notes = []
    if limbs := ", ".join(dict.fromkeys(name.partition("[")[0] for name in by_limb if name not in aliases)):
        notes.append(f"The columns of {limbs} go to the joints of {robot.name} in their order (--columns to change).")
    if unmatched:
        notes.append(f"{robot.name} has no joint for these columns, which are not played: {', '.join(unmatched)}.")
    return {joint: columns[joint] for joint in robot.joint_names if joint in columns}, notes


def require_g1(episode: Episode, g1: Robot) -> None:
    """Refuse a recording of an unknown robot when no --robot is given. A person's motion suits any robot."""
    tools = episode.tool_paths
    if (tools and tools.workspace != "base") or not (tools or episode.joint_names):
        return
    if other_humanoid(episode, g1):
        return
    own = {*map(plain_name, g1.joint_names), *map(plain_name, _by_limb(episode, g1))}
    foreign = [name for name in episode.joint_names if plain_name(name) not in own and not is_hand_joint(name)]
    # A column map is written for a robot, so its joint names identify that robot.
    is_other = is_other_humanoid(episode, g1) and "columns" not in episode.inputs
    has_own = any(plain_name(name) in own or is_hand_joint(name) for name in episode.joint_names)
    if is_other or not has_own or any(map(_LIMB.search, foreign)):
        raise unknown_robot(episode, foreign)


def other_humanoid(episode: Episode, robot: Robot) -> str | None:
    """Return the built-in humanoid that matches more of the episode's joints than this humanoid does, if any."""
    if not robot.floating:
        return None
    names = set(map(plain_name, episode.joint_names))
    shared = {name: len(names & set(map(plain_name, joints))) for name, joints in HUMANOIDS.items()}
    best = max(shared, key=shared.__getitem__)
    if any(map(_LIMB.search, names - set(map(plain_name, HUMANOIDS[best])))):
        return None  # The episode only shares some names with that humanoid.
    if shared[best] <= len(names & set(map(plain_name, (*robot.joint_names, *robot.config.aliases)))):
        return None
    limbs = {plain_name(name) for name in robot.joint_names if _LIMB.search(name)}
    is_variant = limbs and limbs <= set(map(plain_name, HUMANOIDS[best]))  # Such as a G1 with 23 joints.
    return best if robot.config.body or (not is_variant and is_biped(robot)) else None


def unplayed(episode: Episode, robot: Robot, played: Collection[int], driven: Collection[str]) -> tuple[Finding, ...]:
    """Return a finding if moving columns are unused that belong to a humanoid's limb, or may be a fixed-base arm's."""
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
    """Return each gripper's driven joint, by the plain names that a column for the whole gripper may have."""
    roles: dict[str, str] = {}
    for side, arm in robot.arms.items():
        names = [f"{plain_name(side)}gripper", f"gripper{plain_name(side)}", *["gripper"] * (len(robot.arms) == 1)]
        endings = ("", "width", "opening")
        roles |= {name + end: joint for joint in list(arm.gripper)[:1] for name in names for end in endings}
    return roles


def _by_limb(episode: Episode, robot: Robot) -> dict[str, str]:
    """Map columns such as GR00T's `left_arm[0]` to joints, where the robot's limb has the same number of joints."""
    limbs = {f"{side}_arm": arm_joints(robot, side) for side in robot.arms}
    limbs |= dict.fromkeys(("arm", "single_arm") if len(limbs) == 1 else (), next(iter(limbs.values()), []))
    limbs |= {f"{side}_leg": [name for name in robot.group("legs") if side in name] for side in ("left", "right")}
    counts = Counter(name.partition("[")[0] for name in episode.joint_names if "[" in name)
    limbs["waist"] = list(robot.group("waist"))
    whole = {limb: joints for limb, joints in limbs.items() if counts[limb] == len(joints)}
    return {f"{limb}[{place}]": joint for limb, joints in whole.items() for place, joint in enumerate(joints)}


def _counts_from_zero(unmatched: list[str], episode: Episode) -> bool:
    """Return whether the dataset numbers its joints from 0, so that its `joint_1` is not the robot's `joint1`."""
    matched = set(episode.joint_names) - set(unmatched)
    return any(re.sub(r"(?<!\d)0(?=\D*$)", "1", name) in matched for name in unmatched)


def plain_name(name: str) -> str:
    """Normalise a name: `kLeftElbow`, `left_elbow_joint_dof` and `Left Elbow.pos` all give `leftelbow`."""
    name = unicodedata.normalize("NFKC", name)
    words = re.findall(r"[^\W_]+", re.sub(r"^k(?=[A-Z])", "", name.strip()).casefold())
    while len(words) > 1 and words[-1] in ("dof", "pos", "position", "q"):
        words.pop()
    return "".join(words).removesuffix("joint")
