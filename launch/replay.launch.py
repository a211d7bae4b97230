"""Player, retargeter, controller, physics, recorder and renderer. `--show-args` lists the arguments."""

from launch import LaunchDescription

from reenact.ros.graphs import replay_graph


def generate_launch_description() -> LaunchDescription:
    return replay_graph()
