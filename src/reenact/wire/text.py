"""Text and JSON in a `std_msgs/String`."""

from typing import Any

import msgspec

from reenact.data.text import json_bytes
from reenact.wire.cdr import CdrReader, CdrWriter, MalformedMessageError


def encode_string(text: str) -> bytes:
    writer = CdrWriter()
    writer.string(text)
    return bytes(writer)


def decode_string(data: bytes) -> str:
    return CdrReader(data).string()


def encode_json(content: Any) -> bytes:
    """Encode `content` as JSON. Floats round-trip exactly."""
    return encode_string(json_bytes(content).decode())


def decode_json[T](data: bytes, schema: type[T]) -> T:
    try:
        return msgspec.json.decode(decode_string(data), type=schema)
    except (msgspec.DecodeError, RecursionError) as error:
        raise MalformedMessageError(f"The message is not the JSON of a {schema.__name__}: {error}.") from error


def to_plain(content: Any) -> Any:
    """Convert dataclasses, tuples and NumPy values to JSON's types. NaN and infinity become None."""
    return msgspec.json.decode(json_bytes(content))
