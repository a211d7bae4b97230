"""Flags from the settings model."""

import argparse
import dataclasses
from collections.abc import Callable, Collection
from typing import Any

from reenact.settings.option import Options, kind_of

type Verbs = argparse._SubParsersAction[Any]
type Run = Callable[[argparse.Namespace], int | None]


def add_verb(verbs: Verbs, name: str, run: Run, summary: str, *examples: str) -> argparse.ArgumentParser:
    parser: argparse.ArgumentParser = verbs.add_parser(
        name,
        help=summary,
        description=summary[0].upper() + summary[1:] + ".",
        epilog="examples:\n" + "\n".join(f"  reenact {example}" for example in examples),
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    parser.set_defaults(run=run)
    return parser


def add_settings(
    parser: argparse.ArgumentParser,
    model: type[Options],
    positional: Collection[str] = (),
    leave_out: Collection[str] = (),
) -> None:
    for field in (field for field in dataclasses.fields(model) if field.name not in leave_out):
        text = field.metadata["help"].replace("%", "%%")
        if field.name in positional:
            parser.add_argument(field.name, metavar=field.name.upper(), help=text)
            continue
        flag = "--" + field.name.replace("_", "-")
        if kind_of(field) is bool:
            parser.add_argument(flag, action="store_true", default=None, help=text)
        else:
            text += "" if field.default in (None, "") else f" (default: {field.default})"
            parser.add_argument(flag, metavar="|".join(field.metadata["choices"]) or None, help=text)


def settings_from[T: Options](parsed: argparse.Namespace, model: type[T]) -> T:
    return model.parse({field.name: getattr(parsed, field.name, None) for field in dataclasses.fields(model)})
