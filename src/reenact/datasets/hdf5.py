"""One episode in an HDF5 file, as ALOHA and ACT record it."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import numpy as np

from reenact.data import Array, ColumnUnit, Episode, Origin, TrainingRows
from reenact.datasets import aloha
from reenact.datasets.column_map import MappedColumns
from reenact.datasets.dataset import MotionFile
from reenact.datasets.limits import ANY_BYTES, MAX_COLUMNS, check_size
from reenact.datasets.roles import is_gripper
from reenact.datasets.sidecar import RATE_KEYS
from reenact.datasets.timing import frame_rate
from reenact.datasets.units import joint_units, radians
from reenact.errors import InputError, require
from reenact.files import open_hdf5

FEATURES = {"state": "observations/qpos", "action": "action"}
ALOHA_FPS = 50


class JointsHdf5(MotionFile):
    most_bytes = ANY_BYTES

    def robot(self) -> str | None:
        with self._opened() as (_, arrays):
            return self._robot(arrays, {})[0]

    def read(self, index: int) -> Episode:
        notes: list[str] = []
        with self._opened() as (file, arrays):
            feature = FEATURES[self.settings.source]
            actions = {FEATURES["state"]: FEATURES["action"]} if FEATURES["action"] in arrays else {}
            mapped = self.settings.columns and MappedColumns(self.settings, dict.fromkeys(arrays, ()), actions)
            if not mapped and feature not in arrays:
                remedy = "Render it with `reenact render`." if "data" in file else "Place its arrays with --columns."
                raise InputError(f"{self.source} has no {feature}, only: {', '.join(list(arrays)[:20])}. {remedy}")
            others = [key for key in (FEATURES["state"], "observations/effort") if key in arrays]
            table = {key: self._rows(key, arrays[key]) for key in (mapped.features if mapped else [feature, *others])}
            stated, (robot, doubt) = self._stated_rate(file.attrs), self._robot(arrays, table)
        if len(lengths := {len(rows) for rows in table.values()}) > 1:
            raise InputError(f"{self.source}: {', '.join(table)} have {sorted(lengths)} frames. Save as many of each.")
        time = np.arange(lengths.pop()) / frame_rate(self.source, stated, self.settings, notes, ALOHA_FPS)
        origin = Origin(dataset=str(self.path.absolute()), robot=robot)
        episode = self.episode(time, (), np.empty((len(time), 0)), notes, origin=origin)
        return mapped.fill(episode, table) if mapped else self._joints(episode, feature, table, doubt)

    def training_rows(self, index: int, *, every_feature: bool) -> TrainingRows | None:
        with self._opened() as (file, arrays):
            keys = [key for key in FEATURES.values() if key in arrays]
            if not keys:
                return None
            count, stated = len(arrays[keys[0]]), self._stated_rate(file.attrs)
            # Some recorders have no action for the last state.
            if not max(1, count - 1) <= (actions := len(arrays[keys[-1]])) <= count:
                raise InputError(f"{self.source} has {count} states and {actions} actions.")
            keys += [
                key for key, each in arrays.items() if every_feature and key not in keys and _is_series(each, count)
            ]
            table = {key: self._rows(key, arrays[key]) for key in keys}
            is_aloha = self._robot(arrays, table)[0] == "aloha"
        table = {key: np.pad(rows, ((0, count - len(rows)), (0, 0)), "edge") for key, rows in table.items()}
        width = table[keys[0]].shape[1]

        def columns(key: str) -> dict[str, Array]:
            """Return the columns by name. An action that is as wide as the state takes the state's names."""
            values = table.get(key, np.empty((count, 0)))
            names = _names(keys[0] if values.shape[1] == width else key, values.shape[1], is_aloha=is_aloha)
            return dict(zip(names, values.T, strict=True))

        state, action = map(columns, FEATURES.values())
        time = np.arange(count) / frame_rate(self.source, stated, self.settings, [], ALOHA_FPS)
        return TrainingRows(time=time, state=state, action=action, features=table)

    def _joints(self, episode: Episode, feature: str, table: dict[str, Array], doubt: str | None) -> Episode:
        notes, width = [f"Following {feature} (--source to change).", *episode.notes], table[feature].shape[1]
        names = _names(feature, width, is_aloha=episode.origin.robot == "aloha")
        units = joint_units(names, self.settings, notes)
        if names == aloha.NAMES:
            units |= dict.fromkeys(filter(is_gripper, names), ColumnUnit("opening"))
            notes.append("The file names no joints; taken as ALOHA's, as both arms and grippers keep to its ranges.")

        def by_name(key: str) -> dict[str, Array]:
            return dict(zip(names, table[key].T, strict=True)) if key in table and table[key].shape[1] == width else {}

        return replace(
            episode,
            joint_names=names,
            joint_pos=table[feature],
            units=units,
            efforts=by_name("observations/effort"),
            measured={} if feature == FEATURES["state"] else by_name(FEATURES["state"]),
            origin=replace(episode.origin, feature=feature, doubt=doubt or ""),
            notes=tuple(notes),
        )

    def _robot(self, arrays: dict[str, Any], loaded: dict[str, Array]) -> tuple[str | None, str | None]:
        """Return the robot that the state matches, or else the reason why a 14-column state is not ALOHA's."""
        key = FEATURES["state"]
        if key not in arrays or arrays[key].shape[1:] != (len(aloha.NAMES),):
            return None, None
        state = loaded[key] if key in loaded else self._rows(key, arrays[key])
        is_angle = [not is_gripper(name) for name in aloha.NAMES]
        reason = aloha.why_not_aloha(np.where(is_angle, radians(state, self.settings, []), state))
        return (None, f"It is not an ALOHA: {reason}.") if reason else ("aloha", None)

    def _stated_rate(self, attributes: Mapping[str, Any]) -> float | None:
        """Return the stated frame rate, which writers store as a number, a one-element array or text."""
        if not (key := next((key for key in RATE_KEYS if key in attributes), None)):
            return None
        try:
            return float(np.asarray(attributes[key]).item())
        except (TypeError, ValueError):
            if self.settings.source_fps:
                return None
            raise InputError(f"{self.source}: its attribute {key} is not one number. Pass --source-fps.") from None

    def _rows(self, key: str, array: Any) -> Array:
        check_size(f"{self.source}, {key}", *array.shape)
        return np.asarray(array, float).reshape(len(array), array.shape[1] if array.ndim > 1 else 1)

    @contextmanager
    def _opened(self) -> Iterator[tuple[Any, dict[str, Any]]]:
        """Yield the file, and its numeric series by path. Links to other files are not followed."""
        require("Reading HDF5", "import", "h5py")
        import h5py

        def keep(name: str, item: Any) -> None:
            is_own = isinstance(item, h5py.Dataset) and not item.external and not item.is_virtual
            if is_own and item.ndim in (1, 2) and item.dtype.kind in "fiub" and "images/" not in name:
                arrays[name] = item

        try:
            with open_hdf5(self.path) as file:
                arrays: dict[str, Any] = {}
                file.visititems(keep)
                yield file, arrays
        except (OSError, KeyError, TypeError, ValueError, RuntimeError) as error:
            raise InputError(f"{self.source} is not a whole HDF5 file ({error}). Copy it again.") from error


def _names(feature: str, width: int, *, is_aloha: bool) -> tuple[str, ...]:
    return aloha.NAMES if is_aloha and width == len(aloha.NAMES) else tuple(f"{feature}[{n}]" for n in range(width))


def _is_series(array: Any, rows: int) -> bool:
    return bool(array.dtype.kind == "f" and len(array) == rows and array.size <= rows * MAX_COLUMNS)
