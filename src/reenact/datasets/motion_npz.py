"""Motions in npz files, as Holosoma, BeyondMimic and mjlab write them, or as plain `qpos`."""

import zipfile
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from reenact.data import Array, Episode
from reenact.datasets import units
from reenact.datasets.arrays import Arrays
from reenact.datasets.columns import JOINT_ORDERS, assume_joints
from reenact.datasets.dataset import MotionFile
from reenact.datasets.limits import MAX_FILE_BYTES
from reenact.datasets.timing import frame_rate, from_timestamps
from reenact.errors import InputError
from reenact.geometry.rotations import conjugate, rotate
from reenact.robots.g1 import ISAAC_LAB_ORDER, LEFT_HIP, MUJOCO_ORDER


class MotionNpz(MotionFile):
    def read(self, index: int) -> Episode:
        with self._parsing():
            archive = zipfile.ZipFile(self.path)
        with archive:
            keys = [name.removesuffix(".npy") for name in archive.namelist() if name.endswith(".npy")]
            return self._episode(Arrays(self.source, keys, lambda key: self._load(archive, key)))

    def _episode(self, arrays: Arrays) -> Episode:
        notes: list[str] = []
        settings = self.settings
        key = "qpos" if "qpos" in arrays and "joint_pos" not in arrays else "joint_pos"
        values = arrays.series(key, None, None)
        frames, width = values.shape
        names = arrays.names("joint_names") if "joint_names" in arrays else None
        root_pose = root_body = None
        if width == len(names) + 7 if names else key == "qpos" or width - 7 in JOINT_ORDERS:
            names = names or assume_joints(self.source, width - 7, notes)
            root_pose = units.poses(values[:, :3], values[:, 3:7], "wxyz", settings, notes)
            values = values[:, 7:]
        elif "body_pos_w" in arrays or not names:
            root_pose, root_body, names = self._from_bodies(arrays, values.shape, names, notes)

        joint_vel = None
        if "joint_vel" in arrays:
            # A file whose joint_pos includes the root has the root's six velocities here too.
            joint_vel = arrays.series("joint_vel", frames, None)
            joint_vel = joint_vel[:, 6:] if joint_vel.shape[1] == len(names) + 6 else joint_vel
            joint_vel = units.radians(joint_vel, settings, notes)
        objects = {}
        if "object_pos_w" in arrays:
            position, rotation = arrays.series("object_pos_w", frames, 3), arrays.series("object_quat_w", frames, 4)
            objects["box"] = units.poses(position, rotation, "wxyz", settings, notes)

        time, values = self._time(arrays, frames, notes), units.radians(values, settings, notes)
        if settings.source_fps not in (None, arrays.number("fps")):
            joint_vel = None  # Stored velocities are those of the stored rate.
        root = {"root_pose": root_pose, "root_body": root_body}
        return self.episode(time, names, values, notes, joint_vel=joint_vel, **root, objects=objects)

    def _time(self, arrays: Arrays, frames: int, notes: list[str]) -> Array:
        stated = arrays.number("fps")
        if stated is None and "time" in arrays:
            return from_timestamps(self.source, arrays.series("time", frames), self.settings, notes)
        return np.arange(frames) / frame_rate(self.source, stated, self.settings, notes)

    def _from_bodies(
        self, arrays: Arrays, shape: tuple[int, ...], names: tuple[str, ...] | None, notes: list[str]
    ) -> tuple[Array, str | None, tuple[str, ...]]:
        """The poses and name of the first link, and the joints' names."""
        bodies = arrays.names("body_names") if "body_names" in arrays else ()
        first = int(bodies[:1] == ("world",) and len(bodies) > 1)
        # One array at a time, as they hold every link and are by far the largest.
        every = arrays.numbers("body_pos_w", shape[0], len(bodies) or None, 3)
        start, position = every[0, first:].astype(np.float64), every[:, first].astype(np.float64)
        del every
        rotation = arrays.numbers("body_quat_w", shape[0], len(bodies) or None, 4)[:, first].astype(np.float64)
        pose = units.poses(position, rotation, "wxyz", self.settings, notes)
        names = names or self._joint_order(shape[1], units.metres(start, self.settings, notes), pose[0], notes)
        return pose, bodies[first] if bodies else None, names

    def _joint_order(self, joints: int, links: Array, pelvis: Array, notes: list[str]) -> tuple[str, ...]:
        """BeyondMimic and mjlab write the same keys in different orders. The order of the links tells which."""
        local = rotate(conjugate(pelvis[3:]), links - pelvis[:3])
        hips = [np.linalg.norm(local - np.multiply(LEFT_HIP, (1, side, 1)), axis=1) for side in (1, -1)]
        apart = hips[1].argmin() - hips[0].argmin()
        if joints != 29 or apart < 1 or not all(distances.min() < 0.005 for distances in hips):
            raise InputError(
                f"{self.source} does not name its {joints} joints, and its links are not those of a 29-joint G1. "
                "Save `joint_names` in it, or pass --quat-order xyzw if its quaternions are not wxyz."
            )
        tool, order = ("Isaac Lab", ISAAC_LAB_ORDER) if apart == 1 else ("MuJoCo", MUJOCO_ORDER)
        notes.append(f"The file names no joints; its links show a G1 in {tool}'s order.")
        return order

    def _load(self, archive: zipfile.ZipFile, key: str) -> np.ndarray:
        if archive.getinfo(f"{key}.npy").file_size > MAX_FILE_BYTES:
            raise InputError(f"{self.source}: {key} expands to over {MAX_FILE_BYTES >> 30} GiB, the limit. Split it.")
        with self._parsing(), archive.open(f"{key}.npy") as member:
            return np.lib.format.read_array(member, allow_pickle=False)

    @contextmanager
    def _parsing(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # zipfile, zlib and NumPy's header parser raise a dozen types between them.
            raise InputError(
                f"{self.source} is cut off, or is not an npz file of plain arrays ({error}). Copy or export it again."
            ) from error
