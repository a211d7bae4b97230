"""The arrays of an episode or a reference, each under its path, such as `joint_pos` or `objects/box`."""

import dataclasses
from collections.abc import Callable
from typing import Any

from reenact.data.units import Array


def map_series(whole: Any, change: Callable[[str, Array], Any], prefix: str = "") -> Any:
    """Return a copy of a dataclass with each array replaced by `change(path, array)`, in nested dataclasses too."""
    changed: dict[str, Any] = {}
    for field in dataclasses.fields(whole):
        value, path = getattr(whole, field.name), prefix + field.name
        if field.type == dict[str, Array]:
            changed[field.name] = {name: change(f"{path}/{name}", array) for name, array in value.items()}
        elif field.type in (Array, Array | None) and value is not None:
            changed[field.name] = change(path, value)
        elif dataclasses.is_dataclass(value):
            changed[field.name] = map_series(value, change, f"{path}/")
    return dataclasses.replace(whole, **changed)


def series_of(whole: Any) -> dict[str, Array]:
    """Return each array of a dataclass and of its nested dataclasses, by path."""
    found: dict[str, Array] = {}
    map_series(whole, found.setdefault)
    return found
