"""Reading untrusted npz files without running code from them."""

import zipfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager
from pathlib import Path

import numpy as np
from numpy.lib import format as npy

from reenact.errors import InputError, parsing

MAX_BYTES = 4 << 30
"""The default limit on the unpacked size of an array."""
_KIND = "an npz file of plain arrays"
type Unpickler = Callable[[bytes, str], np.ndarray]
"""Builds an object array from its pickle and its key."""


class NpzArchive(Mapping[str, np.ndarray], AbstractContextManager["NpzArchive"]):
    """A lazily read npz file. Object arrays are rejected unless `unpickle` is given."""

    def __init__(
        self, path: Path, source: str, max_array_bytes: int = MAX_BYTES, unpickle: Unpickler | None = None
    ) -> None:
        self._source, self._max_array_bytes, self._unpickle = source, max_array_bytes, unpickle
        with parsing(self._source, _KIND):
            self._zip = zipfile.ZipFile(path)
        members = self._zip.infolist()
        self._members = {each.filename[:-4]: each for each in members if each.filename.endswith(".npy")}
        self.unpacked_bytes = sum(each.file_size for each in members)

    def __exit__(self, *_: object) -> None:
        self._zip.close()

    def __iter__(self) -> Iterator[str]:
        return iter(self._members)

    def __len__(self) -> int:
        return len(self._members)

    def __contains__(self, key: object) -> bool:
        return key in self._members

    def __getitem__(self, key: str) -> np.ndarray:
        if self._members[key].file_size > self._max_array_bytes:
            limit = self._max_array_bytes >> 30
            raise InputError(f"{self._source}: {key} expands to over {limit} GiB, the limit. Split it.")
        with parsing(self._source, _KIND), self._zip.open(self._members[key]) as member:
            try:
                return npy.read_array(member, allow_pickle=False)
            except ValueError as error:
                if not self._unpickle or "allow_pickle" not in str(error):
                    raise
            # An array of Python objects is a pickle after the header.
            member.seek(0)
            is_first_version = npy.read_magic(member) == (1, 0)
            (npy.read_array_header_1_0 if is_first_version else npy.read_array_header_2_0)(member)
            pickled = member.read()
        return self._unpickle(pickled, key)
