"""A LeRobot dataset whose state or action is a robot's joint positions."""

from typing import Any

from reenact.data import Episode
from reenact.datasets.lerobot.metadata import INFO
from reenact.datasets.lerobot.store import LeRobotStore
from reenact.datasets.location import Location
from reenact.datasets.units import radians
from reenact.errors import InputError, UnknownNameError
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
        recording = self._store.read(index, [self._column])
        values, names = recording.columns[self._column], self._names()
        if len(names) != values.shape[1]:
            raise InputError(
                f"{where} has {len(names)} names for the {values.shape[1]} values of {self._column}. "
                "List one joint for each under its `names`."
            )
        notes = [f"Following {self._column} (--source to change).", *recording.notes]
        return Episode(
            index=index,
            source=recording.source,
            time=recording.time,
            joint_names=names,
            joint_pos=radians(values, self._settings, notes),
            task=recording.task,
            notes=tuple(notes),
            inputs=recording.inputs,
        )

    def describe(self) -> dict[str, Any]:
        return self._store.describe() | {"whole_body": False, "joints": list(self._names())}

    def _names(self) -> tuple[str, ...]:
        feature = self._store.metadata.info.features.get(self._column)
        return (feature.flat_names() if feature else None) or ()
