"""Filling an episode from any table's columns, as a `--columns` file says."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from reenact.config import convert_config, read_yaml
from reenact.data import Array, ColumnUnit, Episode, ToolPaths
from reenact.data.column_unit import UnitKind
from reenact.datasets.roles import is_rate
from reenact.datasets.units import wxyz
from reenact.errors import InputError, UnknownNameError
from reenact.files import sha256_of
from reenact.settings import NO_EFFECT, DatasetSettings
from reenact.settings.column_map import ROTATIONS, ColumnMap, Source, ToolColumns

_FACTORS = {"deg": np.pi / 180, "cm": 0.01, "mm": 0.001}
_KINDS: dict[str, UnitKind] = {"rad": "rad", "deg": "rad", "m": "m", "cm": "m", "mm": "m", "opening": "opening"}
_PART = re.compile(r"(.+?)\s*\[\s*([^\[\]]+?)\s*\]")
_FARTHEST_M, _WIDEST_M = 50.0, 0.5


class MappedColumns:
    def __init__(
        self, settings: DatasetSettings, names: Mapping[str, Sequence[str]], actions: Mapping[str, str] | None = None
    ) -> None:
        """`names` maps each feature to its column names. `actions` maps each state feature to its action feature."""
        self._path, self._names = Path(str(settings.columns)).expanduser(), names
        self._map = _read_map(self._path)
        given = [getattr(tool, key) for tool in self._map.tools.values() for key in ("position", *ROTATIONS)]
        given += [each for tool in self._map.tools.values() for each in (tool.width, tool.opening)]
        sources = [_source(each) for each in (*self._map.joints.values(), *given) if each is not None]
        self.features = list(dict.fromkeys(self._split(source)[0] for source in sources))
        """The features that must be read."""
        self.has_degrees = any(_source(each).unit == "deg" for each in self._map.joints.values())
        self._notes = settings.no_effect_notes("a column map gives its own units", "angle_unit", "motor_calibration")
        self._actions = {}
        if settings.source == "action":
            if lacking := [name for name in self.features if name not in (actions or {})]:
                self._notes.append(f"--source action {NO_EFFECT}: the map reads {lacking[0]}.")
            else:
                self._actions = {name: (actions or {})[name] for name in self.features}
                self.features += self._actions.values()

    def fill(self, episode: Episode, table: Mapping[str, Array]) -> Episode:
        """Return the episode with the mapped columns. `table` has (T, N) for each of `features`.

        With --source action, the map is applied to the action too.
        """
        state = self._filled(episode, table)
        if not self._actions:
            return state
        for own, action in self._actions.items():
            names = self._names[own], self._names[action]
            if table[own].shape != table[action].shape or (all(names) and list(names[0]) != list(names[1])):
                raise InputError(
                    f"{self._path} places {own}, and {action} has other columns. Write a map that reads {action}, "
                    "and leave out --source."
                )
        played = self._filled(episode, {own: table[action] for own, action in self._actions.items()})
        notes = (*played.notes, f"Following {', '.join(self._actions.values())}, by the state's map.")
        return replace(played, measured=dict(zip(state.joint_names, state.joint_pos.T, strict=True)), notes=notes)

    def _filled(self, episode: Episode, table: Mapping[str, Array]) -> Episode:
        columns, units = dict[str, Array](), dict[str, ColumnUnit]()
        for key, given in self._map.joints.items():
            names, source = [name.strip() for name in key.split(",")], _source(given)
            if twice := [name for name in names if name in columns or names.count(name) > 1]:
                raise InputError(f"{self._path} gives the joint {twice[0]!r} twice. Keep one.")
            columns |= zip(names, self._values(source, table, len(names), key).T, strict=True)
            units |= dict.fromkeys(names, ColumnUnit(_KINDS[source.unit])) if source.unit else {}
        notes = [*episode.notes, f"Columns read as {self._path.name} says.", *self._notes]
        return replace(
            episode,
            joint_names=tuple(columns),
            joint_pos=np.array(list(columns.values())).reshape(len(columns), episode.frames).T,
            tool_paths=self._tools(table, episode, notes) if self._map.tools else None,
            units=units,
            origin=replace(episode.origin, mapped_features=tuple(self.features)),
            inputs=episode.inputs | {"columns": sha256_of(self._path)},
            notes=tuple(notes),
        )

    def _tools(self, table: Mapping[str, Array], episode: Episode, notes: list[str]) -> ToolPaths:
        poses, widths, openings = {}, {}, {}
        for name, tool in self._map.tools.items():
            position = self._values(_source(tool.position), table, 3, f"{name}'s position")
            poses[name] = np.hstack([position, self._rotation(tool, table, name)])
            if tool.width:
                widths[name] = self._values(_source(tool.width), table, 1, f"{name}'s width")[:, 0]
            if tool.opening:
                openings[name] = self._values(_source(tool.opening), table, 1, f"{name}'s opening")[:, 0]
                if 0 < openings[name].max() < 0.1:
                    notes.append(f"Warning: {name}'s `opening` stays below 0.1. If it is in metres, name it `width`.")
            elif not tool.width:
                openings[name] = np.ones(episode.frames)
                notes.append(f"The map gives {name!r} no `width` or `opening`, so its gripper stays open.")
            checked = (("position", position, _FARTHEST_M), ("width", widths.get(name, 0), _WIDEST_M))
            for key, values, most in (*checked, ("opening", openings.get(name, 0), 1.25)):
                if (largest := np.nanmax(np.abs(values), initial=0)) > most:
                    remedy = "It runs from 0 to 1: give it a `scale`." if key == "opening" else "Give its `unit`."
                    raise InputError(
                        f"{self._path}: {name}'s {key} reaches {largest:.4g} in {episode.source}. {remedy}"
                    )
        links = {name: (tool.link, tool.link_offset) for name, tool in self._map.tools.items() if tool.link}
        return ToolPaths(poses=poses, widths=widths, openings=openings, workspace=self._map.frame, links=links)

    def _rotation(self, tool: ToolColumns, table: Mapping[str, Array], name: str) -> Array:
        """Return quaternions (T, 4). A non-finite frame stays non-finite, so that it is reported with its number."""
        from scipy.spatial.transform import Rotation

        kind = next(key for key in ROTATIONS if getattr(tool, key) is not None)
        values = self._values(_source(getattr(tool, kind)), table, ROTATIONS[kind], f"{name}'s {kind}")
        if kind.startswith("quat"):
            return wxyz(values, kind.removeprefix("quat_"))
        good, quaternions = np.isfinite(values).all(axis=1), np.full((len(values), 4), np.nan)
        if kind == "rot6d":
            first, normal = values[:, :3], np.cross(values[:, :3], values[:, 3:])
            good &= np.linalg.norm(normal, axis=1) > 0.1
            axes = np.stack([first, np.cross(normal, first), normal], axis=1)[good]
            rows = axes / np.linalg.norm(axes, axis=2, keepdims=True)
            turns = Rotation.from_matrix(rows if tool.rot6d_order == "rows" else rows.swapaxes(1, 2))
        elif np.abs(values[good]).max(initial=0) > 4 * np.pi and not _source(getattr(tool, kind)).unit:
            raise InputError(f"{self._path}: {name}'s {kind} is over two turns. Give its `unit`, deg or rad.")
        elif kind == "euler":
            turns = Rotation.from_euler(tool.euler_axes, values[good])
        else:
            turns = Rotation.from_rotvec(values[good])
        quaternions[good] = turns.as_quat(scalar_first=True)
        return quaternions

    def _values(self, source: Source, table: Mapping[str, Array], count: int, meaning: str) -> Array:
        feature, part = self._split(source)
        width, names = table[feature].shape[1], self._names[feature]
        places = self._places(feature, part, width)
        lengths = [len(each) for each in (source.sign, source.offset) if isinstance(each, tuple)]
        if {len(places), *lengths} != {count}:
            raise InputError(
                f"{self._path}: {meaning} needs {count} values, and {source.columns} gives {len(places)} of the "
                f"feature's {width}. Correct the slice, and any list of signs or offsets."
            )
        own = [names[place] for place in places] if len(names) == width else []
        if rates := [name for name in (*own, feature) if is_rate(name)]:
            raise InputError(f"{self._path}: {meaning} is a position, and {rates[0]} is not. Take it from the state.")
        values = table[feature][:, places] * source.scale * np.array(source.sign) + np.array(source.offset)
        return values * _FACTORS.get(str(source.unit), 1)

    def _places(self, feature: str, part: str | None, width: int) -> list[int]:
        if part is None:
            return list(range(width))
        if match := re.fullmatch(r"(-?\d{0,6})\s*:\s*(-?\d{0,6})", part):
            return list(range(width))[slice(*(int(end) if end.strip("-") else None for end in match.groups()))]
        places: list[Any] = []
        for word in map(str.strip, part.split(",")):
            if self._names[feature].count(word) > 1:
                raise InputError(f"{self._path}: {feature} has several columns named {word!r}. Give its number.")
            if word in self._names[feature][:width]:
                places.append(self._names[feature].index(word))
            elif re.fullmatch(r"-?\d{1,6}", word) and -width <= int(word) < width:
                places.append(int(word))
            else:
                valid = self._names[feature] or [f"0 to {width - 1}"]
                raise UnknownNameError(f"column of {feature}", word, valid, where=str(self._path))
        return places

    def _split(self, source: Source) -> tuple[str, str | None]:
        match = None if source.columns in self._names else _PART.fullmatch(source.columns)
        feature, part = (match[1], match[2]) if match else (source.columns, None)
        if feature not in self._names:
            raise UnknownNameError("feature", feature, self._names, where=str(self._path))
        return feature, part


def _read_map(path: Path) -> ColumnMap:
    """Read a column map, and refuse one whose template blanks were not filled in."""

    def blanks(content: object, above: str) -> list[str]:
        if isinstance(content, dict):
            return [each for key, value in content.items() for each in blanks(value, f"{above}.{key}".lstrip("."))]
        return [above] * (content is None)

    if blank := blanks(content := read_yaml(path), ""):
        more = f" and {len(blank) - 1} more" * (len(blank) > 1)
        raise InputError(f"{path} leaves {blank[0]}{more} blank. Fill in each such line, or delete it.")
    return convert_config(content, ColumnMap, str(path))


def _source(given: str | Source) -> Source:
    return Source(columns=given) if isinstance(given, str) else given
