"""Reading a trace, in flat memory, whether or not it was closed."""

import os
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from reenact.data import Outcome, Reference, State, flattened
from reenact.errors import InputError
from reenact.trace.arrays import StateDigest, TraceArrays
from reenact.trace.bag import read_messages
from reenact.trace.folders import ASSETS, TRACE
from reenact.wire import topics
from reenact.wire.bundle import BundleHeader, join_bundle
from reenact.wire.exchange import StampedAction, decode_command, decode_state
from reenact.wire.header import decode_header
from reenact.wire.text import decode_json
from reenact.wire.topics import Topic


@dataclass(frozen=True)
class TraceContents:
    states: int
    seconds: float
    """The time of the last state."""
    digest: str
    outcome: Outcome | None
    """None if the trace was cut off."""


class Trace:
    def __init__(self, path: os.PathLike[str] | str) -> None:
        """`path` is the MCAP file, its rosbag2 folder, or the episode's folder."""
        path = Path(path).expanduser()
        files = _data_files(path)
        if len(files) != 1:
            problem = "holds no trace" if path.exists() else "does not exist"
            raise InputError(f"{path} {problem}. Give an episode's folder, such as bags/RUN/episode_0.")
        self.file = files[0]
        header = next(self._decoded(topics.SCENE, decode_header), None)
        if header is None:
            found = ", ".join(sorted({f"/{name}" for name, _, _ in read_messages(self.file)})) or "none"
            raise InputError(f"{self.file} has no /sim/scene, so reenact did not write it. Its topics: {found}.")
        self.header = header

    def __fspath__(self) -> str:
        return str(self.file)

    @property
    def asset_folders(self) -> list[Path]:
        """Where its meshes may lie: beside the episode's folder, or, if it was moved, nearer."""
        return [folder / ASSETS for folder in self.file.resolve().parents[:3] if (folder / ASSETS).is_dir()]

    def states(self) -> Iterator[State]:
        return self._decoded(topics.STATE, lambda data: decode_state(data, self.header.layout, self.header.rates))

    def arrays(self) -> TraceArrays:
        """All states at once. `states` gives them one by one, in flat memory."""
        return TraceArrays.of(self.states(), self.contents.states, self.header.layout)

    def commands(self) -> Iterator[StampedAction]:
        return self._decoded(topics.COMMAND, decode_command)

    def reference(self) -> Reference | None:
        header = next(self._decoded(topics.REFERENCE.header, lambda data: decode_json(data, BundleHeader)), None)
        if header is None:
            return None
        return flattened(join_bundle(Reference, header, self._decoded(topics.REFERENCE.chunk, bytes)))

    @cached_property
    def contents(self) -> TraceContents:
        digest, seconds, outcome = StateDigest(), 0.0, None
        for name, _, data in read_messages(self.file):
            if name == topics.STATE.name:
                state = self._decode(name, data, lambda data: decode_state(data, self.header.layout, self.header.rates))
                digest.add(state)
                seconds = state.time
            elif name == topics.RESULT.name:
                outcome = self._decode(name, data, lambda data: decode_json(data, Outcome))
        return TraceContents(digest.states, seconds, digest.hex(), outcome)

    def _decoded[T](self, topic: Topic, decode: Callable[[bytes], T]) -> Iterator[T]:
        return (self._decode(name, data, decode) for name, _, data in read_messages(self.file) if name == topic.name)

    def _decode[T](self, name: str, data: bytes, decode: Callable[[bytes], T]) -> T:
        try:
            return decode(data)
        except InputError as error:
            raise InputError(f"{self.file}, on /{name}: {error}") from error


def find_traces(path: Path) -> list[Path]:
    """`path` itself if it is one trace, or the episodes of a run folder in order; none if it is neither."""
    if _data_files(path):
        return [path]
    episodes = [
        each for each in path.glob("episode_*") if re.fullmatch(r"episode_\d+", each.name) and _data_files(each)
    ]
    return sorted(episodes, key=lambda each: int(each.name.removeprefix("episode_")))


def _data_files(path: Path) -> list[Path]:
    if path.is_file():
        return [path] if path.suffix == ".mcap" else []
    return sorted(path.glob("[!.]*.mcap")) or sorted(path.glob(f"{TRACE}/[!.]*.mcap"))
