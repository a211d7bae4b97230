"""Named float64 arrays in one `std_msgs/Float64MultiArray`.

`data` is the arrays end to end, and `layout.dim` gives the label and size of each in turn.
"""

import struct
from collections.abc import Callable, Mapping
from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike

from reenact.data import Array
from reenact.wire.cdr import CdrReader, CdrWriter, MalformedMessageError

_FLOAT = np.dtype("<f8")
# A stream repeats one layout, so the last one seen at each message length is kept: its bytes, count and slices.
_seen: dict[int, tuple[bytes, int, dict[str, slice]]] = {}


def encode_segments(segments: Mapping[str, ArrayLike]) -> bytes:
    """Encode named flat arrays or sequences."""
    return encode_tick(tuple(segments), (), *segments.values())


def encode_tick(labels: tuple[str, ...], numbers: tuple[float, ...], *arrays: ArrayLike) -> bytes:
    """Encode scalar `numbers` followed by flat `arrays`, with one label for each."""
    parts = [np.asarray(array, _FLOAT).tobytes() for array in arrays]
    prefix, pack = _tick_layout(labels, *map(len, parts))
    return b"".join((prefix, pack(*numbers), *parts))


@lru_cache(maxsize=64)
def _tick_layout(labels: tuple[str, ...], *byte_counts: int) -> tuple[bytes, Callable[..., bytes]]:
    numbers = len(labels) - len(byte_counts)
    return _prefix(labels, (8,) * numbers + byte_counts), struct.Struct(f"<{numbers}d").pack


def decode_segments(data: bytes) -> dict[str, Array]:
    known = _seen.get(len(data))
    if known is None or not data.startswith(known[0]):
        if len(_seen) > 64:
            _seen.clear()
        known = _seen[len(data)] = _parse(data)
    prefix, count, slices = known
    # Copied, because in the message the numbers are not aligned.
    values = np.frombuffer(data, _FLOAT, count, len(prefix)).copy()
    return {label: values[part] for label, part in slices.items()}


def number(segments: Mapping[str, Array], label: str) -> float:
    if len(segments.get(label, ())) != 1:
        raise MalformedMessageError(f"The message has no {label!r} of size 1 in its layout.dim.")
    return float(segments[label][0])


def whole_number(segments: Mapping[str, Array], label: str) -> int:
    value = number(segments, label)
    if not value.is_integer() or value < 0:
        raise MalformedMessageError(f"The message's {label!r} is {value}, not a count.")
    return int(value)


@lru_cache(maxsize=64)
def _prefix(labels: tuple[str, ...], byte_counts: tuple[int, ...]) -> bytes:
    sizes = [count // 8 for count in byte_counts]
    writer = CdrWriter()
    writer.layout(list(zip(labels, sizes, strict=True)))
    writer.uint32(sum(sizes))
    writer.raw(b"", 8 if any(sizes) else 1)
    return bytes(writer)


def _parse(data: bytes) -> tuple[bytes, int, dict[str, slice]]:
    reader = CdrReader(data)
    slices, end = {}, 0
    for label, size in reader.layout():
        slices[label] = slice(end, end + size)
        end += size
    count = reader.uint32()
    if count != end:
        raise MalformedMessageError(
            f"The message has {count} numbers, but the sizes in its layout.dim add up to {end}."
        )
    start = reader.skip(8 * count, 8 if count else 1)
    return data[:start], count, slices
