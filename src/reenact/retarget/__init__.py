"""From a dataset's episode to what one robot should do."""

from collections.abc import Callable

from reenact.data import Episode, Reference, typed
from reenact.plugins import load_plugin
from reenact.robots import Robot
from reenact.settings import RetargetSettings

# The part that an episode must have, and its retargeter. The first that fits is taken, and only that one is imported.
RETARGETERS: list[tuple[Callable[[Episode], object], str]] = [
    (lambda episode: episode.hand, "reenact.retarget.clips.reference:retarget_clip"),
    (lambda episode: episode.tool_paths, "reenact.retarget.tools.reference:retarget_tools"),
    (lambda episode: True, "reenact.retarget.joints:retarget_joints"),
]


def retarget(episode: Episode, robot: Robot, settings: RetargetSettings, scene: str | None = None) -> Reference:
    """The episode on the robot's joints, at the control rate. `scene` is the one that the user named."""
    name = next(name for part_of, name in RETARGETERS if part_of(episode))
    # `typed` takes the parts back out of the `meta` that was carried over, and so sets `is_hand_clip`.
    return typed(load_plugin("retargeter", name, {})(episode, robot, settings, scene))
