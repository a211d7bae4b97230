"""A LeRobot dataset's `meta` folder: its features, and which file holds each episode."""

import re
from typing import Annotated, Any

import msgspec

from reenact.datasets.lerobot.files import Files, convert
from reenact.errors import InputError

INFO = "meta/info.json"
MAX_EPISODES = 2_000_000

type Count = Annotated[int, msgspec.Meta(ge=0, le=10**12)]


class Feature(msgspec.Struct, frozen=True):
    dtype: str
    shape: tuple[int, ...] = ()
    names: Any = None

    def flat_names(self) -> tuple[str, ...] | None:
        """Writers give a list, a list within a list, lists by group, or each name's place."""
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


class Metadata:
    def __init__(self, files: Files) -> None:
        self._files = files
        self.raw_info = files.json(INFO)
        """With the keys that a recording tool added."""
        self.info = convert(self.raw_info, Info, files.label(INFO))
        if self.info.major not in ("2", "3"):
            raise InputError(
                f"{files.label(INFO)}: LeRobot {self.info.codebase_version} is not read. Convert it to v2 or v3."
            )
        self.entries: dict[int, EpisodeEntry] = {}
        self.raw_entries: dict[int, dict[str, Any]] = {}
        """With the keys that a recording tool added, but without statistics."""
        self.listed_in: dict[int, str] = {}
        for name in ["meta/episodes.jsonl"] if self.info.major == "2" else self._episode_tables():
            label = files.label(name)
            for row in files.json_lines(name) if self.info.major == "2" else self._rows(name):
                entry = convert(row, EpisodeEntry, f"{label}, episode {row.get('episode_index', 'without a number')}")
                index = entry.episode_index
                if self.entries.setdefault(index, entry) != entry:
                    raise InputError(f"{label} lists episode {index} twice, differently. Keep the right one.")
                self.raw_entries[index], self.listed_in[index] = row, name
        if not self.entries:
            raise InputError(f"{files.label('meta')} lists no episodes. Download the dataset again.")

    @property
    def frames(self) -> int:
        return sum(entry.length for entry in self.entries.values())

    def disagreements(self) -> list[str]:
        totals = [
            ("episodes", self.info.total_episodes, len(self.entries)),
            ("frames", self.info.total_frames, self.frames),
        ]
        return [
            f"{INFO} counts {stated} {what}, but the list of episodes has {listed}; the list is used."
            for what, stated, listed in totals
            if stated not in (None, listed)
        ]

    def data_file(self, index: int) -> str:
        entry = self.entries[index]
        fields = {"episode_index": index, "episode_chunk": index // self.info.chunks_size}
        fields |= {"chunk_index": entry.chunk_index, "file_index": entry.file_index}
        # Checked first, because `format` would also follow attributes and pad without limit.
        if re.search("[{}]", re.sub(rf"{{({'|'.join(fields)})(:0?\d?d)?}}", "", self.info.data_path)):
            raise InputError(
                f"{self._files.label(INFO)}: cannot fill in the data_path {self.info.data_path!r}. "
                f"It may use: {', '.join(fields)}."
            )
        return self.info.data_path.format(**fields)

    def _episode_tables(self) -> list[str]:
        names = self._files.location.names("meta/episodes")
        return [name for name in names if name.endswith(".parquet") and "/." not in name]

    def _rows(self, name: str) -> list[dict[str, Any]]:
        with self._files.parquet(name) as file:
            columns = [column for column in file.schema_arrow.names if not column.startswith(("stats/", "videos/"))]
            if len(self.entries) + file.metadata.num_rows > MAX_EPISODES:
                raise InputError(
                    f"{self._files.label(name)}: over {MAX_EPISODES:,} episodes, the limit. Split the dataset."
                )
            return list(file.read(columns, use_threads=False).to_pylist())
