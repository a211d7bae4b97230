"""Motions in npz files."""

import zipfile

import numpy as np
from numpy.lib import format as npy

from reenact.data import Episode
from reenact.datasets.array_motion import ArrayMotion
from reenact.datasets.arrays import Arrays
from reenact.datasets.limits import MAX_FILE_BYTES
from reenact.datasets.safe_pickle import to_array, unpickle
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
                return npy.read_array(member, allow_pickle=False)
            except ValueError as error:
                if "allow_pickle" not in str(error):
                    raise
            # An array of Python objects is a pickle after the header.
            member.seek(0)
            is_first_version = npy.read_magic(member) == (1, 0)
            (npy.read_array_header_1_0 if is_first_version else npy.read_array_header_2_0)(member)
            pickled = member.read()
        return to_array(unpickle(pickled, f"{self.source}: {key}"), self.source, key)
