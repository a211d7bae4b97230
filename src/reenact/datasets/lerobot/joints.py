"""A LeRobot dataset whose state or action is a robot's joint positions, or whose columns a map places."""

import contextlib
import math
import re
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from reenact.data import Array, Episode, TrainingRows
from reenact.datasets.column_map import MappedColumns
from reenact.datasets.dataset import Location
from reenact.datasets.lerobot.features import action_twins, no_such_feature
from reenact.datasets.lerobot.metadata import INFO
from reenact.datasets.lerobot.modality import names_from, read_slices
from reenact.datasets.lerobot.motors import MotorUnits, are_normalised, has_servo_steps, infer_units, motor_name
from reenact.datasets.lerobot.piper import normalised_piper_units
from reenact.datasets.lerobot.robot_types import is_servo_arm, robot_for, robot_of_type, servo_names
from reenact.datasets.lerobot.store import LeRobotStore
from reenact.datasets.lerobot.training import TrainingReader
from reenact.datasets.limits import MAX_COLUMNS
from reenact.datasets.roles import is_gripper, is_rate, position_columns
from reenact.datasets.units import radians
from reenact.errors import InputError
from reenact.settings import NO_EFFECT, DatasetSettings

COLUMNS = {"state": "observation.state", "action": "action"}
_OTHER_NAMES = {"state": ("state", "observation.qpos", "qpos"), "action": ("actions",)}
_SAMPLED_EPISODES = 12
_NUMBERED = re.compile(r"(^|[._])(j|joint|motor|servo)_?\d+(\.pos)?$", re.IGNORECASE)
_NOT_DEGREES = (
    "Warning: these values have the steps of -100 to 100 over each motor's range, which is not degrees. "
    "Give each joint its `scale` in --columns."
)


