"""The renderer alone, on a trace or on a bag that is being played. `--show-args` lists the arguments."""

from launch import LaunchDescription

from reenact.ros.graphs import render_graph


def generate_launch_description() -> LaunchDescription:
    return render_graph()
