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
    """As messages should name it."""
    path: Path

    @property
    def address(self) -> str:
        """By which any process finds it again."""
        return str(self.path.absolute())

    @property
    def remedy(self) -> str:
        """For a file that is missing or damaged."""
        return "Copy it again, if it is whole elsewhere."

    def has(self, name: str) -> bool:
        """Whether the folder has a file, as far as is known without downloading it."""
        return self.file(name).is_file()

    def file(self, name: str) -> Path:
        """A file of the folder. `name` may come from the dataset itself, so it is not let out of the folder."""
        path = self.path / self._inside(name)
        root = self.path.resolve()
        # The files of a Hugging Face snapshot are links to elsewhere in its cache.
        if root.parent.name == "snapshots" and root.parent.parent.name.startswith("datasets--"):
            root = root.parents[2]
        if not Path(os.path.realpath(path)).is_relative_to(root):
            raise InputError(f"{self.name}: {name} is a link that leaves the dataset's folder. Copy the file there.")
        return path

    def names(self, folder: str) -> list[str]:
        """The files below one of its folders, in order."""
        found = ((Path(top).relative_to(self.path).as_posix(), files) for top, _, files in os.walk(self.path / folder))
        return sorted(f"{top}/{file}" for top, files in found for file in files)

    def _inside(self, name: str) -> str:
        if name.startswith("/") or ".." in PurePosixPath(name).parts or "\0" in name:
            raise InputError(f"{self.name}: the path {name!r} leaves the dataset's folder. Correct its metadata.")
        return name


class Dataset(Protocol):
    """Made as `Reader(location, settings)`, which should be cheap."""

    @property
    def episodes(self) -> Sequence[int]:
        """The episodes' numbers, ascending. There may be gaps."""

    def read(self, index: int) -> Episode:
        """One of `episodes`, unchecked. It may stop at the first frame at or after `settings.duration`."""


class Describes(Protocol):
    def describe(self) -> dict[str, Any]:
        """An optional hook of a reader. It gives at least `frames`, and spares `reenact info` reading every episode."""


class KnowsRobot(Protocol):
    def robot(self) -> str | None:
        """An optional hook of a reader: the `origin.robot` of its episodes, so that a run can be checked early."""


class HasTrainingRows(Protocol):
    def training_rows(self, index: int, *, every_feature: bool) -> TrainingRows | None:
        """An optional hook, for the checks of actions. Without `every_feature`, the state and the action suffice."""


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
        """With this file as its source. `more` are further fields."""
        more["inputs"] = {self.path.name: sha256_of(self.path)} | more.get("inputs", {})
        return Episode(
            source=self.source, time=time, joint_names=tuple(names), joint_pos=joint_pos, notes=tuple(notes), **more
        )
