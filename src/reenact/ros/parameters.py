"""The command line that starts a node with its settings as ROS parameters."""

import json

from reenact.settings.graph import GraphSettings


def node_arguments(node: str, settings: GraphSettings) -> list[str]:
    """Arguments for Python. With -P, a file in the working folder cannot stand in for a module."""
    arguments = ["-P", "-m", f"reenact.ros.nodes.{node}", "--ros-args", "--disable-external-lib-logs"]
    arguments += ["-r", f"__ns:=/{settings.namespace.strip('/')}"]
    for name, value in settings.values().items():
        if value not in (None, ""):
            # ROS reads each value as YAML, which takes JSON; so text stays text.
            arguments += ["-p", f"{name}:={json.dumps(value, ensure_ascii=False)}"]
    return arguments
