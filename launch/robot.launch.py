"""A rehearsed episode on a real robot: a dry run unless move:=true. `--show-args` lists the arguments."""

from launch import LaunchDescription

from reenact.ros.graphs import robot_graph


def generate_launch_description() -> LaunchDescription:
    return robot_graph()
