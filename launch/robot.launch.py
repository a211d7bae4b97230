"""A rehearsed episode on a real robot: a dry run unless move:=true. `--show-args` lists the arguments."""

from collections.abc import Iterator

from launch import LaunchDescription
from launch_ros.actions import Node

from reenact.errors import InputError
from reenact.ros.graphs import Graph, launch_description
from reenact.settings.hardware import HardwareSettings


def generate_launch_description() -> LaunchDescription:
    return launch_description(__file__, HardwareSettings, nodes)


def nodes(graph: Graph[HardwareSettings]) -> Iterator[Node]:
    """In the robot's ROS domain, which is the user's; and off loopback only to move."""
    if not graph.settings.trace:
        raise InputError("Name the episode's rehearsal in physics with trace:=FOLDER.")
    yield Node(package="reenact", executable="robot", **graph.options(stop_seconds=10))
