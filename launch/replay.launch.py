"""Player, retargeter, controller, physics, recorder and renderer. `--show-args` lists the arguments."""

from collections.abc import Iterator

from launch import LaunchDescription
from launch_ros.actions import Node

from reenact.progress import say
from reenact.ros.graphs import Graph, launch_description
from reenact.settings.graph import ReplayGraphSettings


def generate_launch_description() -> LaunchDescription:
    return launch_description(__file__, ReplayGraphSettings, nodes, defaults)


def nodes(graph: Graph[ReplayGraphSettings]) -> Iterator[Node]:
    settings = graph.settings
    if (settings.view or settings.rviz or settings.foxglove) and not settings.rate:
        say("The run goes at full speed and waits for no viewer. To watch it, give rate:=1.0.")
    graph.claim_run(settings.out)
    options = graph.options()
    yield Node(package="reenact", executable="player", **options)
    yield Node(package="reenact", executable="retargeter", **options)
    if settings.control.controller != "node":
        yield Node(package="reenact", executable="controller", **options)
    yield Node(package="reenact", executable="physics", **options)
    yield Node(package="reenact", executable="recorder", **options)
    if settings.render != "none":
        # Drawing gets the processor time that the run leaves over.
        yield Node(package="reenact", executable="renderer", exec_name="renderer", prefix="nice", **options)
    yield from graph.visualizers()


def defaults(given: dict[str, str]) -> dict[str, str]:
    chosen = {}
    if not given["dataset"]:
        chosen = {"duration": given["duration"] or "20", "controller": given["controller"] or "tracker"}
        say(f"No dataset given: playing {chosen['duration']} s of sample:dance under {chosen['controller']}.")
    if given["render"] == "live" and given["rate"] == "":
        chosen["rate"] = "1"
        say("Live rendering: pacing the run to real time. Give rate:= to change that.")
    return chosen
