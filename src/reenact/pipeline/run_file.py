"""run.yaml: a command's settings as a file. `--config` reads one, and a run folder gets the one that repeats it."""

import contextlib
import itertools
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import yaml

from reenact.config import read_yaml
from reenact.errors import InputError, UnknownNameError
from reenact.files import staged_new
from reenact.settings import Option, Options, Value
from reenact.settings.option import is_given, listed

# These change no result, and the address of a scheduler may hold a password.
_NOT_REPEATED = ("out", "resume", "jobs", "scheduler")


def with_run_file(given: Mapping[str, Any], options: Mapping[str, Option]) -> dict[str, Any]:
    """Return the `given` settings, with missing values filled in from the file that their `config` names, if any."""
    merged = dict(given)
    if not (config := merged.pop("config", None)):
        return merged
    path = Path(os.path.expanduser(config))  # noqa: PTH111 - Path's own raises on an unknown user.
    if not isinstance(content := read_yaml(path, as_text=True), dict):
        raise InputError(f"{path} holds no settings. Write one to a line, as in `robot: g1`.")
    for name, text in content.items():
        if name not in options:
            raise UnknownNameError("setting", str(name), options, where=str(path))
        if is_given(text) and not is_given(given.get(name)):
            try:
                merged[name] = _checked_value(options[name], text, path.parent)
            except InputError as error:
                raise InputError(f"{path}: {error} Correct or delete that line.") from error
            if danger := _danger(options[name], merged[name]):
                raise InputError(
                    f"{path}: `{name}: {merged[name]}` {danger}, and a file may come from anyone. "
                    f"If you trust it, give the same `{name}` on the command line. Otherwise delete that line."
                )
    return merged


def write_run_file(run: Path, command: str, settings: Options) -> None:
    """Write run.yaml, or run_2.yaml and so on if the folder already has one with other settings."""
    settings = settings.with_absolute_paths()
    names = {"dataset", *(option.name for option in settings.changed())} - set(_NOT_REPEATED)
    values = {name: value for name, value in settings.values().items() if name in names}
    text = f"# reenact {command} --config THIS_FILE --out NEW_FOLDER\n" + yaml.safe_dump(values, sort_keys=False)
    for number in itertools.count(1):
        file = run / ("run.yaml" if number == 1 else f"run_{number}.yaml")
        if not os.path.lexists(file):
            # Another worker of the same run may be first.
            with contextlib.suppress(InputError), staged_new(file) as draft:
                draft.write_text(text, "utf-8")
        if file.is_file() and file.read_bytes() == text.encode():
            return


def _checked_value(option: Option, text: Any, folder: Path) -> Value:
    """Parse a value as if it followed its flag, but with paths relative to `folder`."""
    words = text if isinstance(text, list) and option.many else [text]
    if not all(isinstance(word, str) and "\0" not in word for word in words):
        raise InputError(f"{option.name} takes {'plain values' if option.many else 'one plain value'}, not {text!r}.")
    option.check(value := option.convert(words[0] if len(words) == 1 else words))
    return option.absolute(value, folder)


def _danger(option: Option, value: Value) -> str | None:
    """Return why this value is unsafe to take from a file, or None if it is safe."""
    if option.danger and value != option.default:
        return option.danger
    words = listed(str(value)) if option.many else {str(value)}
    if option.plugin and any(":" in word and not _is_file(option, word) for word in words):
        return "imports Python code"
    if option.name == "robot" and (files := [word for word in words if ":" in word or _is_file(option, word)]):
        from reenact.robots import runs_xacro

        if any(map(runs_xacro, files)):
            return "leads to a xacro file, which is a program"
    return None


def _is_file(option: Option, word: str) -> bool:
    return bool(option.path and (option.existing_path(word) or word.startswith("asset:")))
