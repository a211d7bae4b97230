"""A hand-and-object clip in an npz file. docs/guides/clips.md has the schema."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from reenact.config import read_config
from reenact.data import Array, Episode, HandMotion
from reenact.datasets import units
from reenact.datasets.arrays import Arrays
from reenact.datasets.hand_keypoints import recognised
from reenact.datasets.load import checked_poses
from reenact.datasets.motion_npz import MotionNpz
from reenact.datasets.motion_objects import file_beside
from reenact.errors import InputError, UnknownNameError
from reenact.geometry.rotations import rotate
from reenact.scenes.objects import RigidObject, load_object

KEYPOINT_KEYS = ("hand_keypoints", "hand_keypoints_local", "right_hand_keypoints", "left_hand_keypoints")
KEYS = (
    *("fps", "time", "hand_pos", "hand_quat", *KEYPOINT_KEYS, "finger_joints", "finger_joint_names"),
    *("object_pos", "object_quat", "object_joints", "object_file", "object_mass"),
)
# The built-in hands, by the prefix of their joint names.
_HANDS = {
    "right": {"right_hand_": "dex3", "R_": "inspire", "right_finger": "wuji"},
    "left": {"left_hand_": "dex3", "L_": "inspire", "left_finger": "wuji"},
}


class HandClip(MotionNpz):
    rigid_object: RigidObject | None = None
    """The clip's object, once the clip has been read."""

    def robot(self) -> None:
        """A clip names no robot. This override avoids loading its object to find that out."""

    def _episode(self, arrays: Arrays, notes: list[str]) -> Episode:
        arrays, settings = self._renamed(arrays), self.settings
        if not (key := next((key for key in (*KEYPOINT_KEYS, "finger_joints") if key in arrays), None)):
            raise InputError(
                f"{self.source} has neither hand_keypoints nor finger_joints. Map its keys with --clip-keys."
            )
        frames = len(np.atleast_1d(arrays.load(key)))

        def poses(name: str) -> Array:
            position, rotation = arrays.series(f"{name}_pos", frames, 3), arrays.series(f"{name}_quat", frames, 4)
            return checked_poses(self.source, name, units.poses(position, rotation, "wxyz", settings, notes), notes)

        root_pose, names, joint_pos = None, tuple[str, ...](), np.zeros((frames, 0))
        if "finger_joints" in arrays:
            names, root_pose = arrays.names("finger_joint_names"), poses("hand")
            joint_pos = units.radians(arrays.series("finger_joints", frames, len(names)), settings, notes)
        known = (
            (side, hands)
            for side, each in _HANDS.items()
            for start, hands in each.items()
            if names and names[0].startswith(start)
        )
        side, hands = next(known, (None, "dex3"))
        keypoints = self._keypoints(arrays, frames, side, partial(poses, "hand"), notes)
        side = side or max(keypoints, default="right")

        objects, object_joints = {}, {}
        if "object_pos" in arrays:
            objects["object"] = poses("object")
            mass = settings.object_mass or arrays.number("object_mass")
            rigid_object = load_object(self._object_file(arrays), settings.collision, mass)
            self.rigid_object = replace(rigid_object, seen_as=objects["object"][0, 3:])
            notes += rigid_object.notes
            if "object_joints" in arrays:
                object_joints = self._object_joints(arrays, frames, rigid_object, notes)
        elif settings.object or "object_file" in arrays or "object_quat" in arrays:
            raise InputError(
                f"{self.source} has no object_pos to move its object by. Add it, or map it with --clip-keys."
            )
        else:
            notes.append("The clip has no object_pos, so the hand is played with no object.")

        keys = self.rigid_object.keys if self.rigid_object else None
        time = self._time(arrays, frames, notes)
        hand = HandMotion(
            root_pose=root_pose,
            keypoints=keypoints.pop(side, None),
            object=keys,
            side=side,
            other_keypoints=next(iter(keypoints.values()), None),
        )
        inputs = {"object": keys["mesh"].partition(".")[0]} if keys and keys["mesh"] else {}
        return self.episode(
            time,
            names,
            joint_pos,
            notes,
            objects=objects,
            object_joints=object_joints,
            hand=hand,
            hands=hands,
            inputs=inputs,
        )

    def _keypoints(
        self, arrays: Arrays, frames: int, side: str | None, root: Callable[[], Array], notes: list[str]
    ) -> dict[str, Array]:
        """Return the keypoints (T, 21, 3) by side. `side` is that of the finger joints, if the clip has any."""
        given, found = list[tuple[str, Array]](), dict[str, Array]()
        for key in [key for key in KEYPOINT_KEYS[2:] if key in arrays] or [
            key for key in KEYPOINT_KEYS if key in arrays
        ][:1]:
            has_two = key == "hand_keypoints" and np.ndim(arrays.load(key)) == 4
            points = units.metres(arrays.series(key, frames, *(2, 21, 3)[not has_two :]), self.settings, notes)
            if key == "hand_keypoints_local":
                pose = root()[:, None]
                points = pose[..., :3] + rotate(pose[..., 3:], points)
            given += [(key, each) for each in (points.swapaxes(0, 1) if has_two else [points])]
        for key, points in given:
            named = key.partition("_")[0] if key in KEYPOINT_KEYS[2:] else side if len(given) == 1 else None
            if len(given) > 1 and not np.nan_to_num(points).any():
                notes.append(f"One hand of {key} is 0 or NaN throughout, and is left out.")
                continue
            points, shown = recognised(f"{self.source}, {key}" if len(given) > 1 else self.source, points, notes)
            own = shown or named or ("left" if "right" in found else "right")
            if own in found or named not in (None, own):
                why = "as the other hand is" if own in found else f"and the clip names a {named} hand"
                raise InputError(
                    f"{self.source}: {key} has the shape of a {own} hand, {why}. Check which hand is which, and that "
                    "the axes are right-handed."
                )
            if own == "left" and not named and len(given) == 1:
                notes.append("The keypoints have the shape of a left hand, so a left hand plays them.")
            found[own] = points
        return found

    def _object_joints(self, arrays: Arrays, frames: int, item: RigidObject, notes: list[str]) -> dict[str, Array]:
        if not (names := item.joint_names):
            raise InputError(
                f"{self.source} has object_joints, but its object has no joint. Give its URDF with --object."
            )
        shape = () if len(names) == 1 and np.ndim(arrays.load("object_joints")) == 1 else (len(names),)
        positions = units.radians(arrays.series("object_joints", frames, *shape), self.settings, notes)
        return dict(zip(names, positions.reshape(frames, -1).T, strict=True))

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
        return file_beside(self.path, self.source, names[0], "--object")
