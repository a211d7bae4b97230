"""Motions in npz files."""

import numpy as np

from reenact.data import Episode
from reenact.datasets.array_motion import ArrayMotion
from reenact.datasets.arrays import Arrays
from reenact.datasets.limits import MAX_FILE_BYTES
from reenact.datasets.safe_pickle import to_array, unpickle
from reenact.npz import NpzArchive


class MotionNpz(ArrayMotion):
    def _read(self, index: int) -> Episode:
        with NpzArchive(self.path, self.source, MAX_FILE_BYTES, self._objects) as archive:
            return self._episode(Arrays(self.source, archive, archive.__getitem__), [])

    def _objects(self, pickled: bytes, key: str) -> np.ndarray:
        return to_array(unpickle(pickled, f"{self.source}: {key}"), self.source, key)
