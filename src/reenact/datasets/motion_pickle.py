"""Motions pickled by GMR and GMT."""

import numpy as np

from reenact.data import Episode
from reenact.datasets import units
from reenact.datasets.arrays import Arrays
from reenact.datasets.columns import assume_joints
from reenact.datasets.dataset import MotionFile
from reenact.datasets.safe_pickle import to_array, unpickle
from reenact.datasets.timing import frame_rate
from reenact.errors import InputError

_G1_LINKS = {"pelvis", "left_hip_pitch_link", "waist_roll_link"}


class MotionPickle(MotionFile):
    def read(self, index: int) -> Episode:
        notes: list[str] = []
        settings = self.settings
        arrays = self._arrays()
        joint_pos = arrays.series("dof_pos", None, None)
        frames, joints = joint_pos.shape
        position, rotation = arrays.series("root_pos", frames, 3), arrays.series("root_rot", frames, 4)
        time = np.arange(frames) / frame_rate(self.source, arrays.number("fps"), settings, notes)
        names, joint_pos = self._joint_names(arrays, joints, notes), units.radians(joint_pos, settings, notes)
        root_pose = units.poses(position, rotation, "xyzw", settings, notes)
        return self.episode(time, names, joint_pos, notes, root_pose=root_pose)

    def _arrays(self) -> Arrays:
        content = unpickle(self.path.read_bytes(), self.source)
        if not isinstance(content, dict):
            raise InputError(f"{self.source} holds no dict. A motion has `fps`, `root_pos`, `root_rot` and `dof_pos`.")
        # GMR leaves None, or an empty list, for what it did not compute.
        keys = [key for key, value in content.items() if isinstance(key, str) and value not in (None, [])]
        return Arrays(self.source, keys, lambda key: to_array(content[key], self.source, key))

    def _joint_names(self, arrays: Arrays, joints: int, notes: list[str]) -> tuple[str, ...]:
        for key in ("joint_names", "dof_names"):
            if key in arrays:
                return arrays.names(key)
        # GMR retargets to other robots with 23 and 29 joints too.
        if "link_body_list" in arrays and not set(arrays.names("link_body_list")) >= _G1_LINKS:
            raise InputError(
                f"{self.source} names no joints, and its links are not those of a G1 with three waist joints. "
                "Save `joint_names` in it."
            )
        return assume_joints(self.source, joints, notes)
