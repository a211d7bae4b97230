"""The launch descriptions: arguments from the settings model, then nodes under a supervisor."""

import contextlib
import dataclasses
import os
import sys
from collections.abc import Callable, Sequence
from pathlib import Path

from launch import Action, LaunchContext, LaunchDescription
from launch.actions import DeclareLaunchArgument, OpaqueFunction

from reenact.errors import InputError, exit_status_of
from reenact.pipeline.output import output_folder
from reenact.progress import say
from reenact.ros.isolation import attach_hint, claim_domain, claim_namespace, dds_environment
from reenact.ros.supervisor import Supervisor
from reenact.ros.visualizers import visualizer_commands
from reenact.settings import Options
from reenact.settings.graph import RenderGraphSettings, ReplayGraphSettings
from reenact.settings.hardware import HardwareSettings
from reenact.settings.option import Option
from reenact.settings.view import ViewGraphSettings

_DEMO = {"duration": "20", "controller": "tracker"}


def replay_graph() -> LaunchDescription:
    return _describe(ReplayGraphSettings, "replay.launch.py", _start_replay)


def render_graph() -> LaunchDescription:
    return _describe(RenderGraphSettings, "render.launch.py", _start_render)


def robot_graph() -> LaunchDescription:
    return _describe(HardwareSettings, "robot.launch.py", _start_robot)


def view_graph() -> LaunchDescription:
    return _describe(ViewGraphSettings, "view.launch.py", _start_view)


def _start_view(given: dict[str, str]) -> list[Action]:
    """In the domain and namespace of the graph that it looks at, so it claims neither."""
    settings = ViewGraphSettings.of(**given)
    nodes = ["viewer"] * settings.view + ["foxglove"] * settings.foxglove
    if not nodes:
        raise InputError("With view:=false, give foxglove:=true. docs/viewer.md shows how to start RViz alone.")
    environment = dds_environment(os.environ, settings.network)
    if settings.cmd_vel:
        environment["ROS_DOMAIN_ID"] = str(domain := claim_domain())
        say(attach_hint(domain, settings.network))
    rviz = visualizer_commands(dataclasses.replace(settings, view=False, foxglove=False))
    return Supervisor(nodes, lambda _: None).actions(settings, environment, rviz)


def _start_robot(given: dict[str, str]) -> list[Action]:
    """In the robot's ROS domain, which is the user's; and off loopback only to move."""
    settings = HardwareSettings.of(**given)
    if not settings.trace:
        raise InputError("Name the episode's rehearsal in physics with trace:=FOLDER.")
    environment = dds_environment(os.environ, settings.network if settings.move else None)
    return Supervisor(["robot"], lambda _: None, stop_seconds=10).actions(settings, environment)


def _start_replay(given: dict[str, str]) -> list[Action]:
    if not given.get("dataset"):
        given |= {name: value for name, value in _DEMO.items() if not given.get(name)}
        say(f"No dataset given: playing {given['duration']} s of sample:dance under {given['controller']}.")
    if given.get("render") == "live" and not given.get("rate"):
        given["rate"] = "1"
        say("Live rendering: pacing the run to real time. Give rate:= to change that.")
    settings = ReplayGraphSettings.of(**given)
    if (settings.view or settings.rviz or settings.foxglove) and not settings.rate:
        say("The run goes at full speed and waits for no viewer. To watch it, give rate:=1.0.")
    nodes = ["player", "retargeter", "controller", "physics", "recorder"]
    if settings.control.controller == "node":
        nodes.remove("controller")
    return _start(nodes if settings.render == "none" else [*nodes, "renderer"], settings)


def _start_render(given: dict[str, str]) -> list[Action]:
    return _start(["trace_renderer"], RenderGraphSettings.of(**given))


def _start(nodes: Sequence[str], settings: ReplayGraphSettings | RenderGraphSettings) -> list[Action]:
    domain = claim_domain()
    environment = dds_environment(os.environ, settings.network) | {"ROS_DOMAIN_ID": str(domain)}
    namespace = claim_namespace(domain, settings.namespace)
    if namespace != settings.namespace.strip("/"):
        say(f"Another run is using this domain, so this one takes the namespace /{namespace}.")
    say(attach_hint(domain, settings.network))
    run = output_folder(settings.out)

    def tidy(cause: str | None) -> None:
        if cause and run.is_dir():
            from reenact.pipeline.replay.recovery import recover_run

            recover_run(run, cause)
        if not settings.out:
            with contextlib.suppress(OSError):
                run.rmdir()

    settings = dataclasses.replace(settings, out=str(run), namespace=namespace)
    visualizers = visualizer_commands(settings) if isinstance(settings, ReplayGraphSettings) else {}
    return Supervisor(nodes, tidy).actions(settings, environment, visualizers)


def _describe(model: type[Options], file: str, start: Callable[[dict[str, str]], list[Action]]) -> LaunchDescription:
    fields = model.options().values()

    def begin(context: LaunchContext) -> list[Action]:
        names = [field.name for field in fields]
        if any(Path(word).name == file for word in sys.argv):
            # Started by itself, so an argument that it does not know is a slip and not some other file's.
            names += [word.partition(":=")[0] for word in context.argv]
        actions: list[Action] = []
        given = {name: context.launch_configurations.get(name, "") for name in names}
        if status := exit_status_of(lambda: actions.extend(start(given))):
            os._exit(status)
        return actions

    # Every default is empty, so that what the user gave can be told from what they left.
    arguments = [DeclareLaunchArgument(field.name, default_value="", description=_help(field)) for field in fields]
    return LaunchDescription([*arguments, OpaqueFunction(function=begin)])


def _help(field: Option) -> str:
    choices = f": {', '.join(field.choices)}" if field.choices else ""
    return field.help + choices + ("" if field.default in (None, "") else f" (default: {field.default})")
