"""A LeRobot dataset whose state or action is a robot's joint positions."""

from dataclasses import replace
from typing import Any

from reenact.data import Episode
from reenact.datasets.dataset import Location
from reenact.datasets.lerobot.metadata import INFO
from reenact.datasets.lerobot.store import LeRobotStore
from reenact.datasets.units import radians
from reenact.errors import UnknownNameError
from reenact.settings import DatasetSettings

COLUMNS = {"state": "observation.state", "action": "action"}


class LeRobotJoints:
    def __init__(self, location: Location, settings: DatasetSettings) -> None:
        self._settings = settings
        self._store = LeRobotStore(location, settings)
        self._column = COLUMNS[settings.source]
        self.episodes = self._store.episodes

    def read(self, index: int) -> Episode:
        where, features = self._store.files.label(INFO), self._store.metadata.info.features
        if self._column not in features:
            remedy = "--source chooses between observation.state and action."
            raise UnknownNameError("feature", self._column, features, where=where, remedy=remedy)
        episode, columns = self._store.read(index, [self._column])
        names = self._store.names(self._column, values := columns[self._column])
        notes = [f"Following {self._column} (--source to change).", *episode.notes]
        return replace(episode, joint_names=names, joint_pos=radians(values, self._settings, notes), notes=tuple(notes))

    def describe(self) -> dict[str, Any]:
        return self._store.describe() | {"whole_body": False, "joints": list(self._store.names(self._column))}
