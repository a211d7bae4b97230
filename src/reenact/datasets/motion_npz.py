"""Motions in npz files."""

import zipfile

import numpy as np

from reenact.data import Episode
from reenact.datasets.array_motion import ArrayMotion
from reenact.datasets.arrays import Arrays
from reenact.datasets.limits import MAX_FILE_BYTES
from reenact.errors import InputError

_KIND = "an npz file of plain arrays"


class MotionNpz(ArrayMotion):
    def _read(self, index: int) -> Episode:
        with self._parsing(_KIND):
            archive = zipfile.ZipFile(self.path)
        with archive:
            keys = [name.removesuffix(".npy") for name in archive.namelist() if name.endswith(".npy")]
            return self._episode(Arrays(self.source, keys, lambda key: self._load(archive, key)), [])

    def _load(self, archive: zipfile.ZipFile, key: str) -> np.ndarray:
        if archive.getinfo(f"{key}.npy").file_size > MAX_FILE_BYTES:
            raise InputError(f"{self.source}: {key} expands to over {MAX_FILE_BYTES >> 30} GiB, the limit. Split it.")
        with self._parsing(_KIND), archive.open(f"{key}.npy") as member:
            try:
                return np.lib.format.read_array(member, allow_pickle=False)
            except ValueError as error:
                if "allow_pickle" not in str(error):
                    raise
                return np.empty(0, object)  # `Arrays` refuses it, or passes over it if it is optional.
