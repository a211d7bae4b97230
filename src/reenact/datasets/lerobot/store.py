"""Reading one episode's numeric columns and times. Its videos are located but not opened."""

import contextlib
import math
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from glob import iglob
from typing import Any

import numpy as np
import pyarrow as pa

from reenact.data import Array, Episode, Origin, VideoClip
from reenact.datasets.dataset import Location
from reenact.datasets.lerobot.files import Files
from reenact.datasets.lerobot.metadata import INFO, Metadata
from reenact.datasets.lerobot.rows import CLOCKS, EPISODE, HeldFile, episode_numbers, read_rows
from reenact.datasets.limits import MAX_COLUMNS, DamagedFileError
from reenact.datasets.timing import frame_rate, from_timestamps
from reenact.errors import InputError, UnknownNameError
from reenact.settings import DatasetSettings, format_episodes

_NEAR_EPISODES = 64


class LeRobotStore:
    def __init__(self, location: Location, settings: DatasetSettings) -> None:
        self.settings = settings
        self.files = Files(location)
        self.metadata = Metadata(self.files)
        self.episodes = sorted(self.metadata.entries)
        self._notes = self.metadata.disagreements()
        self._is_filmed: dict[str, bool] = {}
        self._held: HeldFile | None = None

    def read(self, index: int, columns: Sequence[str]) -> tuple[Episode, dict[str, Array]]:
        """Return the episode with its times but no joints yet, and the values (T, N) of each column."""
        source = f"{self.files.location.name}, episode {index}"
        entry, notes = self.metadata.entries[index], list(self._notes)
        name, rows = self.rows(index, columns, notes)
        frames = len(rows[columns[0]])
        if frames != entry.length:
            notes.append(f"The metadata gives episode {index} {entry.length} frames, but its file has {frames}.")
        numbers = rows["frame_index"][:, 0] if "frame_index" in rows else np.arange(frames)
        if (np.diff(numbers) < 0).any() and len(np.unique(numbers)) == frames:
            rows = {column: values[np.argsort(numbers)] for column, values in rows.items()}
            notes.append("The rows are out of order; sorted by frame_index.")

        fps = frame_rate(self.files.label(INFO), self.metadata.info.fps, self.settings, notes)
        time = np.arange(frames) / fps
        if "timestamp" in rows and not self.settings.source_fps:
            time = from_timestamps(source, rows["timestamp"][:, 0], self.settings, notes, fps)
        inputs = {file: self.files.digest(file) for file in (INFO, self.metadata.listed_in[index], name)}
        about: dict[str, Any] = {"index": index, "source": source, "task": entry.task, "inputs": inputs}
        first = float(rows["timestamp"][0, 0]) if "timestamp" in rows else 0.0
        speed = fps / stated if (stated := self.metadata.info.fps) > 0 else 1.0
        first, seconds = first if np.isfinite(first) else 0.0, float(time[-1])
        videos, missing = (
            {
                key: replace(clip, start=clip.start + first, speed=speed, rows=frames, seconds=seconds)
                for key, clip in clips.items()
            }
            for clips in self._videos(index, notes)
        )
        missing = {key: clip for key, clip in missing.items() if self._has_any_video(key)}
        about["origin"] = Origin(dataset=self.files.location.address, videos=videos, missing_videos=missing)
        episode = Episode(**about, time=time, joint_names=(), joint_pos=np.empty((frames, 0)), notes=tuple(notes))
        return episode, {column: rows[column] for column in columns}

    def names(self, column: str, values: Array | None = None, usual: tuple[str, ...] = ()) -> tuple[str, ...]:
        """Return a feature's names from the metadata, or else `usual`. Each column of `values` needs one."""
        feature = self.metadata.info.features.get(column)
        names = (feature.flat_names() if feature else None) or usual
        if values is not None and len(names) != values.shape[1]:
            raise InputError(
                f"{self.files.label(INFO)} has {len(names)} names for the {values.shape[1]} values of {column}. "
                "List one joint for each under its `names`."
            )
        return names

    def describe(self) -> dict[str, Any]:
        """Describe the dataset from its metadata and file names, without reading or downloading an episode."""
        metadata, info = self.metadata, self.metadata.info
        notes = list(self._notes)
        fps = frame_rate(self.files.label(INFO), info.fps, self.settings, notes)
        files = {index: metadata.moved(index) or metadata.data_file(index) for index in self.episodes}
        present = {name for name in self.files.location.names("data") if name.endswith(".parquet")}
        if missing := [index for index, name in files.items() if name.startswith("data/") and name not in present]:
            notes.append(f"These episodes have no data file: {format_episodes(missing)}.")
        if moved := [index for index, name in files.items() if name != metadata.data_file(index)]:
            notes.append(f"These episodes are in another folder than the metadata says: {format_episodes(moved)}.")
        if unlisted := sorted(present - set(files.values())):
            notes.append(f"{len(unlisted)} data files belong to no listed episode, such as {unlisted[0]}.")
        return {
            "frames": metadata.frames,
            "seconds": round(metadata.frames / fps, 3),
            "fps": fps,
            "version": info.codebase_version,
            "robot_type": info.robot_type,
            "episode_numbers": format_episodes(self.episodes),
            "tasks": list(dict.fromkeys(entry.task for entry in metadata.entries.values() if entry.task)),
            "features": list(info.features),
            "videos": list(self._videos(self.episodes[0], notes)[0]),
            "notes": notes,
        }

    def rows(self, index: int, columns: Sequence[str], notes: list[str]) -> tuple[str, dict[str, Array]]:
        """Return the file that holds an episode, even if the metadata names another, and the episode's rows."""
        listed = self.metadata.data_file(index)
        try:
            return listed, self._rows(index, listed, columns, notes)
        except DamagedFileError as error:
            if not (name := self.metadata.search(index)):
                raise InputError(f"Episode {index}: {error}") from error
        notes.append(f"The metadata lists episode {index} under {listed}, but it is in {name}.")
        return name, self._rows(index, name, columns, notes)

    def hold_file_of(self, index: int) -> HeldFile:
        """Keep an episode's data file in memory, replacing the previous one, to read its other episodes fast."""
        if self._held and not self._held.is_whole:
            self._held = None
        if not self._held or not self._holds(index):
            name = self.rows(index, ["timestamp"], [])[0]
            if not self._held or self._held.name != name:
                self._held = None
                with self.files.parquet(name) as file:
                    self._held = HeldFile(file, name, self.files.label(name), None)
        return self._held

    @cached_property
    def float_features(self) -> list[str]:
        """The floating-point features, except the timestamp and very large arrays."""
        features = self.metadata.info.features.items()
        floats = (
            key for key, each in features if each.dtype.startswith("float") and math.prod(each.shape) <= MAX_COLUMNS
        )
        return [key for key in floats if key != "timestamp"]

    def hold_rows_near(self, index: int, columns: Sequence[str]) -> None:
        """Read these columns of the episodes around `index` in one pass, as each search of a large file is slow."""
        if not self.metadata.has_own_files and not self._holds(index):
            part, self._held = (columns, range(index - _NEAR_EPISODES, index + _NEAR_EPISODES)), None
            # Any fault in the file is reported when an episode is read from it.
            with contextlib.suppress(InputError), self.files.parquet(name := self.metadata.data_file(index)) as file:
                if len(set(names := file.schema_arrow.names)) == len(names) and EPISODE in names:
                    self._held = HeldFile(file, name, self.files.label(name), part)

    def _holds(self, index: int) -> bool:
        held = self._held
        return bool(held and held.name == self.metadata.data_file(index) and len(held.table(index)))

    def table(self, index: int) -> tuple[pa.Table, list[str]]:
        """Return an episode's rows with every column as stored, in the order of `read`, and each row's task."""
        held = self.hold_file_of(index)
        if not len(table := held.table(index)):  # The episode's own file gives it another number.
            table = held.table(None)
        if "frame_index" in table.column_names and len(table["frame_index"].unique()) == len(table):
            table = table.sort_by("frame_index")
        numbers = table["task_index"].to_pylist() if "task_index" in table.column_names else [None] * len(table)
        return table, [self._tasks.get(number, self.metadata.entries[index].task) for number in numbers]

    @cached_property
    def _tasks(self) -> dict[Any, str]:
        rows = []
        with contextlib.suppress(InputError):  # The list of episodes names their tasks too.
            if self.metadata.info.major == "2":
                rows = self.files.json_lines("meta/tasks.jsonl")
            else:
                with self.files.parquet("meta/tasks.parquet") as file:
                    rows = file.read(use_threads=False).to_pylist()
        # pandas stores the text under a name of its own.
        return {row.get("task_index"): text for row in rows for text in row.values() if isinstance(text, str)}

    def _videos(self, index: int, notes: list[str]) -> tuple[dict[str, VideoClip], dict[str, VideoClip]]:
        """Return the videos whose file exists, and those whose file is missing, each by camera."""
        metadata, present, absent = self.metadata, dict[str, VideoClip](), dict[str, VideoClip]()
        for key, feature in metadata.info.features.items():
            if feature.dtype == "video" and metadata.has_video_place(index, key):
                try:
                    clip = metadata.video(index, key)
                    (present if self.files.location.has(clip.file) else absent)[key] = clip
                except InputError as error:  # The motion plays without it.
                    notes.append(f"Warning: the video {key} is left out. {error}")
        return present, absent

    def _has_any_video(self, key: str) -> bool:
        if key not in self._is_filmed:
            # Path.glob raises on some patterns that a dataset's video_path can give, such as ".".
            found = iglob(self.metadata.video_pattern(key), root_dir=self.files.location.path)  # noqa: PTH207
            self._is_filmed[key] = any(found)
        return self._is_filmed[key]

    def _rows(self, index: int, name: str, columns: Sequence[str], notes: list[str]) -> dict[str, Array]:
        if self._held and self._held.name == name and (rows := self._held.rows(index, columns)):
            return rows
        where = self.files.label(name)
        with self.files.parquet(name) as file:
            present = file.schema_arrow.names
            if len(set(present)) < len(present):
                raise InputError(f"{where} has two columns of one name. Export it again.")
            own_file = self.metadata.has_own_files
            for column in [*columns] if own_file else [*columns, EPISODE]:
                if column not in present:
                    raise UnknownNameError("column", column, present, where=where)
            wanted = list(dict.fromkeys([*columns, *(each for each in CLOCKS if each in present)]))
            if rows := read_rows(file, index if EPISODE in present else None, wanted, where):
                return rows
            held = np.unique(episode_numbers(file, where)) if EPISODE in present else np.empty(0)
            # Deleting episodes by hand renames the files and leaves their contents.
            if own_file and len(held) == 1:
                notes.append(f"{name} calls itself episode {held[0]:g}; taken as episode {index}, as its name says.")
                return read_rows(file, None, wanted, where)
        holds = format_episodes([int(number) for number in held if np.isfinite(number)]) or "none"
        raise DamagedFileError(f"{where} should hold episode {index}, but holds: {holds}. Leave the episode out.")
