"""Errors for columns whose names match no joints of the robot, with a column map to start from."""

import re

import numpy as np

from reenact.config import built_in
from reenact.data import Episode
from reenact.data.joint_names import is_finger
from reenact.errors import InputError, UnknownNameError
from reenact.robots import Robot
from reenact.robots.map_template import joints_template, limbs_template, tool_template

_MOST_RADIANS, _MOST_DEGREES = 4 * np.pi, 720


def is_other_humanoid(episode: Episode, robot: Robot) -> bool:
    """Return whether the dataset states another type than this built-in humanoid. Several makers have a G1."""
    if not robot.floating or robot.name not in built_in("robot"):
        return False
    return not re.match(rf"(unitree|booster)?[\W_]*{robot.name}", episode.origin.robot_type or robot.name, re.I)


def unknown_robot(episode: Episode, foreign: list[str]) -> InputError:
    """Return the error for a recording of an unknown robot. `foreign` are the columns that the G1 lacks."""
    origin = episode.origin
    if origin.robot_type:
        cause = f"No built-in robot has the type {origin.robot_type!r}."
    elif foreign and not _is_unnamed(episode):
        cause = f"It names no robot, and no built-in one is known by its columns, such as {foreign[0]!r}."
    else:
        cause = f"It names no robot{' and no joints' * _is_unnamed(episode)}."
    remedy = "Give --robot a built-in robot's name, menagerie:NAME, or a URDF, xacro or MJCF file"
    columns = "" if episode.tool_paths else "; and --columns, where the columns are not named as its joints"
    return InputError(" ".join(filter(None, [f"{episode.source}:", cause, origin.doubt, f"{remedy}{columns}."])))


def cannot_place(episode: Episode, robot: Robot, unmatched: list[str], by_limb: dict[str, str]) -> InputError:
    """Return the error for unmatched columns. `by_limb` suggests a joint for each column by its place in a limb."""
    origin, count = episode.origin, len(episode.joint_names)
    if not origin.feature:
        remedy = "Choose another --robot, or map the names with --columns, or under `aliases` in the robot's YAML file."
        matches = "too few match" if len(unmatched) < count else "none matches"
        where, first = f"{episode.source} has {count} columns, and {matches}", "".join(unmatched[:1])
        return UnknownNameError(f"joint of {robot.name}", first, robot.joint_names, where=where, remedy=remedy)
    listed = "which have no names" if _is_unnamed(episode) else ", ".join(episode.joint_names[:8]) + ", …" * (count > 8)
    problem = f"{episode.source}: its {count} columns ({listed}) are not the joints of {robot.name} by name."
    sources = _sources(episode)
    if by_limb:
        remedy = limbs_template({by_limb[name]: source for name, source in sources.items() if name in by_limb})
    else:
        remedy = joints_template(robot, sources, in_degrees=_are_degrees(episode))
    if count in (7, 8) and _is_unnamed(episode):
        tool = tool_template(origin.feature, 0, [""] * (count - 4), f"{origin.feature}[{count - 1}]")
        remedy += f"\n\nOr they may be a tool's pose. {tool}"
    return InputError(" ".join(filter(None, [problem, origin.doubt, remedy])))


def _is_unnamed(episode: Episode) -> bool:
    return episode.joint_names[:1] == (f"{episode.origin.feature}[0]",)


def _sources(episode: Episode) -> dict[str, str]:
    """Return each column's reference in a map. A bag's joints go by name, as their order may differ between bags."""
    feature, places = episode.origin.feature, episode.origin.places or range(len(episode.joint_names))
    if feature == "position":
        return dict(zip(episode.joint_names, episode.joint_names, strict=True))
    return {name: f"{feature}[{place}]" for name, place in zip(episode.joint_names, places, strict=True)}


def _are_degrees(episode: Episode) -> bool:
    """Return whether the columns seem to be in degrees, which a map must state itself."""
    if kinds := {unit.kind for unit in episode.units.values()} - {"unknown"}:
        return "deg" in kinds
    is_joint = [not is_finger(name) for name in episode.joint_names]
    return bool(_MOST_RADIANS < np.abs(episode.joint_pos[:, is_joint]).max(initial=0) <= _MOST_DEGREES)
