"""Reading YAML files into typed structures, with messages that name the file and the key."""

import copy
import math
import re
from functools import lru_cache
from pathlib import Path
from typing import Any

import msgspec
import yaml

from reenact.errors import InputError, UnknownNameError
from reenact.paths import config_dir

MAX_BYTES = 1 << 20
MAX_NODES = 100_000


class Config(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """Base of everything read from a YAML file. Only a field named `limits` or `max_…` may be infinite."""


class _Loader(yaml.SafeLoader):
    """A safe loader that also reads the two Python tags in Isaac Lab's exports, as plain values."""


class _TextLoader(yaml.SafeLoader):
    yaml_implicit_resolvers = dict.fromkeys(("", "~", "n", "N"), yaml.SafeLoader.yaml_implicit_resolvers[""])


def _sequence(loader: yaml.SafeLoader, node: yaml.SequenceNode) -> list[Any]:
    return loader.construct_sequence(node)


def _whole_slice(loader: yaml.SafeLoader, node: yaml.SequenceNode) -> None:
    """Read `slice(None)` as null, which means all joints."""
    if loader.construct_sequence(node) != [None] * 3:
        raise yaml.MarkedYAMLError(problem="a slice with bounds; write it as a list", problem_mark=node.start_mark)


_Loader.add_constructor("tag:yaml.org,2002:python/tuple", _sequence)
_Loader.add_constructor("tag:yaml.org,2002:python/object/apply:builtins.slice", _whole_slice)


def find_config(kind: str, name: str, own: str = "its YAML file") -> Path:
    """Return the path of the built-in `name` in config/KINDs, or `name` itself if it is a YAML path."""
    if name.lower().endswith((".yaml", ".yml")):
        return Path(name).expanduser()
    if name not in (known := built_in(kind)):
        raise UnknownNameError(kind, name, known, remedy=f"For your own {kind}, give {own}.")
    return known[name]


def built_in(kind: str) -> dict[str, Path]:
    return {path.stem: path for path in sorted((config_dir() / f"{kind}s").glob("*.yaml"))}


def read_config[T](path: Path, schema: type[T]) -> T:
    return convert_config(read_yaml(path), schema, str(path))


def convert_config[T](content: Any, schema: type[T], source: str) -> T:
    try:
        # Not strict, because YAML 1.1 takes `1e-3` for text.
        converted = msgspec.convert(content, schema, strict=False)
    except msgspec.ValidationError as error:
        problem, _, place = str(error).partition(" - at ")
        where = f"{source}, in {place.removeprefix('`key` in ').strip('`$.')}" if place else source
        if unknown := re.match(r"Object contains unknown field `(.*)`", problem):
            keys = [field.encode_name for field in _type_at(schema, place, "fields").fields]
            raise UnknownNameError("key", unknown[1], keys, where=where) from error
        if unknown := re.match(r"Invalid enum value '(.*)'", problem):
            values = map(str, _type_at(schema, place, "values").values)
            raise UnknownNameError("value", unknown[1], values, where=where) from error
        raise InputError(f"{where}: {problem}.") from error
    _check_finite(converted, source, ())
    return converted


def _check_finite(value: Any, source: str, keys: tuple[str, ...], is_limit: bool = False) -> None:
    """Reject NaN and infinity in a `Config`. Structs of other projects' formats are not checked here."""
    if isinstance(value, Config):
        for key, each in msgspec.structs.asdict(value).items():
            _check_finite(each, source, (*keys, key), is_limit or key.startswith(("max_", "limits")))
    elif isinstance(value, dict):
        for key, each in value.items():
            _check_finite(each, source, (*keys, str(key)), is_limit)
    elif isinstance(value, list | tuple):
        for each in value:
            _check_finite(each, source, keys, is_limit)
    elif isinstance(value, float) and (math.isnan(value) or (math.isinf(value) and not is_limit)):
        raise InputError(f"{source}, in {'.'.join(keys)}: {value} is not a finite number. Correct it.")


def read_yaml(path: Path, *, as_text: bool = False) -> Any:
    """Parse a YAML file. With `as_text`, scalars stay strings or None, so `off` and `010` are not converted."""
    try:
        with path.open("rb") as file:
            content = file.read(MAX_BYTES + 1)
        if len(content) > MAX_BYTES:
            raise InputError(f"{path} is larger than {MAX_BYTES >> 20} MiB, the limit for a YAML file.")
        return copy.deepcopy(_parsed(path, content, as_text))
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from error
    except RecursionError as error:
        raise InputError(f"{path} is nested too deeply to be a configuration file.") from error
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        hint = " The file has no-break spaces; type plain ones." if "\xa0".encode() in content else ""
        raise InputError(f"{path}{line}: not valid YAML: {error.problem}.{hint}") from error
    except (yaml.YAMLError, ValueError) as error:
        raise InputError(f"{path} is not valid YAML in UTF-8: {str(error).splitlines()[0]}.") from error


@lru_cache(maxsize=16)
def _parsed(path: Path, content: bytes, as_text: bool) -> Any:
    """Cached, since every episode reads its robot and scene again, and PyYAML takes milliseconds for each."""
    loader = (_TextLoader if as_text else _Loader)(content)
    root = loader.get_single_node()
    if root is None:
        raise InputError(f"{path} is empty.")
    _check_nodes(path, root)
    return loader.construct_document(root)


def _check_nodes(path: Path, root: yaml.Node) -> None:
    """Refuse repeated keys, of which PyYAML would keep the last, and aliases that expand without bound."""
    pending = [root]
    for _ in range(MAX_NODES):
        if not pending:
            return
        node = pending.pop()
        if isinstance(node, yaml.SequenceNode):
            pending += node.value
        elif isinstance(node, yaml.MappingNode):
            seen = set()
            for key, value in node.value:
                if not isinstance(key, yaml.ScalarNode):
                    raise InputError(f"{path}, line {key.start_mark.line + 1}: a key must be a plain name.")
                if key.value in seen:
                    raise InputError(f"{path}, line {key.start_mark.line + 1}: {key.value!r} is given twice. Keep one.")
                seen.add(key.value)
                pending.append(value)
        if len(pending) > MAX_NODES:
            break
    raise InputError(f"{path} expands to more than {MAX_NODES:,} values, the limit for a YAML file.")


def _type_at(schema: type, place: str, having: str) -> Any:
    """Return the type that has the attribute `having` at a msgspec error path such as `$.cameras[...]`."""

    def choices(node: Any) -> list[Any]:
        if isinstance(node, msgspec.inspect.Metadata):
            return choices(node.type)
        return [each for inner in node.types for each in choices(inner)] if hasattr(node, "types") else [node]

    nodes = choices(msgspec.inspect.type_info(schema))
    for name, brackets in re.findall(r"\.(\w+)|\[(\.\.\.|\d+)\]", place):
        if name:
            inner = [each.type for node in nodes for each in getattr(node, "fields", ()) if each.encode_name == name]
        elif brackets == "...":
            inner = [node.value_type for node in nodes if hasattr(node, "value_type")]
        else:
            inner = [node.item_type for node in nodes if hasattr(node, "item_type")]
            inner += [node.item_types[int(brackets)] for node in nodes if hasattr(node, "item_types")]
        nodes = [each for node in inner for each in choices(node)]
    if place.startswith("`key`"):
        nodes = [each for node in nodes if hasattr(node, "key_type") for each in choices(node.key_type)]
    return next(node for node in nodes if hasattr(node, having))
