"""Settings: small typed groups that nest, and are flattened for flags, launch arguments and traces."""

import dataclasses
import math
import os
import types
import typing
from collections.abc import Collection, Iterable, Mapping
from functools import cache
from pathlib import Path
from typing import Any, Literal, Self

from reenact.errors import InputError, UnknownNameError
from reenact.settings.scope import NO_EFFECT, Scope

type Value = str | int | float | bool | None

_BOOLEANS = dict.fromkeys(("true", "1", "yes", "on"), True) | dict.fromkeys(("false", "0", "no", "off"), False)


@dataclasses.dataclass(frozen=True)
class Option:
    """One setting. It is a flag, a launch argument and a node parameter."""

    default: Any
    help: str
    choices: tuple[str, ...] = ()
    above: float | None = None
    least: float | None = None
    most: float | None = None
    path: Literal["input", "output", "file", "any"] | None = None
    """An `input` must exist, unless it is one of `names`. A `file` or `any` may be a name instead of a path."""
    names: tuple[str, ...] = ()
    scopes: tuple[Scope, ...] = ()
    """The setting has an effect only in a run that has all of these scopes."""
    many: bool = False
    """Whether the setting takes several values separated by commas. Its flag may then be repeated."""
    plugin: bool = False
    """Whether the value may name code as `my_package:Class`. A config file may not give such a value."""
    danger: str = ""
    """Why a config file may not set this setting, such as "runs a program"."""
    # `Options.options` fills in the rest.
    name: str = ""
    kind: type = str
    section: str = ""

    @property
    def flag(self) -> str:
        return "--" + self.name.replace("_", "-")

    def convert(self, value: Any) -> Value:
        """Convert text, a number, a path or a list to the setting's type."""
        value = os.fspath(value) if isinstance(value, os.PathLike) else value
        text = ",".join(map(str, value)) if isinstance(value, Iterable) and not isinstance(value, str) else str(value)
        try:
            return _BOOLEANS[text.lower()] if self.kind is bool else self.kind(text)
        except (KeyError, ValueError):
            wanted = {bool: "true or false", int: "a whole number", float: "a number"}[self.kind]
            raise InputError(f"{self.name} must be {wanted}, not {value!r}.") from None

    def check(self, value: Any) -> None:
        if self.choices and value not in self.choices:
            raise UnknownNameError(self.name, value, self.choices)
        if isinstance(value, float) and not math.isfinite(value):
            raise InputError(f"{self.name} must be a finite number, not {value}.")
        if self.above is not None and value <= self.above:
            raise InputError(f"{self.name} must be above {self.above:g}, not {value:g}.")
        if self.least is not None and value < self.least:
            raise InputError(f"{self.name} must be at least {self.least:g}, not {value:g}.")
        if self.most is not None and value > self.most:
            raise InputError(f"{self.name} must be at most {self.most:g}, not {value:g}.")

    def existing_path(self, value: Value, folder: Path = Path()) -> Path | None:
        """Return the path that `value` names relative to `folder`, or None if it names no path."""
        if not self.path or not value or value in self.names:
            return None
        # Path's own methods raise on an unknown user and on an overlong name.
        path = folder / os.path.expanduser(str(value))  # noqa: PTH111
        exists = os.path.isfile if self.path == "file" else os.path.exists
        return path if self.path == "output" or exists(path) else None

    def absolute(self, value: Value, folder: Path = Path()) -> Value:
        """Return `value` with its path, or each of its comma-separated paths, made absolute."""
        if path := self.existing_path(value, folder):
            return str(path.absolute())
        if self.path and self.many and isinstance(value, str) and "," in value:
            return ",".join(str(self.absolute(part.strip(), folder)) for part in value.split(","))
        return value


def option[T](default: T, help: str, *scopes: Scope, **rules: Any) -> T:
    """Declare a setting of type str, int, float or bool, or one of these or None. `rules` are fields of `Option`."""
    return dataclasses.field(default=default, metadata={"option": Option(default, help, scopes=scopes, **rules)})


def group[T](kind: type[T], section: str, *scopes: Scope) -> T:
    """Nest a group of settings. `section` is its title in `--help`."""
    return dataclasses.field(default_factory=kind, metadata={"section": section, "scopes": scopes})


