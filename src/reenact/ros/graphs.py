"""What the launch files share: their arguments, and the options of the nodes that they list."""

import contextlib
import difflib
import itertools
import os
import shutil
import sys
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from launch import Action, LaunchContext, LaunchDescription
from launch.actions import DeclareLaunchArgument, OpaqueFunction
from launch_ros.actions import Node

from reenact.errors import exit_status_of
from reenact.pipeline.output import output_folder
from reenact.pipeline.run_file import with_run_file
from reenact.progress import Notes, say
from reenact.ros.executables import ros_arguments
from reenact.ros.isolation import announce_domain, claim_namespace, dds_environment
from reenact.ros.rviz import rviz_config
from reenact.ros.supervisor import Supervisor
from reenact.settings import GraphSettings, Option, Scope, VisualizerSettings, absent_scopes

VIEWER_STOP_SECONDS = 6
"""The viewer's time to stop: it first waits for the last result, and for its pages to show it."""
_SHUTDOWN = "shutdown_when_done"


class Graph[T: GraphSettings]:
    """One launch of a reenact launch file. When included in a user's file, it uses that domain and namespace."""

    def __init__(self, settings: T, supervisor: Supervisor, pushed_namespace: str) -> None:
        namespace = f"{pushed_namespace}/{settings.namespace.strip('/')}".strip("/")
        self.settings = settings.with_checked_paths().updated(namespace=namespace)
        self._supervisor = supervisor
        self._environment = dds_environment(os.environ, settings.dds_network) | {"PYTHONUNBUFFERED": "1"}

    def options(self, settings: GraphSettings | None = None, stop_seconds: float = 2) -> dict[str, Any]:
        """Return keywords for `Node`. SIGTERM comes after `stop_seconds`, and SIGKILL after half as long again."""
        return {
            "namespace": f"/{self.settings.namespace}",
            "ros_arguments": ros_arguments(settings or self.settings),
            "additional_env": self._environment,
            "output": "screen",
            "sigterm_timeout": str(stop_seconds),
            "sigkill_timeout": str(stop_seconds / 2),
        }

    def claim_domain(self) -> int:
        domain = announce_domain(self.settings.network, 0 if self._supervisor.is_included else None)
        self._environment["ROS_DOMAIN_ID"] = str(domain)
        return domain

    def claim_run(self, out: str | None) -> None:
        """Take a domain, a namespace and an output folder that no other run has."""
        namespace, run = claim_namespace(self.claim_domain(), self.settings.namespace), output_folder(out)
        if namespace != self.settings.namespace:
            say(f"Another run is using this domain, so this one takes the namespace /{namespace}.")

        def tidy(cause: str | None) -> None:
            if cause and run.is_dir():
                from reenact.pipeline.replay.resume import recover_run

                recover_run(run, cause)
            if not out:
                with contextlib.suppress(OSError):
                    run.rmdir()

        self.settings, self._supervisor.tidy = self.settings.updated(out=str(run), namespace=namespace), tidy

    def visualizers(self, *, servers: bool = True) -> list[Node]:
        """Return the RViz, viewer and Foxglove nodes that the settings ask for. The run continues if one exits."""
        wanted = VisualizerSettings.picked_from(self.settings.values())
        Notes().say(wanted.unused_notes(absent_scopes({Scope.VIEWER: wanted.view, Scope.FOXGLOVE: wanted.foxglove})))
        options, nodes = self.options(wanted, VIEWER_STOP_SECONDS) | {"prefix": "nice"}, self._supervisor.optional
        for name in ["viewer"] * wanted.view + ["foxglove"] * wanted.foxglove if servers else ():
            nodes.append(Node(package="reenact", executable=name, exec_name=name, **options))
        if wanted.rviz and (program := shutil.which("rviz2")):
            options["arguments"] = ["-d", str(rviz_config(wanted.frame_prefix))]
            options["ros_arguments"] = ["-r", "/tf:=tf", "-r", "/clock:=clock", "-p", "use_sim_time:=true"]
            nodes.append(Node(executable=program, exec_name="rviz", **options))
        elif wanted.rviz:
            say("rviz2 is not on PATH, so RViz is left out. Source a ROS 2 that has it, or give view:=true.")
        return nodes


def launch_description[T: GraphSettings](
    file: str,
    model: type[T],
    nodes: Callable[[Graph[T]], Iterable[Node]],
    defaults: Callable[[dict[str, Any]], dict[str, str]] = lambda _: {},
) -> LaunchDescription:
    """Return the description of `file`, with an argument for each setting. `defaults` adds to the given ones."""

    def begin(context: LaunchContext) -> list[Action]:
        is_included, values, actions = not _is_launched(Path(file)), context.launch_configurations, []
        supervisor = Supervisor(is_included=is_included, ends_launch=values[_SHUTDOWN].lower() == "true")
        # An unknown argument is refused as misspelt, unless we are included and it may belong to another file.
        names = {*about, *(word.partition(":=")[0] for word in context.argv if not is_included)} - {_SHUTDOWN}
        given = {name: values.get(name, "") for name in names}
        for name in values.keys() - names:
            for near in difflib.get_close_matches(name, names, 1, 0.8):
                say(f"reenact has no launch argument {name!r}. If it is meant for reenact, write {near!r}.")
        for name in (name for name in about if not values[name]):
            del values[name]  # Otherwise it would override the default of a user's later argument of that name.

        def start() -> None:
            merged = with_run_file(given, model.options())
            graph = Graph(model.of(**merged | defaults(merged)), supervisor, values.get("ros_namespace", ""))
            actions.extend(supervisor.watch(list(nodes(graph))))

        return supervisor.finish(status) if (status := exit_status_of(start)) else actions

    # Every default is empty, so that arguments that the user gave can be told from omitted ones.
    about = {option.name: _help(option) for option in model.options().values()}
    about["config"] = "a YAML file of these arguments, such as a run.yaml; those that are given here win"
    about[_SHUTDOWN] = "true: end the launch file that includes this one, once the job has ended"
    arguments = [DeclareLaunchArgument(name, default_value="", description=text) for name, text in about.items()]
    return LaunchDescription([*arguments, OpaqueFunction(function=begin)])


def _is_launched(file: Path) -> bool:
    """Return whether the command line names this file, and not a user's file of the same name."""
    named = (Path(word) for word in sys.argv if word.endswith(file.name))
    return ("reenact", file.name) in itertools.pairwise(sys.argv) or any(
        each.resolve() == file.resolve() for each in named
    )


def _help(option: Option) -> str:
    choices = f": {', '.join(option.choices)}" if option.choices else ""
    return option.help + choices + ("" if option.default in (None, "") else f" (default: {option.default})")
