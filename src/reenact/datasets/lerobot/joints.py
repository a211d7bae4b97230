"""A LeRobot dataset whose state or action is a robot's joint positions, or whose columns a map places."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from reenact.data import Array, ColumnUnit, Episode, Tokens, TrainingRows
from reenact.datasets.column_map import MappedColumns
from reenact.datasets.dataset import Location
from reenact.datasets.lerobot.features import action_twins, no_such_feature
from reenact.datasets.lerobot.metadata import INFO
from reenact.datasets.lerobot.modality import names_from, read_slices
from reenact.datasets.lerobot.motors import are_normalised, has_servo_steps, motor_name
from reenact.datasets.lerobot.robot_types import (
    is_own_follower,
    is_servo_arm,
    robot_for,
    robot_of_type,
    servo_names,
    side_of_one_arm,
    stated_type,
)
from reenact.datasets.lerobot.store import LeRobotStore
from reenact.datasets.lerobot.training import TrainingReader
from reenact.datasets.lerobot.units import NOT_DEGREES, Units
from reenact.datasets.limits import MAX_COLUMNS
from reenact.datasets.roles import is_rate, position_columns
from reenact.errors import InputError
from reenact.settings import DatasetSettings

COLUMNS = {"state": "observation.state", "action": "action"}
_OTHER_NAMES = {"state": ("state", "observation.qpos", "qpos"), "action": ("actions",)}
_NUMBERED = re.compile(r"(^|[._])(j|joint|motor|servo)_?\d+(\.pos)?$", re.IGNORECASE)
_TOKEN, _TOKEN_SIZE = re.compile(r"motion_token\.(\d+)\.pos"), 64


class LeRobotJoints:
    def __init__(self, location: Location, settings: DatasetSettings) -> None:
        self._settings, self._store = settings, LeRobotStore(location, settings)
        self._info, self._where = self._store.metadata.info, self._store.files.label(INFO)
        self._notes: list[str] = []
        self._slices = read_slices(self._store.files, self._notes)
        self._units = Units(self._store)
        self.episodes, self.metadata = self._store.episodes, self._store.metadata

    def robot(self) -> str | None:
        return robot_for(self._info.robot_type, self._state_names)

    def read(self, index: int) -> Episode:
        episode = self._mapped(index) if self._settings.columns else self._joints(index)
        notes, kind, robot = [*episode.notes, *self._notes], stated_type(self._info.robot_type), self.robot()
        found = episode.origin.videos | episode.origin.missing_videos
        if absent := [key for key, each in self._info.features.items() if each.dtype == "video" and key not in found]:
            notes.append(f"The metadata lists videos that are not here, and are not checked: {', '.join(absent)}.")
        if robot and is_servo_arm(self._state_names) and not robot_of_type(kind, self._state_names):
            notes.append(
                f"The dataset does not say which arm has these motors. Without --robot, it is taken as {robot}."
            )
        return replace(episode, origin=replace(episode.origin, robot_type=kind, robot=robot), notes=tuple(notes))

    def training_rows(self, index: int, *, every_feature: bool) -> TrainingRows | None:
        return self._training.read(index, every_feature=every_feature)

    @cached_property
    def _training(self) -> TrainingReader:
        return TrainingReader(self._store, self._feature("state"), self._feature("action"), self._names)

    def describe(self) -> dict[str, Any]:
        feature, about = self._feature(self._settings.source), self._store.describe()
        if not feature and not self._settings.columns:
            about["notes"].append(f"It has no {COLUMNS[self._settings.source]}. A replay suggests a map for --columns.")
        return about | {"robot": self.robot(), "whole_body": False, "joints": list(self._names(feature))}

    def _mapped(self, index: int) -> Episode:
        numeric = [key for key, feature in self._info.features.items() if feature.dtype not in ("video", "image")]
        names = dict.fromkeys(self._slices, ()) | {key: self._store.names(key) for key in numeric}
        state, action = self._feature("state"), self._feature("action")
        actions = action_twins(names) | ({state: action} if state and action else {})
        mapped = MappedColumns(self._settings, names, actions)
        stored = {key: self._slices[key][0] if key not in numeric else key for key in mapped.features}
        episode, table = self._store.read(index, list(dict.fromkeys(stored.values())))
        for key in stored.keys() - numeric:
            feature, part = self._slices[key]
            table[key] = table[feature][:, part.start : part.end]
        episode = mapped.fill(episode, table)
        if mapped.has_degrees and any(map(are_normalised, table.values())):
            return replace(episode, notes=(*episode.notes, NOT_DEGREES))
        return episode

    def _joints(self, index: int) -> Episode:
        if not (feature := self._feature(self._settings.source)):
            raise no_such_feature(self._where, self._info, COLUMNS[self._settings.source], self.robot())
        state = self._feature("state") or feature
        episode, table = self._store.read(index, list(dict.fromkeys([feature, state])))
        notes = [f"Following {feature} (--source to change).", *episode.notes]
        tokens = _tokens(self._names(feature), table[feature])
        if tokens:  # The run is compared with the state, if the state has any joints.
            notes.append(f"{feature} holds SONIC's tokens, which its decoder turns into motion.")
            feature = state
            if all(map(_TOKEN.fullmatch, self._names(state))):
                return replace(
                    episode, tokens=tokens, origin=replace(episode.origin, feature=state), notes=tuple(notes)
                )
        names = self._position_names(feature, table[feature], notes)
        # An action is quantised by the leader arm, but is in the units of the state that it commands.
        shares_names = feature == state or set(names.values()) & set(self._names(state))
        of_state = self._position_names(state, table[state], []) if shares_names else {}
        basis = (state, table[state], of_state) if set(names.values()) <= set(of_state.values()) else None
        units = self._units.of(episode.source, *(basis or (feature, table[feature], names)), notes)
        joint_pos = table[feature][:, list(names)]
        own = self._played_names(episode, names, table[feature], units, notes)
        measured = {own[name]: table[state][:, place] for place, name in of_state.items() if name in own}
        places = tuple(names) if len(names) < table[feature].shape[1] else ()
        return replace(
            episode,
            joint_names=tuple(own.values()),
            joint_pos=joint_pos,
            units={played: units[name] for name, played in own.items()},
            measured=measured if feature != state else {},
            tokens=tokens,
            origin=replace(episode.origin, feature=feature, places=places),
            notes=tuple(notes),
        )

    def _position_names(self, feature: str, values: Array, notes: list[str]) -> dict[int, str]:
        """Return the names of the columns that are joint positions, by index."""
        names = self._names(feature) or tuple(f"{feature}[{place}]" for place in range(values.shape[1]))
        if len(names) != values.shape[1]:
            self._store.names(feature, values)  # This raises the error.
        kept = position_columns(self._where, feature, names, notes)
        if is_servo_arm([names[place] for place in kept]) and not set(names) <= set(self._store.names(feature)):
            notes.append(f"{feature} names no motors; taken as LeRobot's, in order: {', '.join(names)}.")
        return {place: names[place] for place in kept if not _TOKEN.fullmatch(names[place])}

    def _played_names(
        self, episode: Episode, names: dict[int, str], values: Array, units: dict[str, ColumnUnit], notes: list[str]
    ) -> dict[str, str]:
        """Return each column's name in the episode."""
        given = list(names.values())
        if len(set(given)) < len(given):
            twice = next(name for name in given if given.count(name) > 1)
            raise InputError(f"{episode.source} has more than one column named {twice!r}. Keep one.")
        if is_servo_arm(given) and units[given[0]].kind == "rad":
            return {name: motor_name(name) for name in given}
        if is_own_follower(self._info.robot_type, given) and "joint_2.pos" in given:
            roll = units["joint_2.pos"].of(values[:, list(names)[given.index("joint_2.pos")]])
            side = side_of_one_arm(episode.source, self.robot(), roll)
            notes.append(f"The one arm is played as the {side} arm of {self.robot()}.")
            return {name: f"{side}_{name}" for name in given}
        return dict(zip(given, given, strict=True))

    @cached_property
    def _has_numbered_servos(self) -> bool:
        """Whether names such as `arm1_j1` are an SO arm's motors. In radians or degrees, they may be a model's."""
        feature = self._feature("state")
        names = self._store.names(feature) if feature and not self._settings.angle_unit else ()
        if not servo_names(self._info.robot_type, len(names)) or not all(map(_NUMBERED.search, names)):
            return False
        rows = self._units.sample(str(feature), len(names))
        return bool(rows) and (has_servo_steps(np.vstack(rows)) or any(map(has_servo_steps, rows)))

    @property
    def _state_names(self) -> list[str]:
        return [name for name in self._names(self._feature("state") or self._feature("action")) if not is_rate(name)]

    def _feature(self, source: str) -> str | None:
        return next((key for key in (COLUMNS[source], *_OTHER_NAMES[source]) if key in self._info.features), None)

    def _names(self, feature: str | None) -> tuple[str, ...]:
        """Return a feature's column names. If the metadata only numbers them, use the robot type or GR00T's slices."""
        if not feature:
            return ()
        names, width = self._store.names(feature), int(np.prod(self._info.features[feature].shape))
        is_vague = len(names) == 1 < width or all(re.fullmatch(r"(motor|state|action|dim)_?\d+", n) for n in names)
        by_slices = names_from(self._slices, feature, min(width, MAX_COLUMNS)) if is_vague else ()
        is_one_arm = all(name.startswith(("single_arm[", "arm[", "gripper")) for name in by_slices)
        are_motors = is_one_arm if is_vague else all(map(_NUMBERED.search, names)) and self._has_numbered_servos
        by_type = servo_names(self._info.robot_type, width) if are_motors else ()
        return by_type or by_slices or (() if len(names) == 1 < width else names)


def _tokens(names: Sequence[str], values: Array) -> Tokens | None:
    """Return the tokens that LeRobot's SONIC controller records, if any. The dataset does not name their model."""
    places = {
        int(found[1]): place for place, name in enumerate(names[: values.shape[1]]) if (found := _TOKEN.fullmatch(name))
    }
    return (
        Tokens(values[:, [places[n] for n in range(_TOKEN_SIZE)]]) if places.keys() == set(range(_TOKEN_SIZE)) else None
    )
