"""The browser viewer, Foxglove or RViz, attached to a running graph. `--show-args` lists the arguments."""

from collections.abc import Iterator

from launch import LaunchDescription
from launch_ros.actions import Node

from reenact.errors import InputError
from reenact.ros.graphs import VIEWER_STOP_SECONDS, Graph, launch_description
from reenact.settings.graph import VisualizerSettings
from reenact.settings.view import ViewGraphSettings

_SAVING_SECONDS = 300
"""A viewer that drives writes its unsaved drives before it ends."""


def generate_launch_description() -> LaunchDescription:
    return launch_description(__file__, ViewGraphSettings, nodes)


def nodes(graph: Graph[ViewGraphSettings]) -> Iterator[Node]:
    """In the domain and namespace of the graph that it looks at, so it claims neither, unless it drives."""
    settings = graph.settings
    if not (settings.view or settings.foxglove):
        raise InputError("With view:=false, give foxglove:=true. docs/guides/viewer.md shows how to start RViz alone.")
    if settings.cmd_vel:
        graph.claim_domain()
    if settings.view:
        stop_seconds = VIEWER_STOP_SECONDS if settings.attaches else _SAVING_SECONDS
        yield Node(package="reenact", executable="viewer", **graph.options(stop_seconds=stop_seconds))
    if settings.foxglove:
        own = VisualizerSettings.picked_from(settings.values())
        yield Node(package="reenact", executable="foxglove", **graph.options(own))
    yield from graph.visualizers(servers=False)
