"""A LeRobot dataset's `meta` folder: its features, and which file holds each episode."""

import glob
import re
from collections import Counter
from functools import cached_property
from pathlib import PurePosixPath
from typing import Annotated, Any

import msgspec
import numpy as np

from reenact.data import VideoClip
from reenact.datasets.lerobot.files import Files, convert
from reenact.datasets.lerobot.rows import EPISODE, episode_numbers
from reenact.datasets.limits import DamagedFileError
from reenact.datasets.unsupported import LANCE, refuse_unsupported
from reenact.errors import InputError
from reenact.settings import format_episodes

INFO = "meta/info.json"
MAX_EPISODES = 2_000_000

type Count = Annotated[int, msgspec.Meta(ge=0, le=10**12)]


class Feature(msgspec.Struct, frozen=True):
    dtype: str
    shape: tuple[int, ...] = ()
    names: Any = None

    def flat_names(self) -> tuple[str, ...] | None:
        """Return the column names, which writers give as a list, a nested list, lists by group, or indices by name."""
        names = self.names
        if isinstance(names, dict):
            by_place = all(isinstance(place, int) for place in names.values())
            names = sorted(names, key=names.__getitem__) if by_place else list(names.values())
        if not isinstance(names, list):
            return None
        flat = [name for group in names for name in (group if isinstance(group, list) else [group])]
        return tuple(flat) if flat and all(isinstance(name, str) for name in flat) else None


class Info(msgspec.Struct, frozen=True):
    codebase_version: str
    fps: float
    data_path: str
    features: dict[str, Feature]
    robot_type: str | None = None
    video_path: str | None = None
    chunks_size: Annotated[int, msgspec.Meta(gt=0)] = 1000
    total_episodes: int | None = None
    total_frames: int | None = None

    @property
    def major(self) -> str:
        return self.codebase_version.strip().lower().removeprefix("v").partition(".")[0]


class EpisodeEntry(msgspec.Struct, frozen=True):
    """One episode, as the metadata lists it."""

    episode_index: Count
    length: Count
    tasks: list[str] | str | None = None
    chunk_index: Count = msgspec.field(default=0, name="data/chunk_index")
    file_index: Count = msgspec.field(default=0, name="data/file_index")

    @property
    def task(self) -> str:
        return self.tasks if isinstance(self.tasks, str) else "; ".join(self.tasks or ())


class _VideoEntry(msgspec.Struct, frozen=True):
    chunk_index: Count = 0
    file_index: Count = 0
    from_timestamp: Annotated[float, msgspec.Meta(ge=0, le=1e9)] = 0.0
    to_timestamp: float | None = None


