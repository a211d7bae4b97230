"""A user's own launch file: ours, with /joint_states remapped, in their namespace and beside their controller."""

import sys
from pathlib import Path

from ament_index_python import get_package_share_path
from launch import LaunchDescription
from launch.actions import GroupAction, IncludeLaunchDescription
from launch_ros.actions import Node, PushRosNamespace, SetRemap

HOLD_STILL = Path(__file__).parents[3] / "docs/examples/hold_still.py"


def generate_launch_description():
    ours = IncludeLaunchDescription(
        str(get_package_share_path("reenact") / "launch/replay.launch.py"),
        launch_arguments={"controller": "node", "render": "none"}.items(),
    )
    controller = Node(executable=sys.executable, arguments=[str(HOLD_STILL)], exec_name="hold_still")
    remapped = SetRemap("joint_states", "/sim_joint_states")
    return LaunchDescription([GroupAction([PushRosNamespace("lab"), remapped, ours, controller])])