class LeRobotJoints:
    def __init__(self, location: Location, settings: DatasetSettings) -> None:
        self._settings, self._store = settings, LeRobotStore(location, settings)
        self._info, self._where = self._store.metadata.info, self._store.files.label(INFO)
        self._notes: list[str] = []
        self._slices = read_slices(self._store.files, self._notes)
        self._samples: dict[str, Array] = {}
        self.episodes = self._store.episodes

    def robot(self) -> str | None:
        return robot_for(self._info.robot_type, self._state_names)

    def read(self, index: int) -> Episode:
        episode = self._mapped(index) if self._settings.columns else self._joints(index)
        notes, kind, robot = [*episode.notes, *self._notes], self._info.robot_type, self.robot()
        found = episode.origin.videos | episode.origin.missing_videos
        if absent := [key for key, each in self._info.features.items() if each.dtype == "video" and key not in found]:
            notes.append(f"The metadata lists videos that are not here, and are not checked: {', '.join(absent)}.")
        if robot and kind and is_servo_arm(self._state_names) and not robot_of_type(kind, self._state_names):
            notes.append(f"Warning: no built-in robot is a {kind}. Without --robot, {robot} stands in for it.")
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
        if "deg" in episode.origin.units.values() and any(map(are_normalised, table.values())):
            return replace(episode, notes=(*episode.notes, _NOT_DEGREES))
        return episode

    def _joints(self, index: int) -> Episode:
        if not (feature := self._feature(self._settings.source)):
            raise no_such_feature(self._where, self._info, COLUMNS[self._settings.source], self.robot())
        state = self._feature("state") if self._settings.source == "action" else None
        episode, table = self._store.read(index, [feature, *filter(None, [state])])
        notes = [f"Following {feature} (--source to change).", *episode.notes]
        names, values, units = self._converted(feature, table[feature], notes)
        measured = {}
        if state and set(self._names(state)) & set(self._names(feature)):
            state_names, positions, _ = self._converted(state, table[state], [])
            measured = {name: column for name, column in zip(state_names, positions.T, strict=True) if name in names}
        places = self._positions(feature) if len(names) < table[feature].shape[1] else ()
        extents = {} if "opening" in units.values() else self._gripper_extents(feature)
        if "deg" in units.values():
            extents = {name: (math.radians(least), math.radians(most)) for name, (least, most) in extents.items()}
        origin = replace(episode.origin, feature=feature, places=places, units=units, extents=extents)
        joints: dict[str, Any] = {"joint_names": names, "joint_pos": values, "measured": measured}
        return replace(episode, **joints, origin=origin, notes=tuple(notes))

    def _converted(
        self, feature: str, values: Array, notes: list[str]
    ) -> tuple[tuple[str, ...], Array, dict[str, str]]:
        """The names of a feature's positions, their values in our units, and the `units` of an `Origin`."""
        names = self._names(feature) or tuple(f"{feature}[{place}]" for place in range(values.shape[1]))
        if len(names) != values.shape[1]:
            self._store.names(feature, values)  # It refuses them.
        if len(kept := position_columns(self._where, feature, names, notes)) < len(names):
            names, values = tuple(names[place] for place in kept), values[:, kept]
        is_servo = is_servo_arm(names)
        if (is_servo or self._is_piper) and self._motors and set(names) <= set(self._motors[0]):
            (known, motors), names_now = self._motors, tuple(map(motor_name, names)) if is_servo else names
            places = [known.index(name) for name in names]
            if not is_servo:
                notes += self._unused_with_steps()
            elif not set(names) <= set(self._store.names(feature)):
                notes.append(f"{feature} names no motors; taken as LeRobot's, in order: {', '.join(names)}.")
            notes += motors.notes
            units = {name: "opening" if is_gripper(name) else "rad" for name in names_now}
            return names_now, values * motors.scale[places] + motors.offset[places], units
        if self._settings.motor_calibration:
            notes.append(f"--motor-calibration {NO_EFFECT}: these are not the motor values of an SO or Koch arm.")
        if self._settings.angle_unit != "deg":
            is_aloha = self.robot() == "aloha"
            return names, values, dict.fromkeys(filter(is_gripper, names), "opening") if is_aloha else {}
        notes += [_NOT_DEGREES] * are_normalised(values)
        converted, units = radians(values, self._settings, notes), dict.fromkeys(names, "deg")
        for place in (place for place, name in enumerate(names) if is_gripper(name)):
            seen = np.r_[values[:, place], self._gripper_extents(feature).get(names[place], ())]
            if seen.min() >= -1 and 1.5 < seen.max() <= 101:
                converted[:, place], units[names[place]] = values[:, place] / 100, "opening"
                notes.append(f"{names[place]} is taken as 0 to 100 over its travel (--columns to change).")
        return names, converted, units

    @cached_property
    def _motors(self) -> tuple[tuple[str, ...], MotorUnits] | None:
        """From the state, as an action has the leader arm's steps. All episodes share one calibration."""
        feature = self._feature("state") or str(self._feature("action"))
        places = list(self._positions(feature))
        names, units = tuple(self._names(feature)[place] for place in places), None
        if is_servo_arm(names):
            units = infer_units(self._where, names, self._sample(feature)[:, places], self._settings)
        elif names and self._is_piper:
            units = normalised_piper_units(names, self._sample(feature)[:, places])
        return (names, units) if units else None

    @property
    def _is_piper(self) -> bool:
        return robot_of_type(self._info.robot_type, ()) in ("piper", "piper_single")

    def _unused_with_steps(self) -> list[str]:
        reason = "the steps between the values show their unit"
        return self._settings.no_effect_notes(reason, "angle_unit", "motor_calibration")

    @cached_property
    def _has_numbered_servos(self) -> bool:
        """Whether names such as `arm1_j1` are an SO arm's motors. In radians or degrees, they may be a model's."""
        feature = self._feature("state")
        names = self._store.names(feature) if feature and not self._settings.angle_unit else ()
        if not servo_names(self._info.robot_type, len(names)) or not all(map(_NUMBERED.search, names)):
            return False
        return has_servo_steps(self._sample(str(feature), len(names)))

    def _gripper_extents(self, feature: str) -> dict[str, tuple[float, float]]:
        names = self._names(feature)
        grippers = {names[place]: place for place in self._positions(feature) if is_gripper(names[place])}
        columns = {name: self._sample(feature)[:, place] for name, place in grippers.items()}
        return {name: (float(column.min()), float(column.max())) for name, column in columns.items()}

    def _sample(self, feature: str, width: int | None = None) -> Array:
        """The finite rows of the first episodes that can be read."""
        if feature not in self._samples:
            rows, width = [], width or len(self._names(feature))
            for index in self.episodes:
                with contextlib.suppress(InputError):  # That episode is refused when it is played.
                    rows.append(self._store.rows(index, [feature], [])[1][feature])
                if len(rows) == _SAMPLED_EPISODES:
                    break
            whole = [each[np.isfinite(each).all(axis=1)] for each in rows if each.shape[1] == width]
            self._samples[feature] = np.vstack([each for each in whole if len(each)] or [np.zeros(width)])
        return self._samples[feature]

    def _positions(self, feature: str) -> tuple[int, ...]:
        return tuple(place for place, name in enumerate(self._names(feature)) if not is_rate(name))

    @property
    def _state_names(self) -> list[str]:
        return [name for name in self._names(self._feature("state") or self._feature("action")) if not is_rate(name)]

    def _feature(self, source: str) -> str | None:
        return next((key for key in (COLUMNS[source], *_OTHER_NAMES[source]) if key in self._info.features), None)

    def _names(self, feature: str | None) -> tuple[str, ...]:
        """The metadata's. If they only count the columns, the robot's type or GR00T's slices may say more."""
        if not feature:
            return ()
        names, width = self._store.names(feature), int(np.prod(self._info.features[feature].shape))
        is_vague = len(names) == 1 < width or all(re.fullmatch(r"(motor|state|action|dim)_?\d+", n) for n in names)
        by_slices = names_from(self._slices, feature, min(width, MAX_COLUMNS)) if is_vague else ()
        is_one_arm = all(name.startswith(("single_arm[", "arm[", "gripper")) for name in by_slices)
        are_motors = is_one_arm if is_vague else all(map(_NUMBERED.search, names)) and self._has_numbered_servos
        by_type = servo_names(self._info.robot_type, width) if are_motors else ()
        return by_type or by_slices or (() if len(names) == 1 < width else names)
