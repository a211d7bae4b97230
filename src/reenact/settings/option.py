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

_BOOLEANS = {"true": True, "1": True, "yes": True, "false": False, "0": False, "no": False}


@dataclasses.dataclass(frozen=True)
class Option:
    """One setting. It is a flag, a launch argument and a node parameter."""

    default: Any
    help: str
    choices: tuple[str, ...] = ()
    above: float | None = None
    least: float | None = None
    most: float | None = None
    path: Literal["input", "any"] | None = None
    """An `input` must exist, unless it is one of `names`. `any` is a path to write, or may be no path at all."""
    names: tuple[str, ...] = ()
    scopes: tuple[Scope, ...] = ()
    """It has an effect only in a run that has all of these."""
    common: bool = False
    """Whether `--help` lists it first."""
    # `Options.options` fills in the rest.
    name: str = ""
    kind: type = str
    section: str = ""

    @property
    def flag(self) -> str:
        return "--" + self.name.replace("_", "-")

    def convert(self, value: Any) -> Value:
        """From text, a number, a path, or a list for a setting that takes several with commas."""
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

    def existing_path(self, value: Value) -> Path | None:
        """The file or folder that `value` names, if this setting takes paths and there is one."""
        path = os.path.expanduser(str(value))  # noqa: PTH111 - Path's own raises on an unknown user.
        return Path(path) if self.path and value and value not in self.names and os.path.exists(path) else None  # noqa: PTH110

    def absolute(self, value: Value) -> Value:
        """With its path made absolute, or each of several that have commas between them."""
        if path := self.existing_path(value):
            return str(path.absolute())
        if self.path and isinstance(value, str) and "," in value:
            return ",".join(str(self.absolute(part.strip())) for part in value.split(","))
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
        """Its own and those of its groups, by name."""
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
        """From flat values or their text. None and empty text leave the default."""
        for name in sorted(given.keys() - cls.options().keys()):
            raise UnknownNameError("setting", name, cls.options())
        fields: dict[str, Any] = {}
        for field in dataclasses.fields(cls):
            if "option" not in field.metadata:
                fields[field.name] = typing.cast(Options, field.type).picked_from(given)
            elif (value := given.get(field.name)) is not None and str(value):
                fields[field.name] = cls.options()[field.name].convert(value)
        return cls(**fields)

    @classmethod
    def picked_from(cls, values: Mapping[str, Any], /, **changes: Any) -> Self:
        """From those of `values` that it knows."""
        return cls.of(**{name: value for name, value in values.items() if name in cls.options()} | changes)

    def values(self) -> dict[str, Value]:
        """All settings, flat."""
        values: dict[str, Value] = {}
        for name, value in vars(self).items():
            values |= value.values() if isinstance(value, Options) else {name: value}
        return values

    def changed(self) -> list[Option]:
        """Those that are not at their default."""
        return [each for name, value in self.values().items() if value != (each := self.options()[name]).default]

    def updated(self, **changes: Any) -> Self:
        """A copy with flat changes."""
        return self.of(**self.values() | changes)

    def with_absolute_paths(self) -> Self:
        """For a process that has another working folder."""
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
        """A note on each of these settings that is not at its default."""
        return [f"{each.flag} {NO_EFFECT}: {reason}." for each in self.changed() if each.name in names]

    def unused_notes(self, absent: Collection[Scope]) -> list[str]:
        """A note on each changed setting that is for something that this run lacks."""
        lacking = ((each, [scope for scope in each.scopes if scope in absent]) for each in self.changed())
        return [f"{each.flag} {NO_EFFECT}: it is for {scopes[0]}." for each, scopes in lacking if scopes]


def listed(value: str | None) -> set[str]:
    """The words of an option that is a list with commas."""
    return {word.strip() for word in (value or "").split(",")} - {""}
