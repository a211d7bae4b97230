"""Serves a running graph to Foxglove."""

from reenact.ros.node import Node
from reenact.ros.viewer_transport import ViewerTransport
from reenact.settings import VisualizerSettings


def serve(node: Node[VisualizerSettings]) -> None:
    from reenact.viewer.foxglove import serve

    serve(ViewerTransport(node), node.settings.host, node.settings.foxglove_port)
