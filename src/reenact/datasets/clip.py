"""A hand-and-object clip in an npz file. docs/clips.md has the schema."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from reenact.config import read_config
from reenact.data import Array, Episode, HandMotion
from reenact.datasets import units
from reenact.datasets.arrays import Arrays
from reenact.datasets.hand_keypoints import check_right_hand
from reenact.datasets.load import checked_poses
from reenact.datasets.motion_npz import MotionNpz
from reenact.errors import InputError, UnknownNameError
from reenact.geometry.rotations import rotate
from reenact.scenes.objects import RigidObject, load_object

KEYS = (
    *("fps", "time", "hand_pos", "hand_quat", "hand_keypoints", "hand_keypoints_local"),
    *("finger_joints", "finger_joint_names", "object_pos", "object_quat", "object_file", "object_mass"),
)
_HANDS = {"right_hand_": "dex3", "R_": "inspire", "right_finger": "wuji"}


class HandClip(MotionNpz):
    rigid_object: RigidObject | None = None
    """Its object, once the clip has been read."""

    def robot(self) -> None:
        """A clip names none, which spares reading its object."""

    def _episode(self, arrays: Arrays, notes: list[str]) -> Episode:
        arrays, settings = self._renamed(arrays), self.settings
        key = next((key for key in ("hand_keypoints", "hand_keypoints_local", "finger_joints") if key in arrays), None)
        if not key:
            raise InputError(
                f"{self.source} has neither hand_keypoints nor finger_joints. Map its keys with --clip-keys."
            )
        frames = len(arrays.numbers(key, None, *((None,) if key == "finger_joints" else (21, 3))))

        def poses(name: str) -> Array:
            position, rotation = arrays.series(f"{name}_pos", frames, 3), arrays.series(f"{name}_quat", frames, 4)
            return checked_poses(self.source, name, units.poses(position, rotation, "wxyz", settings, notes), notes)

        root_pose, keypoints, names, joint_pos = None, None, tuple[str, ...](), np.zeros((frames, 0))
        if "finger_joints" in arrays:
            names, root_pose = arrays.names("finger_joint_names"), poses("hand")
            joint_pos = units.radians(arrays.series("finger_joints", frames, len(names)), settings, notes)
        if key != "finger_joints":
            keypoints = units.metres(arrays.series(key, frames, 21, 3), settings, notes)
            if key == "hand_keypoints_local":
                root = poses("hand")[:, None]
                keypoints = root[..., :3] + rotate(root[..., 3:], keypoints)
            check_right_hand(self.source, keypoints)

        hands = next((hands for start, hands in _HANDS.items() if names and names[0].startswith(start)), "dex3")
        objects = {}
        if "object_pos" in arrays:
            objects["object"] = poses("object")
            rigid_object = load_object(self._object_file(arrays), settings.collision, arrays.number("object_mass"))
            self.rigid_object = replace(rigid_object, seen_as=objects["object"][0, 3:])
            notes += rigid_object.notes
        elif settings.object or "object_file" in arrays or "object_quat" in arrays:
            raise InputError(
                f"{self.source} has no object_pos to move its object by. Add it, or map it with --clip-keys."
            )
        else:
            notes.append("The clip has no object_pos, so the hand is played with no object.")

        keys = self.rigid_object.keys if self.rigid_object else None
        time = self._time(arrays, frames, notes)
        hand = HandMotion(root_pose=root_pose, keypoints=keypoints, object=keys)
        inputs = {"object": keys["mesh"].partition(".")[0]} if keys else {}
        return self.episode(time, names, joint_pos, notes, objects=objects, hand=hand, hands=hands, inputs=inputs)

    def _renamed(self, arrays: Arrays) -> Arrays:
        if not self.settings.clip_keys:
            return arrays
        path = Path(self.settings.clip_keys).expanduser()
        theirs = read_config(path, dict[str, str])
        for ours, name in theirs.items():
            if ours not in KEYS:
                raise UnknownNameError("key of a clip", ours, KEYS, where=str(path))
            if name not in arrays:
                raise UnknownNameError(f"array of {self.source}", name, arrays.keys, where=str(path))
        return Arrays(self.source, [*theirs, *arrays.keys], lambda key: arrays.load(theirs.get(key, key)))

    def _object_file(self, arrays: Arrays) -> Path:
        if self.settings.object:
            return Path(self.settings.object)
        if "object_file" not in arrays or len(names := arrays.names("object_file")) != 1:
            raise InputError(f"{self.source} moves an object, but names no one object_file. Give it with --object.")
        # What it names is copied into the run's folder, and a clip may come from a stranger.
        if Path(names[0]).is_absolute() or ".." in Path(names[0]).parts:
            raise InputError(f"{self.source} names {names[0]}, outside its own folder. Give that file with --object.")
        return self.path.parent / names[0]
