"""What a reader of one format is given, and what it provides."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any, Protocol

from reenact.data import Array, Episode, TrainingRows
from reenact.datasets.limits import MAX_FILE_BYTES, check_file
from reenact.errors import InputError
from reenact.files import sha256_of
from reenact.plugins import has_hook
from reenact.settings import DatasetSettings


@dataclass(frozen=True)
class Location:
    """A dataset's file or folder."""

    name: str
    """The dataset's name in messages."""
    path: Path

    @property
    def address(self) -> str:
        """The string with which any process can find the dataset again."""
        return str(self.path.absolute())

    @property
    def remedy(self) -> str:
        """The advice for a file that is missing or damaged."""
        return "Copy it again, if an intact copy exists."

    def has(self, name: str) -> bool:
        """Return whether the folder has a file, as far as is known without downloading it."""
        return self.file(name).is_file()

    def file(self, name: str) -> Path:
        """Return a file of the folder. `name` may come from the dataset itself, so it must not leave the folder."""
        path = self.path / self._inside(name)
        root = self.path.resolve()
        # The files of a Hugging Face snapshot are links to elsewhere in its cache.
        if root.parent.name == "snapshots" and root.parent.parent.name.startswith("datasets--"):
            root = root.parents[2]
        if not Path(os.path.realpath(path)).is_relative_to(root):
            raise InputError(f"{self.name}: {name} is a link that leaves the dataset's folder. Copy the file there.")
        return path

    def names(self, folder: str) -> list[str]:
        """Return the sorted paths of all files below one of the dataset's folders."""
        found = ((Path(top).relative_to(self.path).as_posix(), files) for top, _, files in os.walk(self.path / folder))
        return sorted(f"{top}/{file}" for top, files in found for file in files)

    def _inside(self, name: str) -> str:
        if name.startswith("/") or ".." in PurePosixPath(name).parts or "\0" in name:
            raise InputError(f"{self.name}: the path {name!r} leaves the dataset's folder. Correct its metadata.")
        return name


class Dataset(Protocol):
    """A reader of one format. It is constructed as `Reader(location, settings)`, which should be fast."""

    @property
    def episodes(self) -> Sequence[int]:
        """The episodes' numbers, ascending. There may be gaps."""

    def read(self, index: int) -> Episode:
        """Read one of `episodes`, unchecked. Reading may stop at the first frame at or after `settings.duration`."""


class Describes(Protocol):
    def describe(self) -> dict[str, Any]:
        """Optional hook: return at least `frames`, so that `reenact info` need not read every episode."""


class KnowsRobot(Protocol):
    def robot(self) -> str | None:
        """Optional hook: return the episodes' `origin.robot`, so that a run can be checked early."""


class HasTrainingRows(Protocol):
    def training_rows(self, index: int, *, every_feature: bool) -> TrainingRows | None:
        """Optional hook: return the rows for the action checks. Without `every_feature`, state and action suffice."""


def robot_of(dataset: Dataset) -> str | None:
    return dataset.robot() if has_hook(dataset, KnowsRobot) and callable(dataset.robot) else None


class MotionFile:
    """Base of the formats in which a file is one episode."""

    episodes: Sequence[int] = (0,)
    most_bytes = MAX_FILE_BYTES

    def __init__(self, location: Location, settings: DatasetSettings) -> None:
        check_file(location.path, location.name, self.most_bytes)
        self.source = location.name
        self.path = location.path
        self.settings = settings

    def episode(
        self, time: Array, names: Sequence[str], joint_pos: Array, notes: Iterable[str], **more: Any
    ) -> Episode:
        """Return an episode with this file as its source. `more` holds further fields."""
        more["inputs"] = {self.path.name: sha256_of(self.path)} | more.get("inputs", {})
        return Episode(
            source=self.source, time=time, joint_names=tuple(names), joint_pos=joint_pos, notes=tuple(notes), **more
        )
