"""From a dataset's episode to what one robot should do."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from reenact.data import Array, Episode, Reference
from reenact.plugins import load_plugin
from reenact.retarget.names import other_humanoid
from reenact.retarget.resample import Resampler, played_frames
from reenact.robots import Robot
from reenact.settings import RetargetSettings

# What an episode must have, and its retargeter. The first that fits is taken, and only that one is imported.
RETARGETERS: list[tuple[Callable[[Episode, Robot], object], str]] = [
    (lambda episode, _: episode.hand, "reenact.retarget.clips.reference:retarget_clip"),
    (lambda episode, _: episode.tool_paths, "reenact.retarget.tools.reference:retarget_tools"),
    (lambda episode, _: episode.skeleton, "reenact.retarget.body.reference:retarget_skeleton"),
    (other_humanoid, "reenact.retarget.body.transfer:retarget_humanoid"),
    (lambda episode, _: episode.objects and episode.scene, "reenact.retarget.body.own_motion:retarget_with_objects"),
    (lambda episode, _: True, "reenact.retarget.joints:retarget_joints"),
]


def retarget(episode: Episode, robot: Robot, settings: RetargetSettings, scene: str | None = None) -> Reference:
    """Retarget the episode to the robot's joints, at the control rate. `scene` is the one that the user named."""
    fits, name = next((fits, name) for fits, name in RETARGETERS if fits(episode, robot))
    made: Reference = load_plugin("retargeter", name, {})(episode, robot, settings, scene)
    if fits is other_humanoid:  # The episode's hands and policy are the other robot's.
        episode = replace(episode, hands=made.hands, policy=made.policy)
    return with_episode(made, episode)


def with_episode(made: Reference, episode: Episode) -> Reference:
    """Return the reference with the fields that every reference copies from its episode."""
    return replace(
        made,
        hands=episode.hands,
        policy=episode.policy,
        task=episode.task,
        origin=episode.origin,
        inputs=episode.inputs,
        is_hand_clip=episode.is_hand_clip,
        hand_sides=episode.hand_sides,
        tracks={name: _resampled(track, episode, made.frames) for name, track in episode.tracks.items()},
        meta=episode.meta,
    )


def _resampled(track: Array, episode: Episode, frames: int) -> Array:
    """Resample a track to the reference's `frames`.

    A clip's reference may begin with extra frames, in which the object settles or the hand approaches. They repeat the
    track's first row.
    """
    rows = Resampler(episode.time).linear(track)[played_frames(episode)]
    return rows[np.arange(len(rows) - frames, len(rows)).clip(0)]
