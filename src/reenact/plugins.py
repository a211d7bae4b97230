"""Looking up a class by its name in a table, or by `my_package:Class`."""

import importlib
from collections.abc import Mapping
from typing import Any, TypeGuard

from reenact.errors import InputError, UnknownNameError


def load_plugin(kind: str, name: str, table: Mapping[str, str]) -> Any:
    """Import the plugin `name`. `table` maps built-in names to `module:attribute`, so each loads only if used."""
    if name in table:
        module, _, attribute = table[name].partition(":")
        return getattr(importlib.import_module(module), attribute)
    module, _, attribute = name.partition(":")
    if not module or not attribute or module.startswith("."):
        raise UnknownNameError(kind, name, table, remedy="Name your own class as my_package:Class.")
    try:
        return getattr(importlib.import_module(module), attribute)
    except (ImportError, AttributeError) as error:
        raise InputError(f"Cannot load the {kind} {name!r}: {error}. Install it, or put it on PYTHONPATH.") from error


def has_hook[T](plugin: object, hook: type[T]) -> TypeGuard[T]:
    """Return whether `plugin` implements the protocol `hook`. Unlike `isinstance`, this honours `__getattr__`."""
    return all(getattr(plugin, name, None) is not None for name in vars(hook)["__protocol_attrs__"])
