"""Which arm follows which of a recording's tools."""

from dataclasses import replace
from typing import Any

import numpy as np

from reenact.data import Array, Episode, ToolPaths
from reenact.errors import InputError, UnknownNameError
from reenact.geometry.poses import compose, invert
from reenact.kinematics.forward import Kinematics
from reenact.robots import Robot, load_robot, robot_name
from reenact.settings import RetargetSettings


def assigned(episode: Episode, robot: Robot, settings: RetargetSettings) -> Episode:
    """Return the episode with its tool paths renamed and ordered as the robot's arms, and converted to their TCPs."""
    tools = episode.tool_paths
    assert tools
    pairs, notes = _pairs(tools, robot, settings.tool, episode.source), list(episode.notes)
    if any(arm != tool for arm, tool in pairs.items()) or len(pairs) < max(len(tools.poses), len(robot.arms)):
        played = "; ".join(f"{arm!r} of {robot.name} follows the recording's {tool!r}" for arm, tool in pairs.items())
        notes.append(f"Tools: {played} (--tool to change).")
    renamed: dict[str, Any] = {
        part: {arm: given[tool] for arm, tool in pairs.items() if tool in (given := getattr(tools, part))}
        for part in ("poses", "widths", "openings", "bridged_frames", "links")
    }
    for arm, (link, offset) in renamed["links"].items():
        recorder, own = _recorder(episode, robot, arm, pairs[arm])
        renamed["poses"][arm] = compose(renamed["poses"][arm], _point_from_tool(recorder, own, link, offset))
        if recorder is not robot:
            notes.append(f"{link} is a link of {recorder.name}, whose tool centre point {robot.name} follows.")
    renamed["links"] = {}
    return replace(episode, tool_paths=replace(tools, **renamed), notes=tuple(notes))


def _pairs(tools: ToolPaths, robot: Robot, asked: str | None, source: str) -> dict[str, str]:
    """Return the recorded tool for each arm that moves. If the names do not decide, the right-hand one is used."""
    recorded, arms = list(tools.poses), list(robot.arms)
    if not arms:
        raise InputError(f"{robot.name} has no end effector. Name a `tool` under `arms` in a robot's YAML file.")
    usual_arm = "right" if "right" in arms else arms[0]
    if not asked:
        if shared := [arm for arm in arms if arm in recorded]:
            return dict(zip(shared, shared, strict=True))
        if min(len(arms), len(recorded)) > 1:
            example = ",".join(map(":".join, zip(recorded, arms, strict=False)))
            raise InputError(f"{source} and {robot.name} name their tools differently. Pair them: --tool {example}")
        return {usual_arm: "right" if "right" in recorded else recorded[0]}
    pairs = {}
    for tool, _, arm in (map(str.strip, each.partition(":")) for each in asked.split(",")):
        if tool not in recorded:
            raise UnknownNameError("tool", tool, recorded, where=source)
        if (arm := arm or (tool if tool in arms else usual_arm)) not in arms or arm in pairs:
            raise UnknownNameError(f"free arm of {robot.name}", arm, (each for each in arms if each not in pairs))
        pairs[arm] = tool
    return {arm: pairs[arm] for arm in arms if arm in pairs}


def _recorder(episode: Episode, robot: Robot, arm: str, tool: str) -> tuple[Robot, str]:
    """Return the robot and arm that made the recording, whose link a map names. The default is the playing robot."""
    if not (name := episode.origin.robot) or robot_name(name) == robot.name:
        return robot, arm
    recorder = load_robot(name)
    return recorder, tool if tool in recorder.arms else next(iter(recorder.arms))


def _point_from_tool(robot: Robot, arm: str, link: str, offset: tuple[float, float, float]) -> Array:
    """Return point_from_tool (7,), for a recording of a point other than the TCP, such as the flange."""
    kinematics, own = Kinematics(robot), robot.arms[arm]
    if len({robot.model.body_weldid[kinematics.body_id(name)] for name in (link, own.link)}) > 1:
        raise InputError(f"A joint of {robot.name} lies between {link} and its tool on {own.link}. Name a later link.")
    world_from_link, world_from_own = kinematics.poses([link, own.link], robot.home[None])[0]
    world_from_point = compose(world_from_link, np.array([*offset, 1, 0, 0, 0]))
    return compose(invert(world_from_point), compose(world_from_own, own.link_from_tool))
