"""Flags from the settings model."""

import argparse
from collections.abc import Callable, Collection
from typing import Any

from reenact.settings.option import Option, Options
from reenact.settings.scope import Scope

type Verbs = argparse._SubParsersAction[Any]
type Run = Callable[[argparse.Namespace], int | None]

_OWN_SECTION = (Scope.TOOL_PATHS, Scope.HAND_CLIPS, Scope.IK, Scope.DRIVING)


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
    parser: argparse._ActionsContainer,
    model: type[Options],
    positional: Collection[str] = (),
    leave_out: Collection[str] = (),
) -> None:
    """`--help` lists the common flags first, and then the others by their job."""
    sections: dict[str, list[Option]] = {"": []}
    for option in (option for option in model.options().values() if option.name not in leave_out):
        title = option.section or "more options"
        if option.scopes and option.scopes[-1] in _OWN_SECTION:
            title = f"for {option.scopes[-1]}"
        sections.setdefault("" if option.common or option.name in positional else title, []).append(option)
    for title, options in sections.items():
        listing = parser.add_argument_group(title) if title and len(sections) > 2 else parser
        for option in options:
            text = option.help.replace("%", "%%")
            if option.name in positional:
                listing.add_argument(option.name, metavar=option.name.upper(), help=text)
            elif option.kind is bool:
                listing.add_argument(option.flag, action="store_true", default=None, help=text)
            else:
                text += "" if option.default in (None, "") else f" (default: {option.default})"
                listing.add_argument(option.flag, metavar="|".join(option.choices) or None, help=text)


def settings_from[T: Options](parsed: argparse.Namespace, model: type[T]) -> T:
    settings = model.picked_from(vars(parsed))
    settings.check_paths()
    return settings
