"""Write the manual's references of the commands and of the Python API from the code. `make docs` runs it."""

import argparse
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

import griffe

from reenact.cli.main import commands
from reenact.cli.verb import Verb, section_of
from reenact.settings import HardwareSettings, Option, Options
from reenact.settings.graph import RenderGraphSettings, ReplayGraphSettings
from reenact.settings.view import ViewGraphSettings

ROOT = Path(__file__).parents[1]
GENERATED = "<!-- Written by scripts/write_reference.py. Edit the code, and run `make docs`. -->"
LAUNCH_FILES: dict[str, tuple[type[Options], str]] = {
    "replay.launch.py": (ReplayGraphSettings, "Replay a dataset with one ROS 2 node for each stage."),
    "render.launch.py": (RenderGraphSettings, "Render a trace, or a bag that is being played."),
    "view.launch.py": (ViewGraphSettings, "Attach the browser viewer, Foxglove or RViz to a running graph."),
    "robot.launch.py": (HardwareSettings, "Check a rehearsed episode, and run it on a real robot."),
}
COMMANDS_INTRO = """\
This page lists every command, launch file and flag. `reenact COMMAND --help` prints a command's common flags, and
`--help-all` prints all of them.

Each flag has three other spellings. `--source-fps 60` is the launch argument `source_fps:=60`, the Python keyword
`source_fps=60`, and the line `source_fps: 60` in [a settings file](../guides/config.md). Every command takes that file
as `--config FILE`. `reenact ros2 ARGUMENTS` runs [`ros2` on loopback](../guides/graph.md#inspect-a-running-graph).

| exit status | meaning |
| --- | --- |
| 0 | The command finished. A failed task is a result, so it also gives 0. |
| 1 | A check that you asked for failed, or the run broke. |
| 2 | The input or the usage is wrong. The message gives the cause and the remedy. |
| 130 | The command was interrupted by Ctrl-C. |
"""
PYTHON_INTRO = """\
These are the public names of `import reenact`. [The Python guide](../guides/python.md) has examples.

Units are metres, radians and seconds, and Z is up. A pose is (x, y, z, qw, qx, qy, qz). `**settings` are the
[flags](commands.md#flags) of the matching command, with `_` for `-`.
"""


def commands_page() -> Iterator[str]:
    yield from ("# Commands and flags", "", GENERATED, "", COMMANDS_INTRO, "## Commands", "")
    users: dict[tuple[str, str, str], list[str]] = defaultdict(list)
    for verb in commands():
        flags = [option for option in verb.options.values() if option.name != verb.positional]
        yield from _command(verb)
        yield from _flag_lists(flags)
        for option in flags:
            users[_flag_row(option)].append(verb.name)
    yield from ("## Launch files", "")
    for file, (settings, summary) in LAUNCH_FILES.items():
        yield from (f"### {file}", "", summary, "")
        yield from _flag_lists(settings.options().values(), as_arguments=True)
        for option in settings.options().values():
            users[_flag_row(option)].append(file)
    yield from ("## Flags", "", "A flag whose meaning depends on the command has a row for each meaning.", "")
    rows = [(*row, ", ".join(names)) for row, names in sorted(users.items(), key=lambda item: item[0][0])]
    yield from _table(("flag", "meaning", "default", "used by"), rows)


def _command(verb: Verb) -> Iterator[str]:
    yield from (f"### reenact {verb.name}", "", f"{verb.summary[0].upper()}{verb.summary[1:]}.", "")
    yield from ("```sh", *(f"reenact {example}" for example in verb.examples), "```", "")
    if verb.positional:
        yield from (f"`{verb.positional.upper()}`: {verb.options[verb.positional].help}.", "")


def _flag_lists(options: Iterable[Option], *, as_arguments: bool = False) -> Iterator[str]:
    sections = defaultdict(list)
    for option in options:
        title = section_of(option).replace("more options", "general")
        sections[title].append(f"`{option.name if as_arguments else option.flag}`")
    yield from (f"- {title[0].upper()}{title[1:]}: {', '.join(names)}" for title, names in sections.items())
    yield from [""] * bool(sections)


def _flag_row(option: Option) -> tuple[str, str, str]:
    meaning = option.help + (f". One of {', '.join(f'`{each}`' for each in option.choices)}" if option.choices else "")
    has_default = option.kind is not bool and option.default not in (None, "")
    return f"`{option.flag}`", meaning, f"`{option.default}`" if has_default else ""


def python_page() -> Iterator[str]:
    yield from ("# Python API", "", GENERATED, "", PYTHON_INTRO)
    api = griffe.load("reenact", search_paths=[ROOT / "src"])["api"]
    public = _public_members()
    for title, is_function in (("Functions", True), ("Classes", False)):
        yield from (f"## {title}", "")
        for name in (name for name in sorted(public) if api[name].is_function == is_function):
            yield from (f"### {name}", "")
            if is_function:
                yield from ("```py", str(api[name].signature()), "```", "")
            yield from (_docstring(api[name]), "")
            members = api[name].final_target.all_members if public[name] else {}
            rows = [_member_row(member) for key, member in members.items() if key in public[name]]
            yield from _table(("member", "meaning"), rows)


def _public_members() -> Mapping[str, list[str]]:
    """Return the members of each public name, as tests/product/surface.txt pins them."""
    public = defaultdict(list)
    pinned = (ROOT / "tests/product/surface.txt").read_text()
    for name, member in re.findall(r"^python (\w+)\.?(\w*)", pinned, re.MULTILINE):
        public[name] += filter(None, [member])
    return public


def _member_row(member: griffe.Object | griffe.Alias) -> tuple[str, str]:
    call = f"({', '.join(each.name for each in list(member.parameters)[1:])})" if member.is_function else ""
    return f"`{member.name}{call}`", " ".join(_docstring(member).split())


def _docstring(member: griffe.Object | griffe.Alias) -> str:
    if not member.docstring:
        raise SystemExit(f"{member.path} is public, but has no docstring.")
    return member.docstring.value


def _table(header: tuple[str, ...], rows: list[tuple[str, ...]]) -> Iterator[str]:
    if rows:
        yield from (f"| {' | '.join(row)} |" for row in (header, ("---",) * len(header), *rows))
        yield ""


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, nargs="?", default=ROOT / "docs/reference")
    folder = parser.parse_args().folder
    for name, page in (("commands.md", commands_page), ("python.md", python_page)):
        (folder / name).write_text("\n".join(page()))
