"""Serves a running graph to Foxglove."""

from reenact.ros.node import Node, run_node
from reenact.ros.viewer_transport import ViewerTransport
from reenact.settings.graph import VisualizerSettings


def bridge(node: Node[VisualizerSettings]) -> None:
    from reenact.viewer.foxglove import serve

    serve(ViewerTransport(node), node.settings.host, node.settings.foxglove_port)


if __name__ == "__main__":
    run_node("foxglove", VisualizerSettings, bridge)
