"""A person's joint positions in an npy file."""

import numpy as np

from reenact.data import Episode
from reenact.datasets.array_motion import ArrayMotion
from reenact.datasets.arrays import Arrays
from reenact.errors import InputError, parsing


class MotionNpy(ArrayMotion):
    def _read(self, index: int) -> Episode:
        with parsing(self.source, "an npy file of numbers"):
            positions = np.load(self.path, mmap_mode="r")
        if not isinstance(positions, np.ndarray) or positions.ndim != 3 or positions.shape[2] != 3:
            raise InputError(
                f"{self.source} has the shape {getattr(positions, 'shape', 'of an archive')}. An npy file is read as "
                "a person's joint positions (frames, joints, 3). Save a robot's motion as npz, with named arrays."
            )
        return self._episode(Arrays(self.source, ["joint_positions"], lambda _: positions), [])
