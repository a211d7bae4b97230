"""Motions in files of pickle, joblib and torch: a dict of arrays, or a dict of such dicts."""

import bz2
import contextlib
import io
import lzma
import zipfile
import zlib
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from typing import Any

from reenact.data import Episode
from reenact.datasets.array_motion import ArrayMotion
from reenact.datasets.arrays import Arrays
from reenact.datasets.human.omomo import WIDTH, omomo_arrays
from reenact.datasets.limits import MAX_FILE_BYTES
from reenact.datasets.safe_pickle import to_array, unpickle
from reenact.errors import InputError, parsing

_PAST_LIMIT = MAX_FILE_BYTES + 1
_BARE, _OMOMO = "its tensor", "Read as an OMOMO clip in InterMimic's layout."
# Decompressors by a file's first bytes, as joblib detects them.
_UNPACKERS: dict[bytes, Callable[[bytes], bytes]] = {
    b"\x78": lambda data: zlib.decompressobj().decompress(data, _PAST_LIMIT),
    b"\x1f\x8b": lambda data: zlib.decompressobj(31).decompress(data, _PAST_LIMIT),
    b"BZ": lambda data: bz2.BZ2Decompressor().decompress(data, _PAST_LIMIT),
    b"\xfd7zXZ": lambda data: lzma.LZMADecompressor().decompress(data, _PAST_LIMIT),
    b"\x5d\x00": lambda data: lzma.LZMADecompressor().decompress(data, _PAST_LIMIT),
}


class MotionPickle(ArrayMotion):
    @property
    def episodes(self) -> range:  # type: ignore[override]
        return range(len(self._motions))

    def _read(self, index: int) -> Episode:
        name, content = list(self._motions.items())[index]
        if name == _BARE:
            rows = Arrays(self.source, [name], lambda _: to_array(content[name], self.source, name))
            return self._episode(omomo_arrays(self.source, rows.series(name, None, WIDTH)), [_OMOMO])
        # GMR leaves None, or an empty list, for what it did not compute.
        keys = [key for key, value in content.items() if isinstance(key, str) and value not in (None, [])]
        arrays = Arrays(self.source, keys, lambda key: to_array(content[key], self.source, key))
        count = len(self._motions)
        notes = [f"The file holds {count} motions, and episode {index} is {name}."] * (count > 1)
        return replace(self._episode(arrays, notes), index=index)

    @cached_property
    def _motions(self) -> dict[str, dict[Any, Any]]:
        content = self._content()
        if not isinstance(content, dict):
            with contextlib.suppress(InputError):
                if to_array(content, self.source, _BARE).shape[1:] == (WIDTH,):
                    return {_BARE: {_BARE: content}}
            raise InputError(f"{self.source} holds no dict. A motion has `fps`, `root_pos`, `root_rot` and `dof_pos`.")
        if isinstance(world := content.get("smpl_params_global"), dict):  # GVHMR's results.
            return {"": {key: value for key, value in content.items() if value is not world} | world}
        if content and all(isinstance(key, str | int) and isinstance(value, dict) for key, value in content.items()):
            return {str(key): value for key, value in content.items()}
        return {"": content}

    def _content(self) -> Any:
        data = self.path.read_bytes()
        if not data.startswith(b"PK"):
            unpack = next((unpack for start, unpack in _UNPACKERS.items() if data.startswith(start)), bytes)
            return unpickle(self._unpacked(lambda: unpack(data)), self.source)
        with parsing(self.source, "a file of torch.save"):
            archive = zipfile.ZipFile(io.BytesIO(data))
            folder = archive.namelist()[0].partition("/")[0]

        def member(name: str) -> bytes:
            return self._unpacked(lambda: archive.open(f"{folder}/{name}").read(_PAST_LIMIT))

        return unpickle(member("data.pkl"), self.source, lambda key: member(f"data/{key}"))

    def _unpacked(self, unpack: Callable[[], bytes]) -> bytes:
        with parsing(self.source, "a file of joblib or torch.save"):
            data = unpack()
        if len(data) > MAX_FILE_BYTES:
            raise InputError(f"{self.source} expands to over {MAX_FILE_BYTES >> 30} GiB, the limit. Split it.")
        return data
