"""Public names, one to a line. Run this file to print the flags, topics and launch arguments."""

import argparse
import inspect

import reenact
from reenact.cli.main import build_parser
from reenact.paths import share_dir
from reenact.wire import topics


def _flags(parser, command):
    yield command
    for action in parser._actions:
        if isinstance(action, argparse._SubParsersAction):
            for verb, below in action.choices.items():
                yield from _flags(below, f"{command} {verb}")
        elif action.dest not in ("help", "help_all"):
            yield from (f"{command} {name}" for name in action.option_strings or [action.dest.upper()])


def _topics():
    for value in vars(topics).values():
        for topic in (value.header, value.chunk) if hasattr(value, "chunk") else (value,):
            if isinstance(topic, topics.Topic):
                yield f"topic {topic.name} {topic.type}"
    for topic in (topics.image_topic("NAME"), topics.camera_info_topic("NAME")):
        yield f"topic {topic.name} {topic.type}"


def python_names():
    for name in reenact.__all__:
        value = getattr(reenact, name)
        yield f"python {name}"
        if inspect.isfunction(value):
            yield from (f"python {name}({parameter})" for parameter in inspect.signature(value).parameters)
            continue
        members = {name for kind in value.__mro__ for name in inspect.get_annotations(kind)}
        yield from (f"python {name}.{each}" for each in sorted(members | set(vars(value))) if not each.startswith("_"))


def plain_names():
    return [*_flags(build_parser(), "reenact"), *_topics()]


def launch_names():
    from support.commands import succeed

    for file in sorted(path.name for path in (share_dir() / "launch").glob("*.launch.py")):
        lines = succeed("ros2", "launch", "reenact", file, "--show-args").stdout.splitlines()
        yield from (f"launch {file} {line.partition(':=')[0]}" for line in lines if ":=" in line and line[0] != " ")


if __name__ == "__main__":
    print("\n".join([*plain_names(), *launch_names()]))
