"""Reading a trace, in flat memory, whether or not it was closed."""

import os
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from reenact.data import Outcome, Reference, State
from reenact.errors import COPY_AGAIN, DamageError, InputError
from reenact.trace.arrays import StateDigest, TraceArrays
from reenact.trace.bag import has_magic, is_closed, read_messages
from reenact.trace.folders import ASSETS, REPORT, TRACE, episode_number
from reenact.trace.judgement import read_judgement, write_judgement
from reenact.trace.report import inputs_of, migrated, read_report, report_for
from reenact.wire import topics
from reenact.wire.bundle import BundleHeader, join_bundle
from reenact.wire.exchange import StampedAction, decode_command, decode_state
from reenact.wire.header import Header, decode_header
from reenact.wire.text import decode_json
from reenact.wire.topics import Topic

_OF_THE_CHECKS = ("verdict", "findings", "checks")


@dataclass(frozen=True)
class TraceContents:
    states: int
    seconds: float
    """The time of the last state."""
    digest: str
    outcome: Outcome | None
    """None if the trace was cut off."""


class Trace:
    """A recorded episode. `Trace(path)` takes its folder, its rosbag2 folder or MCAP file, or a run of one episode."""

    header: Header
    """The robot, scene, controller and settings of the run."""

    def __init__(self, path: os.PathLike[str] | str) -> None:
        path = Path(path).expanduser()
        path, *others = find_traces(path) or [path]
        if others:
            raise InputError(f"{path.parent} is a run of {1 + len(others)} episodes. Give one of them, such as {path}.")
        files = _data_files(path)
        if not files and (path / REPORT).exists():
            raise DamageError(f"{path} is damaged: it has a report, but its trace is missing")
        if not files and (path / TRACE).is_dir():
            raise DamageError(f"{path} is damaged: its trace and its report are missing")
        if len(files) != 1:
            problem = "holds no trace" if path.exists() else "does not exist"
            raise InputError(f"{path} {problem}. Give an episode's folder, such as RUN/episode_0.")
        self.file = files[0]
        bag = self.file.parent if self.file.parent.name else self.file.absolute().parent
        self.folder = bag.parent if bag.name == TRACE and (bag.parent / REPORT).exists() else None
        """The episode's folder, if the trace has a report beside it."""
        self._report = migrated(read_report(self.folder)) if self.folder else {}
        if self.folder and not is_closed(self.file):  # The report is written last.
            raise self._damage(f"its trace is cut short, but its report lists {self._report['frames']} states")
        self.header = self._read_header()
        self.drawn_scene = self.header.scene
        """The scene to render: the trace's own, or the same scene with another look."""
        if self.folder:
            own = {"episode": self.header.episode, "robot": self.header.robot, "inputs": inputs_of(self.header)}
            self._compare_with_report(own)

    def __fspath__(self) -> str:
        return str(self.file)

    @property
    def asset_folders(self) -> list[Path]:
        """The folders that may hold the trace's meshes."""
        return [folder / ASSETS for folder in self.file.resolve().parents[:3] if (folder / ASSETS).is_dir()]

    def states(self) -> Iterator[State]:
        """Iterate over the states, in constant memory."""
        return self._decoded(topics.STATE, lambda data: decode_state(data, self.header.layout, self.header.rates))

    def arrays(self) -> TraceArrays:
        """Return all states at once, as arrays."""
        return TraceArrays.of(self, self.contents.states)

    def commands(self) -> Iterator[StampedAction]:
        """Iterate over the commands. Each item has the `tick` that it answers and its `action`."""
        return self._decoded(topics.COMMAND, decode_command)

    def reference(self) -> Reference | None:
        """Return the motion that the robot was asked to follow, or None if the trace has none."""
        header = next(self._decoded(topics.REFERENCE.header, lambda data: decode_json(data, BundleHeader)), None)
        if header is None:
            return None
        return join_bundle(Reference, header, self._decoded(topics.REFERENCE.chunk, bytes))

    @cached_property
    def contents(self) -> TraceContents:
        """The number of `states`, their `digest` and the `seconds` that they span, checked against the report."""
        digest, seconds, outcome = StateDigest(), 0.0, None
        for name, _, data in read_messages(self.file):
            if name == topics.STATE.name:
                state = self._decode(name, data, lambda data: decode_state(data, self.header.layout, self.header.rates))
                digest.add(state)
                seconds = state.time
            elif name == topics.RESULT.name:
                outcome = self._decode(name, data, lambda data: decode_json(data, Outcome))
        self.check_against_report(digest, outcome)
        return TraceContents(digest.states, seconds, digest.hex(), outcome)

    def check_against_report(self, digest: StateDigest, outcome: Outcome | None) -> None:
        """Raise `DamageError` if the states and the result that the caller has read differ from the report."""
        if self.folder:
            if outcome is None:
                raise self._damage("its trace has no result")
            if outcome.checks and (lost := [key for key in _OF_THE_CHECKS if key not in self._report]):
                raise self._damage(f"its report lacks {', '.join(lost)}")
            self._compare_with_report(report_for(self.header, outcome, digest.hex(), {}) | {"frames": digest.states})

    @property
    def outcome(self) -> Outcome | None:
        """The result, as last judged by the run or an audit, or None if the trace is cut off.

        It has the `verdict`, the `findings`, the printed `headline`, and sections of report.json under `report`.
        """
        return self.rejudged(self.contents.outcome)

    @property
    def stored_outcome(self) -> Outcome:
        """The recorded outcome. For a cut-off trace, the outcome of a run that was cut short at its end."""
        contents = self.contents
        return contents.outcome or Outcome.cut_short(self.header.episode, contents.states, contents.seconds, "cut off")

    def rejudged(self, stored: Outcome | None) -> Outcome | None:
        """Return `stored` with an audit's later findings, if there are any."""
        judgement = read_judgement(self.folder, self._report["trace_digest"]) if self.folder else None
        return replace(stored, findings=judgement.findings, checks=judgement.checks) if stored and judgement else stored

    def store_judgement(self, outcome: Outcome, limits: dict[str, Any]) -> None:
        """Make this the episode's `outcome`. The trace and the report stay as they are."""
        if self.folder and outcome != self.outcome:
            write_judgement(self.folder, self._report["trace_digest"], outcome, limits)

    @property
    def doubt(self) -> str | None:
        """Why the trace may be incomplete, or None."""
        contents = self.contents
        if not contents.outcome or not contents.outcome.complete:
            return f"the episode is cut off at {contents.seconds:.2f} s"
        return f"its {REPORT} is missing" if self.file.parent.name == TRACE and not self.folder else None

    def _read_header(self) -> Header:
        if self.folder and not has_magic(self.file):
            raise self._damage("its trace does not begin as an MCAP file does")
        if header := next(self._decoded(topics.SCENE, decode_header), None):
            return header
        if self.folder:
            raise self._damage("its trace has no /sim/scene, so it does not belong to its report")
        found = ", ".join(sorted({f"/{name}" for name, _, _ in read_messages(self.file)})) or "none"
        raise InputError(f"{self.file} has no /sim/scene, so reenact did not write it. Its topics: {found}.")

    def _compare_with_report(self, own: dict[str, Any]) -> None:
        if keys := [key for key in own if key != "seconds" and not _agrees(self._report.get(key, own[key]), own[key])]:
            raise self._damage(f"its trace and its report differ in {', '.join(keys)}, so one was swapped or altered")

    def _damage(self, problem: str) -> DamageError:
        remedy = f"{COPY_AGAIN} To use what is left, copy {self.file.name} to another folder."
        return DamageError(f"{self.folder} is damaged: {problem}", remedy)

    def _decoded[T](self, topic: Topic, decode: Callable[[bytes], T]) -> Iterator[T]:
        return (self._decode(name, data, decode) for name, _, data in read_messages(self.file) if name == topic.name)

    def _decode[T](self, name: str, data: bytes, decode: Callable[[bytes], T]) -> T:
        try:
            return decode(data)
        except InputError as error:
            raise InputError(f"{self.file}, on /{name}: {error}") from error


def find_traces(path: Path) -> list[Path]:
    """Return `path` if it is one trace, or the episodes of a run folder in order, or an empty list."""
    if _is_one(path):
        return [path]
    episodes = [each for each in path.glob("episode_*") if re.fullmatch(r"episode_\d+", each.name) and _is_one(each)]
    return sorted(episodes, key=episode_number)


def _is_one(path: Path) -> bool:
    """Whether `path` is one episode. An episode without its trace counts, so that it is reported as damaged."""
    signs = path.name.startswith("episode_"), (path / TRACE).is_dir(), (path / REPORT).is_file()
    return bool(_data_files(path)) or sum(signs) > 1


def _data_files(path: Path) -> list[Path]:
    if path.is_file():
        return [path] if path.suffix == ".mcap" else []
    return sorted(path.glob("[!.]*.mcap")) or sorted(path.glob(f"{TRACE}/[!.]*.mcap"))


def _agrees(stored: object, own: object) -> bool:
    """Whether the values agree. `stored` may lack keys at any depth, as reports of earlier releases do."""
    if isinstance(stored, dict) and isinstance(own, dict):
        return all(key in own and _agrees(value, own[key]) for key, value in stored.items())
    return stored == own
