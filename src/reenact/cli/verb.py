"""Declare a command. Each parameter of its function is a group of settings or a single argument."""

import argparse
from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from reenact.errors import InputError
from reenact.settings import Option, Options, Scope
from reenact.settings.option import is_given

_OWN_SECTION = (Scope.TOOL_PATHS, Scope.HAND_CLIPS, Scope.IK, Scope.DRIVING)


@dataclass
class Verb:
    name: str
    """Two words for an action of another command, such as `assets list`."""
    summary: str
    examples: tuple[str, ...]
    run: Callable[..., int | None]
    positional: str | None = None
    needs_positional: bool = True
    required: Collection[str] = ()
    """The flags that the command line or its `--config` must give."""
    common: str = ""
    """The settings that `--help` lists, separated by spaces; empty to list all."""
    leave_out: Collection[str] = ()
    arguments: tuple[Option, ...] = ()

    def add_to(self, verbs: Any, **keywords: Any) -> argparse.ArgumentParser:
        parser: argparse.ArgumentParser = verbs.add_parser(
            self.name.split()[-1],
            prog=f"reenact {self.name}",
            usage=" ".join(filter(None, ["%(prog)s", (self.positional or "").upper(), "[options]"])),
            description=self.summary[0].upper() + self.summary[1:] + ".",
            epilog="examples:\n" + "\n".join(f"  reenact {example}" for example in self.examples),
            formatter_class=argparse.RawDescriptionHelpFormatter,
            allow_abbrev=False,
            add_help=False,
            **keywords,
        )
        parser.set_defaults(run=self)
        sections, hidden = dict[str, argparse._ArgumentGroup](), []
        for option in self.options.values():
            if not self.common or option.name in (self.positional, *self.common.split()):
                self._add_option(parser, option)
            else:
                title = section_of(option)
                sections[title] = sections.get(title) or parser.add_argument_group(title)
                hidden.append(self._add_option(sections[title], option))
        parser.add_argument("--config", metavar="FILE", help="a YAML file of settings, such as a run.yaml")
        parser.add_argument("-h", "--help", action=_ShortHelp, nargs=0, const=hidden, help="show this help")
        more = f"show {len(hidden)} more flags too" if hidden else argparse.SUPPRESS
        parser.add_argument("--help-all", action="help", help=more)
        return parser

    def __call__(self, parsed: argparse.Namespace) -> int | None:
        given = {name: vars(parsed)[name] for name in self.options}
        if parsed.config:
            from reenact.pipeline.run_file import with_run_file

            given = with_run_file(given | {"config": parsed.config}, self.options)
        required = [self.positional, *self.required] if self.positional and self.needs_positional else self.required
        for name in (name for name in required if not is_given(given[name])):
            missing = name.upper() if name == self.positional else self.options[name].flag
            raise InputError(f"{missing} is required. See `reenact {self.name} --help`.")
        hints = self.run.__annotations__.items()
        return self.run(**{name: _parameter(name, hint, given) for name, hint in hints if name != "return"})

    @property
    def options(self) -> dict[str, Option]:
        options = {option.name: option for option in self.arguments}
        for model in filter(_is_model, self.run.__annotations__.values()):
            options |= model.options()
        return {name: option for name, option in options.items() if name not in self.leave_out}

    def _add_option(self, listing: argparse._ActionsContainer, option: Option) -> argparse.Action:
        text = option.help.replace("%", "%%")
        if option.name == self.positional:
            nargs = "*" if option.many else "?"
            return listing.add_argument(option.name, metavar=option.name.upper(), nargs=nargs, help=text)
        if option.kind is bool:
            return listing.add_argument(option.flag, action="store_true", default=None, help=text)
        text += "" if option.default in (None, "") else f" (default: {option.default})"
        action = "append" if option.many else "store"
        return listing.add_argument(option.flag, action=action, metavar="|".join(option.choices) or None, help=text)


class _ShortHelp(argparse.Action):
    """Print help without the flags in `const`. They are hidden only now, as the shell completes no hidden flag."""

    def __call__(self, parser: argparse.ArgumentParser, *_: Any, **__: Any) -> None:
        for action in self.const:
            action.help = argparse.SUPPRESS
        parser.print_help()
        parser.exit()


def section_of(option: Option) -> str:
    if option.scopes and option.scopes[-1] in _OWN_SECTION:
        return f"for {option.scopes[-1]}"
    return option.section or "more options"


def _is_model(hint: object) -> bool:
    return isinstance(hint, type) and issubclass(hint, Options)


def _parameter(name: str, hint: Any, given: dict[str, Any]) -> Any:
    if _is_model(hint):
        return hint.picked_from(given).with_checked_paths()
    value = given[name]
    if hint == list[str] and isinstance(value, str):  # A file's list has commas.
        return value.split(",")
    return Path(value) if value and hint in (Path, Path | None) else value


def verb(name: str, summary: str, *examples: str, **options: Any) -> Callable[[Callable[..., int | None]], Verb]:
    return lambda run: Verb(name, summary, examples, run, **options)


def argument(name: str, help: str, *, action: str = "store", **rules: Any) -> Callable[[Verb], Verb]:
    """Declare a flag or a positional argument that belongs to no settings group. `rules` are fields of `Option`."""
    option = Option(None, help, name=name.removeprefix("--"), kind=bool if action == "store_true" else str, **rules)
    positional = None if name.startswith("--") else name
    return lambda to: replace(to, arguments=(option, *to.arguments), positional=positional or to.positional)
