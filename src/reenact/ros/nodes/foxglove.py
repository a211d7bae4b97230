"""Serves a running graph to Foxglove."""

from reenact.ros.listener import Listener
from reenact.ros.node import Node, run_node
from reenact.settings.jobs import OnlookerSettings


def bridge(node: Node[OnlookerSettings]) -> None:
    from reenact.viewer.foxglove import serve

    serve(Listener(node), node.settings.host, node.settings.foxglove_port)


if __name__ == "__main__":
    run_node("foxglove", OnlookerSettings, bridge)
