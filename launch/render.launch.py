"""The renderer alone, on a trace or on a bag that is being played. `--show-args` lists the arguments."""

from collections.abc import Iterator

from launch import LaunchDescription
from launch_ros.actions import Node

from reenact.ros.graphs import Graph, launch_description
from reenact.settings.graph import RenderGraphSettings


def generate_launch_description() -> LaunchDescription:
    return launch_description(__file__, RenderGraphSettings, nodes)


def nodes(graph: Graph[RenderGraphSettings]) -> Iterator[Node]:
    graph.claim_run(graph.settings.out)
    yield Node(package="reenact", executable="trace_renderer", **graph.options())
