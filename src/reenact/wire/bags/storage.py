"""Reading a bag file by file, so that damage in one file spares the others. metadata.yaml is not needed."""

import re
import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

import zstandard

from reenact.errors import InputError
from reenact.wire.bags import is_ros2_storage
from reenact.wire.bags.salvage import mcap_messages, sqlite_messages
from reenact.wire.displays import jazzy_types

METADATA_FILE = "metadata.yaml"
_ZSTD_MAGIC, _MOST_MESSAGE_BYTES = b"\x28\xb5\x2f\xfd", 1 << 26


def storage_files(path: Path) -> list[Path]:
    """Return a bag's files in numerical order. A ROS 1 bag is one file, and a ROS 2 bag a file or a folder."""
    path = path.parent if path.name == METADATA_FILE else path
    if path.suffix == ".bag" and not path.is_dir():
        return [path]
    files = [each for each in (path.iterdir() if path.is_dir() else [path]) if is_ros2_storage(each.name)]
    files = [each for each in files if each.suffix != ".zstd" or each.with_suffix("") not in files]
    return sorted(files, key=lambda file: re.sub(r"\d+", lambda number: number[0].zfill(12), file.name))


class Bag:
    def __init__(self, path: Path) -> None:
        self.path, self.files = path.parent if path.name == METADATA_FILE else path, storage_files(path)
        self.topics: dict[str, str] = {}
        """The type of each topic that `messages` has come across."""
        self._notes: dict[str, None] = {}

    @property
    def notes(self) -> list[str]:
        """Warnings about the damage that `messages` found."""
        return list(self._notes)

    def messages(self, wanted: Callable[[str, str], bool]) -> Iterator[tuple[str, int, Any]]:
        """Yield the topic, the log time in nanoseconds and the message, wherever `wanted(topic, type)` is true."""
        for file in self.files:
            with ExitStack() as stack:
                yield from self._of_file(file.name, _unpacked(file, stack), wanted)
        if not self.topics:
            remedy = "Run `rosbag reindex` on it." if self.path.suffix == ".bag" else "Copy the original again."
            raise InputError(f"{self.path} cannot be read as a bag: it is empty, cut off or damaged. {remedy}")

    def _of_file(self, name: str, file: Path, wanted: Callable[[str, str], bool]) -> Iterator[tuple[str, int, Any]]:
        from rosbags.highlevel import AnyReader

        given, is_whole = 0, False
        with (
            suppress(Exception),
            AnyReader([file], default_typestore=jazzy_types()) as bag,
        ):  # Each storage format raises its own error types.
            self.topics |= {each.topic: each.msgtype for each in bag.connections}
            chosen = [each for each in bag.connections if wanted(each.topic, each.msgtype)]
            for connection, logged, data in bag.messages(chosen) if chosen else ():
                given += 1
                yield from self._decoded(name, bag.deserialize, connection.topic, connection.msgtype, logged, data)
            is_whole = True
        if is_whole:
            return
        salvage = {".mcap": mcap_messages, ".db3": sqlite_messages}.get(file.suffix)
        for topic, kind, logged, data in salvage(file) if salvage and not given else ():
            self.topics[topic] = kind
            if wanted(topic, kind):
                yield from self._decoded(name, jazzy_types().deserialize_cdr, topic, kind, logged, data)
        lost = "is cut off or damaged, so only its whole part is read" if file.stat().st_size else "is empty"
        self._notes[f"Warning: {name} {lost}."] = None

    def _decoded(
        self, name: str, decode: Callable[[bytes, str], Any], topic: str, kind: str, logged: int, data: bytes
    ) -> list[tuple[str, int, Any]]:
        try:
            if data[:4] == _ZSTD_MAGIC:  # rosbag2 can compress each message by itself.
                data = zstandard.ZstdDecompressor().stream_reader(data).read(_MOST_MESSAGE_BYTES)
            return [(topic, logged, decode(data, kind))]
        except Exception:  # The codec has no common error type.
            self._notes[f"Warning: some messages of {topic} in {name} are damaged, and are left out."] = None
            return []


def _unpacked(file: Path, stack: ExitStack) -> Path:
    if file.suffix != ".zstd":
        return file
    plain = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="reenact-")), file.stem)
    with file.open("rb") as packed, plain.open("wb") as out, suppress(zstandard.ZstdError):
        room = shutil.disk_usage(plain.parent).free // 2
        reader = zstandard.ZstdDecompressor().stream_reader(packed, read_across_frames=True)
        while block := reader.read(1 << 16):
            if out.tell() + len(block) > room:
                raise InputError(
                    f"{file} unpacks to more than half of the free space in {tempfile.gettempdir()}. "
                    "Set TMPDIR to a folder with more room."
                )
            out.write(block)
    return plain
