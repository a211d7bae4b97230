"""Declaring a command. Each parameter of its function is a group of settings, or one of its own arguments."""

import argparse
from collections.abc import Callable, Collection
from dataclasses import dataclass, field, replace
from typing import Any

from reenact.settings import Option, Options, Scope

_OWN_SECTION = (Scope.TOOL_PATHS, Scope.HAND_CLIPS, Scope.IK, Scope.DRIVING)


@dataclass
class Verb:
    name: str
    """Two words for an action of another command, such as `assets list`."""
    summary: str
    examples: tuple[str, ...]
    run: Callable[..., int | None]
    positional: str | None = None
    leave_out: Collection[str] = ()
    arguments: list[tuple[str, dict[str, Any]]] = field(default_factory=list)

    def add_to(self, verbs: Any) -> argparse.ArgumentParser:
        parser: argparse.ArgumentParser = verbs.add_parser(
            self.name.split()[-1],
            help=self.summary,
            description=self.summary[0].upper() + self.summary[1:] + ".",
            epilog="examples:\n" + "\n".join(f"  reenact {example}" for example in self.examples),
            formatter_class=argparse.RawDescriptionHelpFormatter,
            allow_abbrev=False,
        )
        parser.set_defaults(run=self)
        for name, keywords in reversed(self.arguments):
            parser.add_argument(name, **keywords)
        for name, model in self._models.items():
            self._add_settings(parser if name == "settings" else parser.add_argument_group(f"for {name}"), model)
        return parser

    def __call__(self, parsed: argparse.Namespace) -> int | None:
        groups = {name: model.picked_from(vars(parsed)).with_checked_paths() for name, model in self._models.items()}
        given = vars(parsed) | groups
        return self.run(**{name: given[name] for name in self.run.__annotations__.keys() - {"return"}})

    @property
    def _models(self) -> dict[str, type[Options]]:
        hints = self.run.__annotations__.items()
        return {name: hint for name, hint in hints if isinstance(hint, type) and issubclass(hint, Options)}

    def _add_settings(self, parser: argparse._ActionsContainer, model: type[Options]) -> None:
        """`--help` lists the common flags first, and then the others by their job."""
        sections: dict[str, list[Option]] = {"": []}
        for option in (option for option in model.options().values() if option.name not in self.leave_out):
            title = option.section or "more options"
            if option.scopes and option.scopes[-1] in _OWN_SECTION:
                title = f"for {option.scopes[-1]}"
            sections.setdefault("" if option.common or option.name == self.positional else title, []).append(option)
        for title, options in sections.items():
            listing = parser.add_argument_group(title) if title and len(sections) > 2 else parser
            for option in options:
                text = option.help.replace("%", "%%")
                if option.name == self.positional:
                    listing.add_argument(option.name, metavar=option.name.upper(), help=text)
                elif option.kind is bool:
                    listing.add_argument(option.flag, action="store_true", default=None, help=text)
                else:
                    text += "" if option.default in (None, "") else f" (default: {option.default})"
                    listing.add_argument(option.flag, metavar="|".join(option.choices) or None, help=text)


def verb(name: str, summary: str, *examples: str, **options: Any) -> Callable[[Callable[..., int | None]], Verb]:
    return lambda run: Verb(name, summary, examples, run, **options)


def argument(name: str, help: str, **keywords: Any) -> Callable[[Verb], Verb]:
    """An argument that is no setting, as `argparse` takes it."""
    return lambda to: replace(to, arguments=[*to.arguments, (name, {"help": help, **keywords})])
