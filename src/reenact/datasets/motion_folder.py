"""A folder of motion files or of ROS 2 bags, each one episode, in the order of their names."""

import contextlib
import itertools
import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from reenact.data import Episode, TrainingRows
from reenact.data.text import printable
from reenact.datasets.dataset import Dataset, HasTrainingRows, Location, robot_of
from reenact.datasets.formats import FORMATS, SUFFIXES, mentions, open_location
from reenact.datasets.unsupported import refuse_unsupported
from reenact.errors import InputError
from reenact.plugins import has_hook
from reenact.settings import DatasetSettings

# In folders further down, a YAML, ONNX or torch file is more often a run's settings or checkpoint than a motion.
_BELOW = (".csv", ".npz", ".pkl", ".bvh", ".hdf5", ".h5")


class MotionFolder:
    def __init__(self, location: Location, settings: DatasetSettings, suffixes: tuple[str, ...] = SUFFIXES) -> None:
        self.settings = settings
        self._location = location
        options = {os.path.realpath(Path(each).expanduser()) for each in (settings.columns, settings.skeleton) if each}
        files = [path for path in _motions_in(location.path, suffixes) if os.path.realpath(path) not in options]
        found = files or _bag_folders(location.path) or _motions_below(location.path)
        self._files = dict(enumerate(path.relative_to(location.path).as_posix() for path in found))
        if not self._files:
            refuse_unsupported(location.name, location.path)
            raise InputError(
                f"{location.name} has neither LeRobot's meta/info.json nor a motion file ({', '.join(SUFFIXES)}). "
                "Give the dataset's top folder."
            )
        self.episodes = list(self._files)

    def keep_numbers(self, earlier_files: Mapping[int, Sequence[str]]) -> None:
        """Keep the episode numbers that an earlier run gave its files. Other files take the free numbers, in order."""
        taken = {name: number for number, names in earlier_files.items() for name in names}
        taken |= {name.partition("/")[0]: number for name, number in taken.items()}  # A bag is named by its folder.
        free = (number for number in itertools.count() if number not in earlier_files)
        self._files = {
            taken[printable(name)] if printable(name) in taken else next(free): name for name in self._files.values()
        }
        self.episodes = sorted(self._files)

    def read(self, index: int) -> Episode:
        episode = self._open(name := self._files[index]).read(0)
        # The files of two folders may have one name.
        if folder := name if self._location.file(name).is_dir() else name.rpartition("/")[0]:
            episode = replace(episode, inputs={f"{folder}/{file}": digest for file, digest in episode.inputs.items()})
        episode = replace(episode, origin=replace(episode.origin, dataset=self._location.address))
        return replace(episode, index=index, notes=(f"Episode {index} is {self._files[index]}.", *episode.notes))

    def training_rows(self, index: int, *, every_feature: bool) -> TrainingRows | None:
        reader = self._open(self._files[index])
        return reader.training_rows(0, every_feature=every_feature) if has_hook(reader, HasTrainingRows) else None

    def name_of(self, index: int) -> str:
        return self._files[index]

    def robot(self) -> str | None:
        with contextlib.suppress(InputError):  # That episode is refused when it is played.
            return robot_of(self._open(self._files[self.episodes[0]]))
        return None

    def _open(self, name: str) -> Dataset:
        file = Location(f"{self._location.name.rstrip('/')}/{name}", self._location.file(name))
        return open_location(file, self.settings)


def _visible(folder: Path) -> list[Path]:
    return sorted(path for path in folder.iterdir() if not path.name.startswith("."))


def _motions_in(folder: Path, suffixes: tuple[str, ...]) -> list[Path]:
    found = [path for path in _visible(folder) if path.name.lower().endswith(suffixes) and not _is_run_file(path)]
    # Beside other motions, an npy file is more often some array of theirs than a motion.
    return [path for path in found if path.suffix.lower() != ".npy"] or found


def _is_run_file(path: Path) -> bool:
    """Return whether this is the settings file of a run whose `--out` was this folder."""
    return path.match("run*.yaml") and mentions(path, b"# reenact ", first_line=True)


def _bag_folders(folder: Path) -> list[Path]:
    """Return the subfolders that are bags, as `ros2 bag record` makes a folder for each recording."""
    folders = filter(Path.is_dir, _visible(folder))
    return [path for path in folders if FORMATS["bag"].is_folder_of(Location(path.name, path))]


def _motions_below(folder: Path) -> list[Path]:
    """Return the motions one folder down, such as BeyondMimic's NAME/motion.npz or AMASS's SUBJECT/TAKE.npz."""
    return [path for each in filter(Path.is_dir, _visible(folder)) for path in _motions_in(each, _BELOW)]


_MOTIONS = (".csv", ".npz")


class PolicyFolder(MotionFolder):
    def __init__(self, location: Location, settings: DatasetSettings) -> None:
        self._policy, params = location.path.absolute(), location.file("params")
        if not any(path.suffix.lower() in _MOTIONS for path in params.iterdir()):
            raise InputError(
                f"{location.name} holds a policy, and no motion in its params folder. Give a motion, and this folder "
                "as --policy; or its ONNX file, if that holds a clip; or, for a walking policy, use "
                "`reenact view --drive --policy`."
            )
        super().__init__(Location(f"{location.name.rstrip('/')}/params", params), settings, _MOTIONS)

    def read(self, index: int) -> Episode:
        return replace(super().read(index), policy=str(self._policy))
