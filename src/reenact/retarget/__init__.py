"""From a dataset's episode to what one robot should do."""

from collections.abc import Callable

from reenact.data import Episode, Reference, typed
from reenact.plugins import load_plugin
from reenact.retarget.names import other_humanoid
from reenact.robots import Robot
from reenact.settings import RetargetSettings

# What an episode must have, and its retargeter. The first that fits is taken, and only that one is imported.
RETARGETERS: list[tuple[Callable[[Episode, Robot], object], str]] = [
    (lambda episode, _: episode.hand, "reenact.retarget.clips.reference:retarget_clip"),
    (lambda episode, _: episode.tool_paths, "reenact.retarget.tools.reference:retarget_tools"),
    (lambda episode, _: episode.skeleton, "reenact.retarget.body.reference:retarget_skeleton"),
    (other_humanoid, "reenact.retarget.body.transfer:retarget_humanoid"),
    (lambda episode, _: True, "reenact.retarget.joints:retarget_joints"),
]


def retarget(episode: Episode, robot: Robot, settings: RetargetSettings, scene: str | None = None) -> Reference:
    """The episode on the robot's joints, at the control rate. `scene` is the one that the user named."""
    name = next(name for fits, name in RETARGETERS if fits(episode, robot))
    # `typed` takes the parts back out of the `meta` that was carried over, and so sets `is_hand_clip`.
    return typed(load_plugin("retargeter", name, {})(episode, robot, settings, scene))
