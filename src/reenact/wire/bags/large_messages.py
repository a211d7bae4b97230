"""Skipping a large message of an MCAP file in constant memory."""

import struct
import zlib
from contextlib import suppress
from typing import BinaryIO

import lz4.frame
from mcap.opcode import Opcode

LARGE_BYTES = 1 << 20
# Opcode, length, two times, expanded size, CRC, the compression's name with its length, and the compressed size.
_CHUNK = struct.Struct("<BQ16xQI4x3s8x")
# Opcode, length and channel.
_MESSAGE = struct.Struct("<BQH")
_RECORD_HEAD_BYTES = 9


def large_message_ahead(file: BinaryIO, channel: int) -> int:
    """Return the next record's size if it is an intact LZ4 chunk of one large message on `channel`, or else 0."""
    start = file.tell()
    try:
        with suppress(struct.error, EOFError, RuntimeError):
            opcode, length, size, crc, compression = _CHUNK.unpack(file.read(_CHUNK.size))
            is_large = (opcode, compression) == (Opcode.CHUNK, b"lz4") and size > LARGE_BYTES
            if is_large and _holds_one_message(file, channel, size, crc):
                return int(_RECORD_HEAD_BYTES + length)
        return 0
    finally:
        file.seek(start)


def _holds_one_message(file: BinaryIO, channel: int, size: int, crc: int) -> bool:
    with lz4.frame.open(file) as expanded:
        head = expanded.read(_MESSAGE.size)
        if _MESSAGE.unpack(head) != (Opcode.MESSAGE, size - _RECORD_HEAD_BYTES, channel):
            return False
        found, left = zlib.crc32(head), size - len(head)
        while left and (piece := expanded.read(min(left, LARGE_BYTES))):
            found, left = zlib.crc32(piece, found), left - len(piece)
        return not left and found == crc
