"""From a dataset's episode to what one robot should do."""

from reenact.data import Episode, Reference
from reenact.retarget import joints
from reenact.retarget.tools.fit import fit_placement
from reenact.retarget.tools.reference import retarget_tools
from reenact.robots import Robot
from reenact.settings import ReplaySettings

__all__ = ["fit_placement", "has_tool_paths", "retarget"]


def has_tool_paths(episode: Episode) -> bool:
    return "tools" in episode.meta


def retarget(episode: Episode, robot: Robot, settings: ReplaySettings) -> Reference:
    """By IK if the episode has the paths of tools, else by joint name. A hand clip takes both."""
    if "clip" in episode.meta:
        from reenact.retarget.clips.reference import retarget_clip

        return retarget_clip(episode, robot, settings)
    return (retarget_tools if has_tool_paths(episode) else joints.retarget)(episode, robot, settings)
