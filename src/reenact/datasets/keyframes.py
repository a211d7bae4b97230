"""A scripted motion in YAML: poses at a few times, joined smoothly."""

from typing import Any

import msgspec
import numpy as np

from reenact.config import Config, read_config
from reenact.data import CONTROL_HZ, Array, Episode, SceneChoice
from reenact.datasets.dataset import MotionFile
from reenact.datasets.limits import MAX_SECONDS
from reenact.errors import InputError
from reenact.geometry.rotations import about_z
from reenact.geometry.series import eased


class Keyframe(Config, frozen=True):
    """What it does not name stays as it was."""

    time: float
    joints: dict[str, float] = msgspec.field(default_factory=dict)
    base: tuple[float, float, float, float] | None = None
    """x, y, z and heading."""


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
        first, joints, bases = script.keyframes[0], list[dict[str, float]](), list[Any]()
        for key in script.keyframes:
            if late := [*(key.joints.keys() - first.joints.keys()), *(["base"] if key.base and not first.base else [])]:
                raise InputError(
                    f"{self.source}: {late[0]} first appears at {key.time:g} s. Give its value at 0 s too."
                )
            joints.append((joints[-1] if joints else {}) | key.joints)
            bases.append(key.base or (bases[-1] if bases else None))

        time = np.arange(round(times[-1] * CONTROL_HZ) + 1) / CONTROL_HZ
        base = _interpolated(time, times, np.array(bases)) if first.base else None
        joint_pos = _interpolated(time, times, np.array([list(pose.values()) for pose in joints]))
        root_pose = None if base is None else np.hstack([base[:, :3], about_z(base[:, 3])])
        setting = {"hands": script.hands, "scene": SceneChoice(script.scene, script.objects) if script.scene else None}
        return self.episode(time, list(first.joints), joint_pos, (), root_pose=root_pose, task=script.task, **setting)


def _interpolated(time: Array, times: Array, values: Array) -> Array:
    """Along 3s² - 2s³ between keyframes, so that the motion rests at each."""
    before = np.clip(np.searchsorted(times, time, "right") - 1, 0, len(times) - 2)
    share = np.clip((time - times[before]) / np.diff(times)[before], 0, 1)[:, None]
    return values[before] + eased(share) * np.diff(values, axis=0)[before]
