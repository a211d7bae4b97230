"""The `ros2` command, with a `launch` verb for a runtime that has none."""

import argparse
import importlib.util
import signal
import sys
from pathlib import Path

from reenact.errors import INTERRUPTED, InputError, UnknownNameError, exit_status_of
from reenact.interrupts import interruptible, take_ctrl_c


def main() -> int:
    take_ctrl_c()
    sys.argv[0] = "ros2"
    if sys.argv[1:2] == ["launch"] and importlib.util.find_spec("ros2launch") is None:
        return exit_status_of(_launch)
    from ros2cli.cli import main as ros2

    try:
        signal.signal(signal.SIGINT, signal.default_int_handler)
        sys.exit(ros2())
    except KeyboardInterrupt:  # ros2 catches it only once its verb runs.
        return INTERRUPTED


@interruptible()
def _launch() -> int:
    from launch import LaunchDescription, LaunchService
    from launch.actions import IncludeLaunchDescription, OpaqueFunction
    from launch.event_handlers import OnShutdown
    from launch.launch_description_sources import (
        AnyLaunchDescriptionSource,
        get_launch_description_from_any_launch_file,
    )

    from reenact.ros.supervisor import exit_statuses

    parser = argparse.ArgumentParser("ros2 launch", description="Run a launch file.")
    parser.add_argument("words", nargs="+", metavar="[PACKAGE] FILE [NAME:=VALUE]")
    parser.add_argument("-s", "--show-args", "--show-arguments", action="store_true", help="list its arguments")
    parser.add_argument("-d", "--debug", action="store_true", help="log the launch system's own work")
    parser.add_argument("-n", "--noninteractive", action="store_true", help="always so here")
    parsed = parser.parse_intermixed_args(sys.argv[2:])
    path, words = _find_launch_file(parsed.words)
    if parsed.show_args:
        for argument in get_launch_description_from_any_launch_file(str(path)).get_launch_arguments():
            default = "".join(getattr(part, "text", "...") for part in argument.default_value or ())
            print(f"{argument.name}:={default}\n    {argument.description}")
        return 0

    if malformed := [word for word in words if ":=" not in word[1:]]:
        raise InputError(f"The launch argument {malformed[0]!r} is not written as name:=value.")
    arguments = [tuple(word.split(":=", 1)) for word in words]
    # Non-interactive, so that a SIGINT sent only to this process is forwarded to the nodes.
    service = LaunchService(argv=words, noninteractive=True, debug=parsed.debug)
    source = AnyLaunchDescriptionSource(str(path))
    first = OpaqueFunction(function=_leave_ctrl_c_to_launch)
    service.include_launch_description(
        LaunchDescription([first, IncludeLaunchDescription(source, launch_arguments=arguments)])
    )
    # A Ctrl-C may come before any job has started, and so before one can report it.
    by_ctrl_c: list[bool] = []
    service.context.register_event_handler(
        OnShutdown(on_shutdown=lambda event, _: by_ctrl_c.append(event.due_to_sigint))
    )
    return int(service.run()) or max(exit_statuses, default=INTERRUPTED if any(by_ctrl_c) else 0)


def _leave_ctrl_c_to_launch(_context: object) -> None:
    """Let launch's loop handle SIGINT. A KeyboardInterrupt during a node's start would leave that node running."""
    signal.signal(signal.SIGINT, lambda *_: None)


def _find_launch_file(words: list[str]) -> tuple[Path, list[str]]:
    from ament_index_python import get_package_share_path, get_packages_with_prefixes

    if Path(words[0]).is_file():
        return Path(words[0]), words[1:]
    if words[0] not in get_packages_with_prefixes():
        raise InputError(f"{words[0]!r} is neither a launch file nor a ROS package. Try: reenact replay.launch.py")
    share = get_package_share_path(words[0])
    files = {path.name: path for path in sorted([*share.glob("*launch.*"), *share.glob("launch/**/*launch.*")])}
    files = {name: path for name, path in files.items() if path.suffix != ".pyc"}
    name = "".join(words[1:2])
    if name not in files:
        raise UnknownNameError("launch file", name, files, where=words[0])
    return files[name], words[2:]


if __name__ == "__main__":
    sys.exit(main())
