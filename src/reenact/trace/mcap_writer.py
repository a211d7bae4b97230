"""An indexed MCAP file with LZ4 chunks, from the `mcap` library's records.

The library's own `Writer` takes 15 µs for each message, and three messages a tick are then a tenth of a replay. So
the messages and their index, and only they, are packed here.
"""

import struct
import zlib
from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import Any, BinaryIO

import lz4.frame
from mcap import records
from mcap.data_stream import RecordBuilder
from mcap.opcode import Opcode
from mcap.writer import MCAP0_MAGIC

CHUNK_BYTES = 4 << 20
# Opcode, length; then channel, sequence, log time and publish time, which the length counts too.
_MESSAGE = struct.Struct("<BQHIQQ")
_RECORD = struct.Struct("<BQ")
_FOOTER = struct.Struct("<BQQQ")

type Message = tuple[int, int, bytes]
"""Channel, nanoseconds and data."""


class McapWriter:
    """Messages come in the order of their times."""

    def __init__(self, file: BinaryIO, profile: str, library: str) -> None:
        self._file = file
        self._schemas: list[records.Schema] = []
        self._channels: list[records.Channel] = []
        self._chunks: list[records.ChunkIndex] = []
        self.counts: Counter[int] = Counter()
        """Of the messages in closed chunks, by channel."""
        self._begin_chunk()
        file.write(MCAP0_MAGIC + _packed([records.Header(profile, library)]))

    def add_schema(self, name: str, encoding: str, data: bytes) -> int:
        self._schemas.append(
            schema := records.Schema(id=len(self._schemas) + 1, name=name, encoding=encoding, data=data)
        )
        self._data += _packed([schema])
        return schema.id

    def add_channel(self, topic: str, encoding: str, schema: int, metadata: dict[str, str]) -> int:
        number = len(self._channels) + 1
        channel = records.Channel(
            id=number, topic=topic, message_encoding=encoding, schema_id=schema, metadata=metadata
        )
        self._channels.append(channel)
        self._data += _packed([channel])
        return number

    def add_messages(self, messages: Iterable[Message]) -> None:
        data, index, pack, fields = self._data, self._index, _MESSAGE.pack, _MESSAGE.size - _RECORD.size
        for channel, time, payload in messages:
            index[channel] += time, len(data)
            data += pack(Opcode.MESSAGE, fields + len(payload), channel, 0, time, time)
            data += payload
        if len(data) > CHUNK_BYTES:
            self._end_chunk()

    def flush(self) -> None:
        self._end_chunk()
        self._file.flush()

    def finish(self) -> None:
        self._end_chunk()
        self._file.write(_packed([records.DataEnd(0)]))
        statistics = records.Statistics(
            attachment_count=0,
            channel_count=len(self._channels),
            channel_message_counts=dict(self.counts),
            chunk_count=len(self._chunks),
            message_count=self.counts.total(),
            metadata_count=0,
            message_start_time=self._chunks[0].message_start_time if self._chunks else 0,
            message_end_time=self._chunks[-1].message_end_time if self._chunks else 0,
            schema_count=len(self._schemas),
        )
        start, summary, offsets = self._file.tell(), b"", []
        for opcode, group in (
            (Opcode.SCHEMA, _packed(self._schemas)),
            (Opcode.CHANNEL, _packed(self._channels)),
            (Opcode.STATISTICS, _packed([statistics])),
            (Opcode.CHUNK_INDEX, _packed(self._chunks)),
        ):
            offsets.append(records.SummaryOffset(opcode, start + len(summary), len(group)))
            summary += group
        summary += _packed(offsets) + _FOOTER.pack(Opcode.FOOTER, 20, start, start + len(summary))
        self._file.write(summary + struct.pack("<I", zlib.crc32(summary)) + MCAP0_MAGIC)

    def _begin_chunk(self) -> None:
        self._data = bytearray()
        self._index: defaultdict[int, list[int]] = defaultdict(list)
        """By channel: each message's time and offset in turn."""

    def _end_chunk(self) -> None:
        data, index = self._data, self._index
        if not index:
            return
        self._begin_chunk()
        first, last = min(each[0] for each in index.values()), max(each[-2] for each in index.values())
        compressed, start = lz4.frame.compress(data), self._file.tell()
        shared: dict[str, Any] = {"compression": "lz4", "message_start_time": first, "message_end_time": last}
        chunk = records.Chunk(data=compressed, uncompressed_crc=zlib.crc32(data), uncompressed_size=len(data), **shared)
        written = _packed([chunk])
        length, offsets = len(written), {}
        for channel, entries in index.items():
            offsets[channel], size = start + len(written), 8 * len(entries)
            written += struct.pack(f"<BQHI{len(entries)}Q", Opcode.MESSAGE_INDEX, 6 + size, channel, size, *entries)
            self.counts[channel] += len(entries) // 2
        self._file.write(written)
        self._chunks.append(
            records.ChunkIndex(
                chunk_start_offset=start,
                chunk_length=length,
                message_index_offsets=offsets,
                message_index_length=len(written) - length,
                compressed_size=len(compressed),
                uncompressed_size=len(data),
                **shared,
            )
        )


def _packed(group: Iterable[records.McapRecord]) -> bytes:
    builder = RecordBuilder()
    for record in group:
        record.write(builder)
    return bytes(builder.end())
