"""A LeRobot dataset whose state or action is a robot's joint positions, or whose columns a map places."""

import re
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from reenact.data import Array, Episode
from reenact.datasets.column_map import MappedColumns
from reenact.datasets.dataset import Location
from reenact.datasets.lerobot.metadata import INFO
from reenact.datasets.lerobot.modality import names_from, read_slices
from reenact.datasets.lerobot.motors import MotorUnits, infer_units, motor_name
from reenact.datasets.lerobot.robot_types import is_servo_arm, robot_for
from reenact.datasets.lerobot.store import LeRobotStore
from reenact.datasets.limits import MAX_COLUMNS
from reenact.datasets.roles import guess_tool, is_gripper, is_pose_feature, is_rate, position_columns
from reenact.datasets.units import radians
from reenact.errors import InputError
from reenact.settings import NO_EFFECT, DatasetSettings
from reenact.settings.column_map import joints_template, tool_template

COLUMNS = {"state": "observation.state", "action": "action"}
_OTHER_NAMES = {"state": ("state", "observation.qpos", "qpos"), "action": ("actions",)}
_SAMPLED_EPISODES = 12


class LeRobotJoints:
    def __init__(self, location: Location, settings: DatasetSettings) -> None:
        self._settings, self._store = settings, LeRobotStore(location, settings)
        self._info, self._where = self._store.metadata.info, self._store.files.label(INFO)
        self._slices = read_slices(self._store.files)
        self.episodes = self._store.episodes

    def robot(self) -> str | None:
        return robot_for(self._info.robot_type, self._names(self._feature("state") or self._feature("action")))

    def read(self, index: int) -> Episode:
        episode = self._mapped(index) if self._settings.columns else self._joints(index)
        return replace(episode, origin=replace(episode.origin, robot_type=self._info.robot_type, robot=self.robot()))

    def describe(self) -> dict[str, Any]:
        joints = list(self._names(self._feature(self._settings.source)))
        return self._store.describe() | {"robot": self.robot(), "whole_body": False, "joints": joints}

    def _mapped(self, index: int) -> Episode:
        numeric = [key for key, feature in self._info.features.items() if feature.dtype not in ("video", "image")]
        names = {key: self._store.names(key) for key in numeric} | dict.fromkeys(self._slices, ())
        mapped = MappedColumns(str(self._settings.columns), names)
        stored = {key: self._slices[key][0] if key not in numeric else key for key in mapped.features}
        episode, table = self._store.read(index, list(dict.fromkeys(stored.values())))
        for key in stored.keys() - numeric:
            feature, part = self._slices[key]
            table[key] = table[feature][:, part.start : part.end]
        return mapped.fill(episode, table)

    def _joints(self, index: int) -> Episode:
        if not (feature := self._feature(self._settings.source)):
            raise self._no_such_feature()
        state = self._feature("state") if self._settings.source == "action" else None
        episode, table = self._store.read(index, [feature, *filter(None, [state])])
        notes = [f"Following {feature} (--source to change).", *episode.notes]
        names, values, units = self._converted(feature, table[feature], notes)
        measured = {}
        if state and set(self._names(state)) & set(self._names(feature)):
            state_names, positions, _ = self._converted(state, table[state], [])
            measured = {name: column for name, column in zip(state_names, positions.T, strict=True) if name in names}
        is_whole = len(names) == table[feature].shape[1]
        origin = replace(episode.origin, feature=feature if is_whole else None, units=units)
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
        if is_servo_arm(names) and self._motors and set(names) <= set(self._motors[0]):
            (known, motors), names_now = self._motors, tuple(map(motor_name, names))
            places = [known.index(name) for name in names]
            notes += motors.notes
            units = {name: "opening" for name in names_now if is_gripper(name)}
            return names_now, values * motors.scale[places] + motors.offset[places], units
        if self._settings.motor_calibration:
            notes.append(f"--motor-calibration {NO_EFFECT}: these are not the motor values of an SO or Koch arm.")
        if self._settings.angle_unit != "deg":
            return names, values, {}
        converted, units = radians(values, self._settings, notes), dict.fromkeys(names, "deg")
        for place in (place for place, name in enumerate(names) if is_gripper(name)):
            if values[:, place].min() >= -1 and 1.5 < values[:, place].max() <= 101:
                converted[:, place], units[names[place]] = values[:, place] / 100, "opening"
                notes.append(f"{names[place]} is taken as 0 to 100 over its travel (--columns to change).")
        return names, converted, units

    @cached_property
    def _motors(self) -> tuple[tuple[str, ...], MotorUnits] | None:
        """From the state, as an action has the leader arm's steps. All episodes share one calibration."""
        feature, rows = self._feature("state") or str(self._feature("action")), []
        if not is_servo_arm(names := self._names(feature)):
            return None
        for index in self.episodes:
            try:
                rows.append(self._store.rows(index, [feature], [])[1][feature])
            except InputError:  # That episode is refused when it is played.
                continue
            if len(rows) == _SAMPLED_EPISODES:
                break
        state = np.vstack([each for each in rows if each.shape[1] == len(names)] or [np.zeros(len(names))])
        units = infer_units(self._where, names, state, self._settings)
        return (names, units) if units else None

    def _feature(self, source: str) -> str | None:
        return next((key for key in (COLUMNS[source], *_OTHER_NAMES[source]) if key in self._info.features), None)

    def _names(self, feature: str | None) -> tuple[str, ...]:
        """The metadata's, unless they only count the columns, or stand for all of them, and GR00T's say more."""
        if not feature:
            return ()
        names, width = self._store.names(feature), int(np.prod(self._info.features[feature].shape))
        is_vague = len(names) == 1 < width or all(re.fullmatch(r"(motor|state|action|dim)_?\d+", n) for n in names)
        by_slices = names_from(self._slices, feature, min(width, MAX_COLUMNS)) if is_vague else ()
        return by_slices or (() if len(names) == 1 < width else names)

    def _no_such_feature(self) -> InputError:
        prefix = "action" if self._settings.source == "action" else "obs"
        features = {key: each for key, each in self._info.features.items() if not is_rate(key)}
        own = {key: int(np.prod(each.shape)) for key, each in features.items() if key.startswith(prefix)}
        gripper, remedy = next(filter(is_gripper, own), None), "Place its columns with --columns, or try --source."
        if key := next((key for key, width in own.items() if "joint" in key and 1 < width < 100), None):
            names, sources = [f"joint{n + 1}" for n in range(own[key])], [f"{key}[{n}]" for n in range(own[key])]
            remedy = joints_template([*names, "gripper"], [*sources, *filter(None, [gripper])])
        elif key := next((key for key, width in own.items() if is_pose_feature(key) and width in (6, 7)), None):
            remedy = tool_template(guess_tool(key, 0, "xyzw" if own[key] == 7 else [], gripper))
        return InputError(
            f"{self._where} has no feature {COLUMNS[self._settings.source]!r}, only: {', '.join(self._info.features)}. "
            + remedy
        )
