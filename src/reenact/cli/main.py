"""The entry points."""

import argparse
import os
import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING, NoReturn

import reenact
from reenact.errors import InputError, exit_status_of
from reenact.interrupts import BLOCK_CTRL_C, interruptible

if TYPE_CHECKING:
    from reenact.cli.verb import Verb

_EXAMPLES = """examples:
  reenact replay sample:dance --duration 20 --render offline
  reenact replay walk.csv --controller kinematic --out runs/walk
  reenact ros2 launch reenact replay.launch.py dataset:=walk.csv rate:=1.0
"""
_COMMANDS_BY_JOB = {
    "make a run": ("replay", "generate", "import"),
    "look at it": ("view", "render", "info", "compare"),
    "check data and policies": ("audit", "evaluate", "verify", "probe"),
    "make training data and policies": ("fit", "export", "train", "baseline", "sonic-batch"),
    "work with ROS and real robots": ("ros2", "play", "serve", "robot"),
    "set up": ("doctor", "assets"),
}
_ROS2 = "run ros2 on loopback: launch, run, topic, ...; or `python FILE` for an rclpy script"


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message}. See `{self.prog} --help`.")


def commands() -> "list[Verb]":
    """Return every command except `ros2`."""
    # Imported here, since `reenact ros2` needs none of them.
    from reenact.cli import assets, controllers, doctor, jobs, learn, robot, view
    from reenact.cli.verb import Verb

    modules = (jobs, view, controllers, learn, robot, assets, doctor)
    return [each for module in modules for each in vars(module).values() if isinstance(each, Verb)]


def build_parser() -> argparse.ArgumentParser:
    declared = commands()
    parser = _Parser(
        prog="reenact",
        usage="%(prog)s COMMAND [options]",
        description=_overview({each.name: each.summary for each in declared} | {"ros2": _ROS2}),
        epilog=_EXAMPLES,
        formatter_class=argparse.RawTextHelpFormatter,
    )
    parser.add_argument("--version", action="version", version=f"reenact {reenact.__version__}")
    verbs = parser.add_subparsers(metavar="COMMAND", required=True, help=argparse.SUPPRESS)
    for command in (each for each in declared if " " not in each.name):
        own = command.add_to(verbs)
        if actions := [each for each in declared if each.name.startswith(f"{command.name} ")]:
            own.usage, below = "%(prog)s ACTION [options]", own.add_subparsers(metavar="ACTION")
            for action in actions:
                action.add_to(below, help=action.summary)
    verbs.add_parser("ros2")  # For the shell's completion. `main` hands its arguments on unparsed.
    return parser


def _overview(summaries: dict[str, str]) -> str:
    lines = [str(reenact.__doc__)]
    for job, names in _COMMANDS_BY_JOB.items():
        lines += ["", f"{job}:", *(f"  {name:13}{summaries[name]}" for name in names)]
    return "\n".join(lines)


def with_default_action(given: list[str]) -> list[str]:
    """`robot DATASET` is short for `robot run DATASET`."""
    from reenact.cli import robot

    if given[:1] == ["robot"] and given[1:] and given[1] not in (*robot.ACTIONS, "-h", "--help", "--help-all"):
        return ["robot", "run", *given[1:]]
    return given


def main(arguments: Sequence[str] | None = None) -> int:
    given = list(sys.argv[1:] if arguments is None else arguments)

    @interruptible()
    def run() -> int | None:
        # reenact does not use MuJoCo's OpenGL module, which takes half of MuJoCo's import time.
        os.environ.setdefault("MUJOCO_GL", "disable")
        if given[:1] == ["ros2"]:
            return _exec_ros2(given[1:])
        parser = build_parser()
        if "_ARGCOMPLETE" in os.environ:
            import argcomplete

            argcomplete.autocomplete(parser)
        parsed = parser.parse_args(with_default_action(given))
        return parsed.run(parsed)

    return exit_status_of(run)


def _exec_ros2(arguments: list[str]) -> NoReturn:
    """Replace this process with `ros2 ARGUMENTS`. The arguments may start with `--network INTERFACE`."""
    from reenact.ros.runtime import exec_in_runtime

    network = None
    if len(arguments) > 1 and arguments[0] == "--network":
        network, arguments = arguments[1], arguments[2:]
    ros2 = [*BLOCK_CTRL_C, sys.executable, "-Pm", "reenact.ros.command", *arguments]
    exec_in_runtime([sys.executable, *arguments[1:]] if arguments[:1] == ["python"] else ros2, network)


def ros2() -> int:
    return main(["ros2", *sys.argv[1:]])