@typing.dataclass_transform(frozen_default=True, kw_only_default=True)
class _Frozen:
    def __init_subclass__(cls) -> None:
        dataclasses.dataclass(frozen=True, kw_only=True)(cls)


class Options(_Frozen):
    """A frozen dataclass of settings, checked when it is made. Names are unique over all the groups nested in it."""

    def __post_init__(self) -> None:
        for field in dataclasses.fields(self):
            if "option" in field.metadata and (value := getattr(self, field.name)) is not None:
                self.options()[field.name].check(value)

    @classmethod
    @cache
    def options(cls) -> dict[str, Option]:
        """Return all settings by name, including those of nested groups."""
        found = {}
        for field in dataclasses.fields(cls):
            kind: Any = typing.get_args(field.type)[0] if isinstance(field.type, types.UnionType) else field.type
            if own := field.metadata.get("option"):
                found[field.name] = dataclasses.replace(own, name=field.name, kind=kind)
                continue
            for name, inner in kind.options().items():
                scopes = (*field.metadata["scopes"], *inner.scopes)
                found[name] = dataclasses.replace(inner, section=field.metadata["section"], scopes=scopes)
        return found

    @classmethod
    def of(cls, /, **given: Any) -> Self:
        """Build the settings from flat values or their text. None and empty text keep the default."""
        for name in sorted(given.keys() - cls.options().keys()):
            raise UnknownNameError("setting", name, cls.options())
        fields: dict[str, Any] = {}
        for field in dataclasses.fields(cls):
            if "option" not in field.metadata:
                fields[field.name] = typing.cast(Options, field.type).picked_from(given)
            elif is_given(value := given.get(field.name)):
                fields[field.name] = cls.options()[field.name].convert(value)
        return cls(**fields)

    @classmethod
    def picked_from(cls, values: Mapping[str, Any], /, **changes: Any) -> Self:
        """Build the settings from `values`, ignoring names that this class does not have."""
        return cls.of(**{name: value for name, value in values.items() if name in cls.options()} | changes)

    def values(self) -> dict[str, Value]:
        """Return all values in one flat dict."""
        values: dict[str, Value] = {}
        for name, value in vars(self).items():
            values |= value.values() if isinstance(value, Options) else {name: value}
        return values

    def changed(self) -> list[Option]:
        """Return the settings that differ from their defaults."""
        return [each for name, value in self.values().items() if value != (each := self.options()[name]).default]

    def updated(self, **changes: Any) -> Self:
        """Return a copy with the named settings changed."""
        return self.of(**self.values() | changes)

    def with_absolute_paths(self) -> Self:
        """Return a copy with absolute paths, for a process with another working directory."""
        return self.updated(**{name: self.options()[name].absolute(value) for name, value in self.values().items()})

    def with_checked_paths(self) -> Self:
        """Refuse an input that is missing, whether or not this run would read it."""
        for each in self.changed():
            value = str(self.values()[each.name])
            is_named = value in each.names or value.startswith("asset:")
            if each.path == "input" and not is_named and not each.existing_path(value):
                others = f", or give one of {', '.join(each.names)}" if each.names else ""
                raise InputError(f"{each.flag} {value}: no such file or folder. Check the path{others}.")
        return self

    def no_effect_notes(self, reason: str, *names: str) -> list[str]:
        """Return a note for each named setting that differs from its default."""
        return [f"{each.flag} {NO_EFFECT}: {reason}." for each in self.changed() if each.name in names]

    def unused_notes(self, absent: Collection[Scope]) -> list[str]:
        """Return a note for each changed setting that applies only to an `absent` scope."""
        lacking = ((each, [scope for scope in each.scopes if scope in absent]) for each in self.changed())
        return [f"{each.flag} {NO_EFFECT}: it is for {scopes[0]}." for each, scopes in lacking if scopes]


def is_given(value: object) -> bool:
    """None, empty text and an empty list leave a setting at its default."""
    return value is not None and not (isinstance(value, str | list) and not value)


def listed(value: str | None) -> set[str]:
    """Split a comma-separated value into its words."""
    return {word.strip() for word in (value or "").split(",")} - {""}