class Metadata:
    def __init__(self, files: Files) -> None:
        self._files = files
        folder = files.location.path
        if not files.location.has(INFO):  # Diffusion Policy's zarr stores have a `meta` folder too.
            refuse_unsupported(files.location.name, folder)
        self.raw_info = files.json(INFO)
        """The whole of info.json, including the keys that a recording tool added."""
        if self.raw_info.get("storage_format") == "lance" or (
            any(folder.glob("*.lance")) and not (folder / "data").exists()
        ):
            raise LANCE.refusal(files.location.name)
        self.info = convert(self.raw_info, Info, files.label(INFO))
        if self.info.major not in ("2", "3"):
            raise InputError(
                f"{files.label(INFO)}: LeRobot {self.info.codebase_version} is not read. Convert it to v2 or v3."
            )
        self.entries: dict[int, EpisodeEntry] = {}
        self.raw_entries: dict[int, dict[str, Any]] = {}
        """Each episode's row, including the keys that a recording tool added, but without statistics."""
        self.listed_in: dict[int, str] = {}
        self.notes: list[str] = []
        self._found_in: dict[int, str] = {}
        for name in ["meta/episodes.jsonl"] if self.info.major == "2" else self._episode_tables():
            label = files.label(name)
            for row in self._readable_rows(name):
                entry = convert(row, EpisodeEntry, f"{label}, episode {row.get('episode_index', 'without a number')}")
                index = entry.episode_index
                if self.entries.setdefault(index, entry) != entry:
                    raise InputError(f"{label} lists episode {index} twice, differently. Keep the right one.")
                self.raw_entries[index], self.listed_in[index] = row, name
        if self.notes or not self.entries:
            self._add_unlisted()
        if not self.entries:
            raise InputError(
                f"{files.location.name} has no episode that can be read. {' '.join(self.notes)} "
                "If its recording was not finalised, record it again."
            )

    @property
    def frames(self) -> int:
        return sum(entry.length for entry in self.entries.values())

    @property
    def has_own_files(self) -> bool:
        """Whether each episode has a data file to itself."""
        return "{episode_index" in self.info.data_path

    def disagreements(self) -> list[str]:
        totals = [
            ("episodes", self.info.total_episodes, len(self.entries)),
            ("frames", self.info.total_frames, self.frames),
        ]
        return self.notes + [
            f"{INFO} counts {stated} {what}, but the list of episodes has {listed}; the list is used."
            for what, stated, listed in totals
            if stated not in (None, listed)
        ]

    def data_file(self, index: int) -> str:
        entry = self.entries[index]
        listed = self._filled(self.info.data_path, index, entry.chunk_index, entry.file_index)
        return self._found_in.get(index, listed)

    def search(self, index: int) -> str | None:
        """Return the data file that really holds an episode. The files next to the listed one are tried first."""
        listed = self.data_file(index)
        if self.has_own_files:
            return self.moved(index)
        names = sorted({listed, *self._data_files()})
        for name in sorted(names, key=lambda name: abs(names.index(name) - names.index(listed)))[1:]:
            if index in self._episodes_in(name, []):
                return name
        return None

    def moved(self, index: int) -> str | None:
        """Return an episode's own file, if it is in a different folder from the listed one."""
        listed = self.data_file(index)
        found = self._by_file_name.get(PurePosixPath(listed).name)
        is_numbered = "{episode_index" in PurePosixPath(self.info.data_path).name
        return found if is_numbered and found != listed else None

    def video(self, index: int, key: str) -> VideoClip:
        """Return a camera's video file, and the episode's interval in it."""
        given = {name: self.raw_entries[index].get(f"videos/{key}/{name}") for name in _VideoEntry.__struct_fields__}
        where = f"{self._files.label('meta')}, the video {key} of episode {index}"
        entry = convert({name: value for name, value in given.items() if value is not None}, _VideoEntry, where)
        file = self._filled(str(self.info.video_path), index, entry.chunk_index, entry.file_index, key)
        if self.has_own_files and not self._files.location.has(file) and (moved := self.moved(index)):
            listed, found = (PurePosixPath(each).parent.name for each in (self.data_file(index), moved))
            file = file.replace(f"/{listed}/", f"/{found}/")
        start, end = entry.from_timestamp, entry.to_timestamp
        return VideoClip(file, start, from_timestamp=start, to_timestamp=end if end and start < end < 1e9 else None)

    def video_pattern(self, key: str) -> str:
        """Return a glob for all of a camera's files."""
        parts = glob.escape(str(self.info.video_path)).split("{video_key}")
        return glob.escape(key).join(re.sub(r"({.*?})+", "*", part) for part in parts)

    def has_video_place(self, index: int, key: str) -> bool:
        """Return whether the episode can be located in a camera's videos. A shared file needs a `from_timestamp`."""
        is_own = "{episode_index" in (self.info.video_path or "") or len(self.entries) == 1
        return bool(self.info.video_path) and (is_own or f"videos/{key}/from_timestamp" in self.raw_entries[index])

    def _filled(self, template: str, index: int, chunk: int, file: int, key: str = "") -> str:
        fields: dict[str, Any] = {"episode_index": index, "chunk_index": chunk, "file_index": file}
        fields["episode_file"] = file
        fields["episode_chunk"] = index // self.info.chunks_size if "{episode_index" in template else chunk
        # Checked first, because `format` would also follow attributes and pad without limit.
        if re.search("[{}]", re.sub(rf"{{({'|'.join(fields)})(:0?\d?d)?}}|{{video_key}}", "", template)):
            raise InputError(
                f"{self._files.label(INFO)}: cannot fill in the {'video' if key else 'data'}_path {template!r}. "
                f"It may use: {', '.join(fields)}."
            )
        return template.format(**fields, video_key=key)

    def _readable_rows(self, name: str) -> list[dict[str, Any]]:
        """Return the rows of a list of episodes. A missing or damaged list is skipped, and the data files are used."""
        try:
            return self._files.json_lines(name) if self.info.major == "2" else self._rows(name)
        except DamagedFileError:
            self.notes.append(f"{name} is missing, empty or cut off, and is skipped.")
            return []

    def _add_unlisted(self) -> None:
        listed = {self.data_file(index) for index in self.entries} if self.info.major == "2" else set()
        for name in (name for name in self._data_files() if name not in listed):
            for index, length in self._episodes_in(name, self.notes).items():
                if index not in self.entries:
                    self.entries[index], self.raw_entries[index] = EpisodeEntry(index, length), {}
                    self._found_in[index] = self.listed_in[index] = name
        if self._found_in:
            found = format_episodes(list(self._found_in))
            self.notes.append(f"The metadata does not list the episodes {found}; they are taken from the data files.")

    def _episodes_in(self, name: str, notes: list[str]) -> dict[int, int]:
        """Return the length of each episode in a data file, by number."""
        try:
            with self._files.parquet(name) as file:
                numbers = episode_numbers(file, name) if EPISODE in file.schema_arrow.names else np.empty(0)
        except DamagedFileError:
            notes.append(f"{name} is empty or cut off, so its episodes are lost.")
            return {}
        found, lengths = np.unique(numbers[(numbers >= 0) & (numbers <= MAX_EPISODES)].astype(int), return_counts=True)
        return dict(zip(found.tolist(), lengths.tolist(), strict=True))

    def _data_files(self) -> list[str]:
        return [name for name in self._files.location.names("data") if name.endswith(".parquet") and "/." not in name]

    @cached_property
    def _by_file_name(self) -> dict[str, str]:
        """The data files whose name no other folder has."""
        paths = {path: PurePosixPath(path).name for path in self._data_files()}
        counts = Counter(paths.values())
        return {name: path for path, name in paths.items() if counts[name] == 1}

    def _episode_tables(self) -> list[str]:
        names = self._files.location.names("meta/episodes")
        return [name for name in names if name.endswith(".parquet") and "/." not in name]

    def _rows(self, name: str) -> list[dict[str, Any]]:
        with self._files.parquet(name) as file:
            columns = [column for column in file.schema_arrow.names if not column.startswith("stats/")]
            if len(self.entries) + file.metadata.num_rows > MAX_EPISODES:
                raise InputError(
                    f"{self._files.label(name)}: over {MAX_EPISODES:,} episodes, the limit. Split the dataset."
                )
            return list(file.read(columns, use_threads=False).to_pylist())
