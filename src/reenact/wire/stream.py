"""The ZMQ messages of SONIC's deploy program: a topic, a JSON header padded to 1,280 bytes, then the arrays."""

import json
import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from reenact.wire.cdr import MalformedMessageError

HEADER_BYTES = 1280
MOTION_VERSION, TOKEN_VERSION = 1, 4
_TOPICS = ("command", "planner", "pose")
_TYPES = {"f32": "<f4", "f64": "<f8", "i32": "<i4", "i64": "<i8", "u8": "u1", "bool": "?"}
_NAMES = {np.dtype(code): name for name, code in _TYPES.items()}


@dataclass(frozen=True)
class StreamMessage:
    topic: str
    version: int
    fields: dict[str, NDArray[Any]]


@dataclass(frozen=True)
class _Field:
    name: str
    dtype: str
    shape: tuple[int, ...]


@dataclass(frozen=True)
class _Header:
    v: int
    fields: tuple[_Field, ...]


def encode_stream(topic: str, version: int, fields: Mapping[str, NDArray[Any]]) -> bytes:
    listed = [{"name": name, "dtype": _NAMES[each.dtype], "shape": each.shape} for name, each in fields.items()]
    header = json.dumps({"v": version, "endian": "le", "count": 1, "fields": listed}, separators=(",", ":")).encode()
    return b"".join([topic.encode(), header.ljust(HEADER_BYTES, b"\0"), *(each.tobytes() for each in fields.values())])


def encode_switches(*, start: bool, stop: bool, planner: bool) -> bytes:
    switches = {"start": start, "stop": stop, "planner": planner}
    return encode_stream("command", 1, {name: np.array([on], np.uint8) for name, on in switches.items()})


def decode_stream(data: bytes) -> StreamMessage:
    try:
        topic = next(topic for topic in _TOPICS if data.startswith(topic.encode()))
        offset = len(topic) + HEADER_BYTES
        header, fields = msgspec.json.decode(data[len(topic) : offset].rstrip(b"\0"), type=_Header), {}
        for field in header.fields:
            if min(field.shape, default=0) < 0:
                raise ValueError("a size is negative")
            values = np.frombuffer(data, _TYPES[field.dtype], math.prod(field.shape), offset)
            fields[field.name], offset = values.reshape(field.shape), offset + values.nbytes
    except (StopIteration, msgspec.DecodeError, KeyError, ValueError, OverflowError) as error:
        raise MalformedMessageError(f"The message is not one of SONIC's stream ({error!r}).") from error
    return StreamMessage(topic, header.v, fields)
