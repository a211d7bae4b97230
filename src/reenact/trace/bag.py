"""The rosbag2 container: one MCAP file and its metadata.yaml."""

import contextlib
import copy
import dataclasses
import fcntl
import os
import struct
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import BinaryIO

import lz4.frame
import yaml
import zstandard
from mcap.exceptions import McapError
from mcap.records import Channel, Chunk, McapRecord, Message
from mcap.stream_reader import StreamReader, breakup_chunk
from mcap.writer import MCAP0_MAGIC

from reenact.errors import InputError
from reenact.files import staged
from reenact.trace.mcap_writer import McapWriter
from reenact.wire.displays import definition_of
from reenact.wire.topics import Topic

DATA_FILE = "trace_0.mcap"
METADATA_FILE = "metadata.yaml"
# The last version with the QoS encoding that Humble reads; Jazzy reads it too.
_METADATA_VERSION = 5
_MAX_RECORD_BYTES = 1 << 28
_FOREVER = {"sec": 9223372036, "nsec": 854775807}


class BagWriter:
    def __init__(self, path: Path) -> None:
        self._file = path.open("xb")
        # Tells a live writer from a dead one. Not every file system has locks.
        with contextlib.suppress(OSError):
            fcntl.flock(self._file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        self._writer = McapWriter(self._file, profile="ros2", library="reenact")
        self._schemas: dict[str, int] = {}
        self._channels: dict[str, int] = {}
        self._topics: list[Topic] = []
        self._end = 0

    def write(self, topic: Topic, nanoseconds: int, data: bytes) -> None:
        self.write_all([(topic, nanoseconds, data)])

    def write_all(self, messages: Sequence[tuple[Topic, int, bytes]]) -> None:
        """Messages come in the order of their times, from 0."""
        known = self._channels.get
        self._writer.add_messages([(known(to.name) or self._register(to), at, data) for to, at, data in messages])
        self._end = messages[-1][1] if messages else self._end

    def flush(self) -> None:
        """What has been written so far now survives the death of this process."""
        self._writer.flush()

    def close(self) -> None:
        with self._file:
            self._writer.finish()
            self._file.flush()
            os.fsync(self._file.fileno())

    def abandon(self) -> None:
        """Let go of the file as it is, for `close_cut_off` to mend."""
        with contextlib.suppress(OSError):
            self._file.close()

    def write_metadata(self, folder: Path) -> None:
        span = {
            "starting_time": {"nanoseconds_since_epoch": 0},
            "duration": {"nanoseconds": self._end},
            "message_count": self._writer.counts.total(),
        }
        topics = [
            {
                "topic_metadata": {
                    "name": f"/{topic.name}",
                    "type": topic.type,
                    "serialization_format": "cdr",
                    "offered_qos_profiles": _qos_record(topic),
                },
                "message_count": self._writer.counts[self._channels[topic.name]],
            }
            for topic in self._topics
        ]
        information = {
            "version": _METADATA_VERSION,
            "storage_identifier": "mcap",
            **span,
            "topics_with_message_count": topics,
            "compression_format": "",
            "compression_mode": "",
            "relative_file_paths": [DATA_FILE],
            "files": [{"path": DATA_FILE, **copy.deepcopy(span)}],
        }
        with staged(folder / METADATA_FILE) as draft:
            draft.write_text(yaml.safe_dump({"rosbag2_bagfile_information": information}, sort_keys=False))

    def _register(self, topic: Topic) -> int:
        if topic.type not in self._schemas:
            definition = definition_of(topic.type).encode()
            self._schemas[topic.type] = self._writer.add_schema(topic.type, "ros2msg", definition)
        qos = {"offered_qos_profiles": _qos_record(topic)}
        channel = self._writer.add_channel(f"/{topic.name}", "cdr", self._schemas[topic.type], qos)
        self._channels[topic.name] = channel
        self._topics.append(topic)
        return channel


def is_being_written(path: Path) -> bool:
    with contextlib.suppress(OSError), path.open("rb") as file:
        try:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except BlockingIOError:
            return True
    return False


def is_closed(path: Path) -> bool:
    with path.open("rb") as file:
        size = file.seek(0, os.SEEK_END)
        file.seek(max(0, size - len(MCAP0_MAGIC)))
        return size > len(MCAP0_MAGIC) and file.read() == MCAP0_MAGIC


def read_messages(path: Path) -> Iterator[tuple[str, int, bytes]]:
    """Topic (without its slash), nanoseconds and bytes, in the file's order. A cut-off file gives its whole chunks."""
    topics: dict[int, str] = {}
    with path.open("rb") as file:
        if file.read(len(MCAP0_MAGIC)) != MCAP0_MAGIC:
            raise InputError(f"{path} is not an MCAP file. Give a trace that reenact wrote.")
        file.seek(0)
        try:
            for record in _records(file):
                if isinstance(record, Message):
                    yield topics[record.channel_id], record.log_time, record.data
                elif isinstance(record, Channel):
                    topics[record.id] = record.topic.removeprefix("/")
        except (
            McapError,
            ValueError,
            KeyError,
            MemoryError,
            OverflowError,
            RuntimeError,
            struct.error,
            zstandard.ZstdError,
        ) as error:
            if is_closed(path):
                raise InputError(
                    f"{path} is damaged near byte {file.tell()}. Copy it again from its source."
                ) from error


def _records(file: BinaryIO) -> Iterator[McapRecord]:
    for record in StreamReader(file, emit_chunks=True, validate_crcs=True, record_size_limit=_MAX_RECORD_BYTES).records:
        if isinstance(record, Chunk):
            plain = dataclasses.replace(record, compression="", data=_expand(record))
            yield from breakup_chunk(plain, validate_crc=True)
        else:
            yield record


def _expand(chunk: Chunk) -> bytes:
    """mcap's own reader sets no bound on what a small chunk may expand to."""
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


@cache
def _qos_record(topic: Topic) -> str:
    """In rmw's numbers: 1 is keep-last, reliable, transient-local and automatic; a durability of 2 is volatile."""
    profile = {
        "history": 1,
        "depth": topic.depth,
        "reliability": 1,
        "durability": 1 if topic.latched else 2,
        "deadline": dict(_FOREVER),
        "lifespan": dict(_FOREVER),
        "liveliness": 1,
        "liveliness_lease_duration": dict(_FOREVER),
        "avoid_ros_namespace_conventions": False,
    }
    return yaml.safe_dump([profile], sort_keys=False).rstrip()
