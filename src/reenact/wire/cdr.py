"""Little-endian CDR, the serialisation of ROS 2."""

import struct
from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike

from reenact.errors import InputError

_LITTLE_ENDIAN = b"\x00\x01\x00\x00"


class MalformedMessageError(InputError):
    """Bytes that are not the message they should be."""


def nanoseconds(seconds: float) -> int:
    return round(seconds * 1e9)


class CdrWriter:
    """Builds a CDR message. Methods that return an int give the field's offset, so that it can be patched later."""

    def __init__(self) -> None:
        self._buffer = bytearray(_LITTLE_ENDIAN)

    def __bytes__(self) -> bytes:
        return bytes(self._buffer)

    def raw(self, data: bytes, alignment: int = 1) -> int:
        self._buffer += bytes(-(len(self._buffer) - 4) % alignment)
        offset = len(self._buffer)
        self._buffer += data
        return offset

    def uint32(self, value: int) -> int:
        return self.raw(struct.pack("<I", value), 4)

    def string(self, text: str) -> None:
        data = text.encode() + b"\0"
        self.uint32(len(data))
        self.raw(data)

    def strings(self, texts: Sequence[str]) -> None:
        self.uint32(len(texts))
        for text in texts:
            self.string(text)

    def float64s(self, values: ArrayLike) -> int:
        """Append a fixed-length array."""
        data = np.asarray(values, dtype="<f8").tobytes()
        return self.raw(data, 8 if data else 1)

    def float64_sequence(self, values: ArrayLike) -> int:
        self.uint32(np.size(values))
        return self.float64s(values)

    def layout(self, parts: Sequence[tuple[str, int]]) -> None:
        """Append a `MultiArrayLayout` with a dimension for each label and size."""
        self.uint32(len(parts))
        for label, size in parts:
            self.raw(_dimension(label, size), 4)
        self.uint32(0)

    def time(self, seconds: float) -> int:
        return self.raw(struct.pack("<iI", *divmod(nanoseconds(seconds), 10**9)), 4)

    def header(self, seconds: float, frame: str) -> int:
        offset = self.time(seconds)
        self.string(frame)
        return offset


class CdrReader:
    def __init__(self, data: bytes) -> None:
        if data[:2] != _LITTLE_ENDIAN[:2]:
            raise MalformedMessageError("The message is not little-endian CDR.")
        self._data = data
        self.offset = 4

    def skip(self, size: int, alignment: int = 1) -> int:
        """Skip a field and return its offset."""
        start = self.offset + -(self.offset - 4) % alignment
        self.offset = start + size
        if self.offset > len(self._data):
            raise MalformedMessageError(f"The message ends after {len(self._data)} bytes, within a field.")
        return start

    def uint32(self) -> int:
        return int(struct.unpack_from("<I", self._data, self.skip(4, 4))[0])

    def string(self) -> str:
        start = self.skip(self.uint32())
        try:
            return self._data[start : self.offset].removesuffix(b"\0").decode()
        except UnicodeDecodeError as error:
            raise MalformedMessageError("The message holds text that is not UTF-8.") from error

    def layout(self) -> list[tuple[str, int]]:
        parts = [(self.string(), self.uint32(), self.uint32())[:2] for _ in range(self.uint32())]
        self.uint32()
        return parts


@lru_cache(maxsize=256)
def _dimension(label: str, size: int) -> bytes:
    writer = CdrWriter()
    writer.string(label)
    writer.uint32(size)
    writer.uint32(size)  # stride
    return bytes(writer)[len(_LITTLE_ENDIAN) :]
