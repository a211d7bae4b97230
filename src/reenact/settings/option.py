"""One setting: a dataclass field that is also a flag, a launch argument and a node parameter."""

import dataclasses
import math
import types
import typing
from collections.abc import Mapping
from typing import Any, Self

from reenact.errors import InputError, UnknownNameError

type Value = str | int | float | bool | None

_BOOLEANS = {"true": True, "1": True, "yes": True, "false": False, "0": False, "no": False}


def option[T](
    default: T,
    help: str,
    *,
    choices: tuple[str, ...] = (),
    above: float | None = None,
    least: float | None = None,
    most: float | None = None,
) -> T:
    """Declare a setting of type str, int, float or bool, or one of these or None."""
    limits = {"choices": choices, "above": above, "least": least, "most": most}
    return dataclasses.field(default=default, metadata={"help": help, **limits})


def kind_of(field: dataclasses.Field[Any]) -> type:
    """str, int, float or bool."""
    return typing.get_args(field.type)[0] if isinstance(field.type, types.UnionType) else typing.cast(type, field.type)


@dataclasses.dataclass(frozen=True, kw_only=True)
class Options:
    """A group of settings, checked when it is made."""

    def __post_init__(self) -> None:
        for field in dataclasses.fields(self):
            if (value := getattr(self, field.name)) is not None:
                _check(field, value)

    @classmethod
    def parse(cls, given: Mapping[str, Any]) -> Self:
        """From values or their text, by name. None and empty text leave the default."""
        fields = {field.name: field for field in dataclasses.fields(cls)}
        for name in given:
            if name not in fields:
                raise UnknownNameError("setting", name, fields)
        return cls(**{name: _convert(fields[name], value) for name, value in given.items() if value not in (None, "")})

    def values(self, group: "type[Options] | None" = None) -> dict[str, Value]:
        """All settings by name, or those of one group."""
        return {field.name: getattr(self, field.name) for field in dataclasses.fields(group or self)}


def _convert(field: dataclasses.Field[Any], value: Any) -> Any:
    kind = kind_of(field)
    try:
        return _BOOLEANS[str(value).lower()] if kind is bool else kind(str(value))
    except (KeyError, ValueError):
        wanted = {bool: "true or false", int: "a whole number", float: "a number"}[kind]
        raise InputError(f"{field.name} must be {wanted}, not {value!r}.") from None


def _check(field: dataclasses.Field[Any], value: Any) -> None:
    rule = field.metadata
    if rule["choices"] and value not in rule["choices"]:
        raise UnknownNameError(field.name, value, rule["choices"])
    if isinstance(value, float) and not math.isfinite(value):
        raise InputError(f"{field.name} must be a finite number, not {value}.")
    if rule["above"] is not None and value <= rule["above"]:
        raise InputError(f"{field.name} must be above {rule['above']:g}, not {value:g}.")
    if rule["least"] is not None and value < rule["least"]:
        raise InputError(f"{field.name} must be at least {rule['least']:g}, not {value:g}.")
    if rule["most"] is not None and value > rule["most"]:
        raise InputError(f"{field.name} must be at most {rule['most']:g}, not {value:g}.")
