"""A folder of motion files or of ROS 2 bags, each one episode, in the order of their names."""

import contextlib
import itertools
from collections.abc import Mapping, Sequence
from dataclasses import replace

from reenact.data import Episode
from reenact.data.text import printable
from reenact.datasets.dataset import Dataset, Location, robot_of
from reenact.datasets.formats import FORMATS, SUFFIXES, open_location
from reenact.errors import InputError
from reenact.settings import DatasetSettings


class MotionFolder:
    def __init__(self, location: Location, settings: DatasetSettings, suffixes: tuple[str, ...] = SUFFIXES) -> None:
        self.settings = settings
        self._location = location
        names = (path.name for path in location.path.iterdir())
        files = sorted(name for name in names if name.lower().endswith(suffixes) and not name.startswith("."))
        self._files = dict(enumerate(files or _bag_folders(location)))
        if not self._files:
            raise InputError(
                f"{location.name} has neither LeRobot's meta/info.json nor a motion file ({', '.join(SUFFIXES)}). "
                "Give the dataset's top folder."
            )
        self.episodes = list(self._files)

    def keep_numbers(self, earlier_files: Mapping[int, Sequence[str]]) -> None:
        """The files that an earlier run read keep their numbers. The others take the free ones, in order."""
        taken = {name.partition("/")[0]: number for number, names in earlier_files.items() for name in names}
        free = (number for number in itertools.count() if number not in earlier_files)
        self._files = {
            taken[printable(name)] if printable(name) in taken else next(free): name for name in self._files.values()
        }
        self.episodes = sorted(self._files)

    def read(self, index: int) -> Episode:
        episode = self._open(name := self._files[index]).read(0)
        if self._location.file(name).is_dir():  # The files of two bags may have one name.
            episode = replace(episode, inputs={f"{name}/{file}": digest for file, digest in episode.inputs.items()})
        episode = replace(episode, origin=replace(episode.origin, dataset=self._location.address))
        return replace(episode, index=index, notes=(f"Episode {index} is {self._files[index]}.", *episode.notes))

    def name_of(self, index: int) -> str:
        return self._files[index]

    def robot(self) -> str | None:
        with contextlib.suppress(InputError):  # That episode is refused when it is played.
            return robot_of(self._open(self._files[self.episodes[0]]))
        return None

    def _open(self, name: str) -> Dataset:
        file = Location(f"{self._location.name.rstrip('/')}/{name}", self._location.file(name))
        return open_location(file, self.settings)


def _bag_folders(location: Location) -> list[str]:
    """`ros2 bag record` makes a folder for each take."""
    folders = [path for path in location.path.iterdir() if path.is_dir() and not path.name.startswith(".")]
    return sorted(path.name for path in folders if FORMATS["bag"].is_folder_of(Location(path.name, path)))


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
