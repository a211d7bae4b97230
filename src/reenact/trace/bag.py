"""The rosbag2 container: one MCAP file and its metadata.yaml."""

import contextlib
import copy
import fcntl
import os
import struct
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path
from typing import Any

import yaml
from mcap.records import Channel, Message
from mcap.writer import MCAP0_MAGIC

from reenact.errors import DamageError, InputError
from reenact.files import write_text, writing
from reenact.trace.folders import RECORDED
from reenact.wire.bags.large_messages import LARGE_BYTES
from reenact.wire.bags.salvage import DAMAGE, mcap_records
from reenact.wire.displays import definition_of, open_channel
from reenact.wire.topics import REFERENCE_BATCH, Topic

DATA_FILE = "trace_0.mcap"
METADATA_FILE = "metadata.yaml"
# The last version with the QoS encoding that Humble reads; Jazzy reads it too.
_METADATA_VERSION = 5
_FOOTER = struct.Struct("<QQI")
_FOREVER = {"sec": 9223372036, "nsec": 854775807}


class _Spool(bytearray):
    """A buffer for the MCAP library's output. We write it to the file, since the library only logs a full disk."""

    _position = 0

    def write(self, data: bytes | bytearray) -> int:
        self.extend(data)
        self._position += len(data)
        return len(data)

    def seek(self, *_: int) -> int:
        return self._position

    def flush(self) -> None:
        pass


class BagWriter:
    """Writes an MCAP file with Foxglove's SDK, which is five times faster per message than the `mcap` library."""

    def __init__(self, path: Path) -> None:
        import foxglove
        from foxglove.mcap import MCAPCompression, MCAPWriteOptions

        self._path, self._file = path, path.open("xb")
        # The lock lets others see that the file is still being written. Some file systems have no locks.
        with contextlib.suppress(OSError):
            fcntl.flock(self._file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        options = MCAPWriteOptions(
            profile="ros2", compression=MCAPCompression.Lz4, chunk_size=4 << 20, disable_seeking=True
        )
        self._spool, self._context, self._counts, self._end = _Spool(), foxglove.Context(), Counter[str](), 0
        self._writer = foxglove.open_mcap(self._spool, context=self._context, writer_options=options)
        self._channels: dict[str, Any] = {}

    def write(self, topic: Topic, nanoseconds: int, data: bytes) -> None:
        """Write a message. Timestamps start at 0 and must not decrease."""
        if topic.name not in self._channels:
            self._channels[topic.name] = open_channel(topic, self._context, offered_qos_profiles=_qos_record(topic))
        # A large message gets an MCAP chunk of its own, so that a reader can skip it.
        if is_large := len(data) > LARGE_BYTES:
            self._writer.flush()
        self._channels[topic.name].log(data, log_time=nanoseconds)
        if is_large:
            self._writer.flush()
        self._counts[topic.name] += 1
        self._end = nanoseconds
        if self._spool:
            self._empty_spool()

    def flush(self) -> None:
        """Write out everything so far, so that it survives if this process is killed."""
        self._writer.flush()
        self._empty_spool()

    def close(self) -> None:
        with writing(self._path), self._file:
            self._writer.close()
            self._empty_spool()
            os.fsync(self._file.fileno())

    def abandon(self) -> None:
        """Close the file without a footer, for `close_cut_off` to repair."""
        with contextlib.suppress(OSError):
            self._file.close()

    def write_metadata(self, folder: Path) -> None:
        span = {"starting_time": {"nanoseconds_since_epoch": 0}, "duration": {"nanoseconds": self._end}}
        topics = []
        for name, count in self._counts.items():
            about = {"name": f"/{name}", "type": RECORDED[name].type, "serialization_format": "cdr"}
            about["offered_qos_profiles"] = _qos_record(RECORDED[name])
            topics.append({"topic_metadata": about, "message_count": count})
        information = {
            "version": _METADATA_VERSION,
            "storage_identifier": "mcap",
            **span,
            "message_count": self._counts.total(),
            "topics_with_message_count": topics,
            "compression_format": "",
            "compression_mode": "",
            "relative_file_paths": [DATA_FILE],
            "files": [{"path": DATA_FILE, **copy.deepcopy(span), "message_count": self._counts.total()}],
        }
        write_text(
            folder / METADATA_FILE, yaml.safe_dump({"rosbag2_bagfile_information": information}, sort_keys=False)
        )

    def _empty_spool(self) -> None:
        with writing(self._path):
            self._file.write(self._spool)
            self._file.flush()
        self._spool.clear()


def prepare_writing(topics: Iterable[Topic]) -> None:
    """Import the writer, and cache what it needs for these topics."""
    import foxglove.mcap  # noqa: F401

    for topic in topics:
        definition_of(topic.type)
        _qos_record(topic)


def is_being_written(path: Path) -> bool:
    with contextlib.suppress(OSError), path.open("rb") as file:
        try:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except BlockingIOError:
            return True
    return False


def has_magic(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(len(MCAP0_MAGIC)) == MCAP0_MAGIC


def is_closed(path: Path) -> bool:
    with path.open("rb") as file:
        size = file.seek(0, os.SEEK_END)
        file.seek(max(0, size - len(MCAP0_MAGIC)))
        return size > len(MCAP0_MAGIC) and file.read() == MCAP0_MAGIC


def is_index_intact(path: Path) -> bool:
    """Return whether a closed file's summary, which other programs use as an index, matches the footer's CRC."""
    with path.open("rb") as file:
        end = file.seek(-_FOOTER.size - len(MCAP0_MAGIC), os.SEEK_END) + _FOOTER.size - 4
        start, _, crc = _FOOTER.unpack(file.read(_FOOTER.size))
        if not crc or not 0 < start < end:  # A writer may leave out the CRC, or the summary.
            return not crc or not start
        file.seek(start)
        return bool(zlib.crc32(file.read(end - start)) == crc)


def is_all_readable(path: Path) -> bool:
    """Return whether the file ends with a complete record and has no damaged one."""
    with path.open("rb") as file, contextlib.suppress(*DAMAGE):
        read = 0
        for _ in mcap_records(file):
            read = file.tell()
        return True
    return read == path.stat().st_size


def read_messages(path: Path, *, with_batches: bool = False) -> Iterator[tuple[str, int, bytes]]:
    """Yield topic (without its slash), nanoseconds and bytes, in file order, up to any truncation.

    The reference's batches duplicate its chunks, so they are skipped unless `with_batches` is set.
    """
    topics: dict[int, str] = {}
    if not has_magic(path):
        raise InputError(f"{path} is not an MCAP file. Give a trace that reenact wrote.")
    with path.open("rb") as file:
        try:
            for record in mcap_records(file, without=None if with_batches else f"/{REFERENCE_BATCH.name}"):
                if isinstance(record, Message):
                    yield topics[record.channel_id], record.log_time, record.data
                elif isinstance(record, Channel):
                    topics[record.id] = record.topic.removeprefix("/")
        except DAMAGE as error:
            if is_closed(path):
                raise DamageError(f"{path} is damaged near byte {file.tell()}") from error


@cache
def _qos_record(topic: Topic) -> str:
    """Return the QoS as YAML. In rmw, 1 is keep-last, reliable, transient-local or automatic; 2 is volatile."""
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
