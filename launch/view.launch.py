"""The browser viewer, Foxglove or RViz, attached to a running graph. `--show-args` lists the arguments."""

from launch import LaunchDescription

from reenact.ros.graphs import view_graph


def generate_launch_description() -> LaunchDescription:
    return view_graph()
