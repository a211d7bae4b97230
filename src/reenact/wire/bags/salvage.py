"""Reading the intact part of a truncated bag file, which has no index."""

import dataclasses
import sqlite3
import struct
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path
from typing import BinaryIO

import lz4.frame
import zstandard
from mcap.data_stream import ReadDataStream
from mcap.exceptions import McapError
from mcap.records import Channel, Chunk, DataEnd, McapRecord, Message, Schema
from mcap.stream_reader import StreamReader, breakup_chunk

from reenact.wire.bags.large_messages import LARGE_BYTES, large_message_ahead

type RawMessage = tuple[str, str, int, bytes]
"""The topic, the type, the bag's time in nanoseconds, and the bytes."""

_MAX_RECORD_BYTES = 1 << 28
DAMAGE = (McapError, ValueError, KeyError, MemoryError, OverflowError, RuntimeError, struct.error, zstandard.ZstdError)


def mcap_messages(path: Path) -> Iterator[RawMessage]:
    """Yield the messages of the complete chunks."""
    kinds, channels = {0: ""}, {}
    with path.open("rb") as file, suppress(*DAMAGE):
        for record in mcap_records(file):
            if isinstance(record, Schema):
                kinds[record.id] = record.name
            elif isinstance(record, Channel):
                channels[record.id] = record.topic, kinds[record.schema_id]
            elif isinstance(record, Message):
                yield *channels[record.channel_id], record.log_time, record.data


def sqlite_messages(path: Path) -> Iterator[RawMessage]:
    """Yield the messages up to the first missing page."""
    address = f"{path.absolute().as_uri()}?mode=ro&immutable=1"
    with suppress(sqlite3.Error, KeyError), closing(sqlite3.connect(address, uri=True)) as database:
        database.execute("PRAGMA writable_schema = ON")  # With this, SQLite opens a file that is shorter than it says.
        topics = {row[0]: row[1:] for row in database.execute("SELECT id, name, type FROM topics")}
        rows, last = "SELECT id, topic_id, timestamp, data FROM messages WHERE id > ? ORDER BY id", -1
        # Fetch rows singly: Python reads a row ahead, so an error would otherwise lose the last intact row.
        while row := database.execute(f"{rows} LIMIT 1", (last,)).fetchone():
            last = row[0]
            yield *topics[row[1]], row[2], row[3]


def mcap_records(file: BinaryIO, without: str | None = None) -> Iterator[McapRecord]:
    """Yield the records, except messages of the topic `without`. Its large ones are checked but not loaded."""
    # The file's CRC is computed here, since the library does not see the skipped bytes.
    stream, checksum, channel = ReadDataStream(file, calculate_crc=True), 0, None
    for outer in StreamReader(stream, emit_chunks=True, record_size_limit=_MAX_RECORD_BYTES).records:  # type: ignore[arg-type]
        if isinstance(outer, DataEnd) and outer.data_section_crc not in (0, checksum):
            raise ValueError("the data are not of their stated CRC")
        for record in _records_in(outer) if isinstance(outer, Chunk) else [outer]:
            if isinstance(record, Channel) and record.topic == without:
                channel = record.id
            if not (isinstance(record, Message) and record.channel_id == channel):
                yield record
        while channel is not None and (size := large_message_ahead(file, channel)):
            for start in range(0, size, LARGE_BYTES):
                stream.read(min(LARGE_BYTES, size - start))
        checksum = stream.checksum()


def _records_in(chunk: Chunk) -> list[McapRecord]:
    return breakup_chunk(dataclasses.replace(chunk, compression="", data=_expand(chunk)), validate_crc=True)


def _expand(chunk: Chunk) -> bytes:
    """Decompress a chunk with a size limit, which mcap's own reader lacks."""
    size = chunk.uncompressed_size
    if size > _MAX_RECORD_BYTES:
        raise ValueError(f"a chunk of {size} bytes")
    if chunk.compression == "lz4":
        data: bytes = lz4.frame.LZ4FrameDecompressor().decompress(chunk.data, size + 1)
    elif chunk.compression == "zstd":
        data = zstandard.ZstdDecompressor().stream_reader(chunk.data).read(size + 1)
    else:
        data = chunk.data
    if len(data) != size:
        raise ValueError("a chunk is not of its stated size")
    return data
