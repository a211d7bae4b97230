"""The nodes that can be started, and their settings as parameters."""

import json

from reenact.settings import GraphSettings, HardwareSettings, SimulatedRobotSettings, ViewGraphSettings
from reenact.settings.graph import PlaySettings, RenderGraphSettings, ReplayGraphSettings, VisualizerSettings

EXECUTABLES: dict[str, type[GraphSettings]] = {
    **dict.fromkeys(("player", "retargeter", "controller", "physics", "recorder", "renderer"), ReplayGraphSettings),
    "trace_renderer": RenderGraphSettings,
    "bag_player": PlaySettings,
    "viewer": ViewGraphSettings,
    "foxglove": VisualizerSettings,
    "robot": HardwareSettings,
}
"""What `ros2 run reenact` starts, and the parameters of each."""
PARAMETERS = EXECUTABLES | {"simulated_robot": SimulatedRobotSettings}
NODE_NAMES = {"trace_renderer": "renderer", "bag_player": "player"}
"""The node names that differ from their module's name."""


def ros_arguments(settings: GraphSettings) -> list[str]:
    """Return the changed settings as ROS parameters. Values are JSON, so that ROS's YAML parser keeps strings."""
    given = [
        f"{each.name}:={json.dumps(settings.values()[each.name], ensure_ascii=False)}" for each in settings.changed()
    ]
    return [word for parameter in given for word in ("-p", parameter)]
