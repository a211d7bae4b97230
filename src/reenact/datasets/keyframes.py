"""A scripted motion in YAML: poses at a few times, joined smoothly."""

from typing import Annotated, Any

import msgspec
import numpy as np

from reenact.config import Config, read_config
from reenact.data import CONTROL_HZ, Array, Episode, SceneChoice
from reenact.datasets.dataset import MotionFile
from reenact.datasets.limits import MAX_SECONDS
from reenact.errors import InputError
from reenact.geometry.rotations import about_axis, about_z, multiply
from reenact.geometry.series import eased

Pose = Annotated[tuple[float, ...], msgspec.Meta(min_length=4, max_length=5)]
"""x, y, z, the heading, and a forward pitch if there is one."""


class Keyframe(Config, frozen=True):
    """One keyframe. Omitted values stay as in the previous keyframe."""

    time: float
    joints: dict[str, float] = msgspec.field(default_factory=dict)
    base: Pose | None = None
    objects: dict[str, Pose] = msgspec.field(default_factory=dict)
    """The poses to which the robot should have brought the objects."""


class Script(Config, frozen=True):
    keyframes: tuple[Keyframe, ...]
    task: str = ""
    scene: str | None = None
    """A built-in scene."""
    hands: str | None = None
    objects: dict[str, dict[str, Any]] = msgspec.field(default_factory=dict)
    """Changes and additions to the scene's objects."""


class Keyframes(MotionFile):
    def read(self, index: int) -> Episode:
        script = read_config(self.path, Script)
        times = np.array([key.time for key in script.keyframes])
        if len(times) < 2 or times[0] != 0 or not (np.diff(times) > 0).all() or times[-1] > MAX_SECONDS:
            raise InputError(
                f"{self.source}: give two keyframes or more, at times that rise from 0 to at most {MAX_SECONDS}."
            )
        first, keys = script.keyframes[0], [script.keyframes[0]]
        for key in script.keyframes[1:]:
            late = [*(key.joints.keys() - first.joints.keys()), *(key.objects.keys() - first.objects.keys())]
            if late := late + ["base"] * bool(key.base and not first.base):
                raise InputError(
                    f"{self.source}: {late[0]} first appears at {key.time:g} s. Give its value at 0 s too."
                )
            before = keys[-1]
            keys.append(
                Keyframe(key.time, before.joints | key.joints, key.base or before.base, before.objects | key.objects)
            )

        time = np.arange(round(times[-1] * CONTROL_HZ) + 1) / CONTROL_HZ
        joint_pos = _interpolated(time, times, np.array([list(key.joints.values()) for key in keys]))
        root_pose = _poses(time, times, [key.base or () for key in keys]) if first.base else None
        objects = {name: _poses(time, times, [key.objects[name] for key in keys]) for name in first.objects}
        setting = {
            "objects": objects,
            "hands": script.hands,
            "scene": SceneChoice(script.scene, script.objects) if script.scene else None,
        }
        return self.episode(time, list(first.joints), joint_pos, (), root_pose=root_pose, task=script.task, **setting)


def _interpolated(time: Array, times: Array, values: Array) -> Array:
    """Interpolate between keyframes with smoothstep, so that the motion stops at each."""
    before = np.clip(np.searchsorted(times, time, "right") - 1, 0, len(times) - 2)
    share = np.clip((time - times[before]) / np.diff(times)[before], 0, 1)[:, None]
    return values[before] + eased(share) * np.diff(values, axis=0)[before]


def _poses(time: Array, times: Array, poses: list[tuple[float, ...]]) -> Array:
    rows = _interpolated(time, times, np.array([(*pose, 0.0)[:5] for pose in poses]))
    return np.hstack([rows[:, :3], multiply(about_z(rows[:, 3]), about_axis(1, rows[:, 4]))])
