"""The browser viewer, on a running graph or with `cmd_vel`."""

import os

from reenact.progress import say
from reenact.ros.node import Node
from reenact.ros.viewer_transport import ViewerTransport, twists
from reenact.settings import ViewGraphSettings


def serve(node: Node[ViewGraphSettings]) -> None:
    from reenact.viewer.app import serve

    settings = node.settings
    if settings.attaches:
        say(f"Showing the graph in ROS domain {os.environ.get('ROS_DOMAIN_ID', '0')}.")
    serve(settings, ViewerTransport(node) if settings.attaches else None, twists(node) if settings.cmd_vel else None)
