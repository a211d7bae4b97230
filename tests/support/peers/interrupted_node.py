"""A node that is told to stop while rclpy has half entered its first `publishers` or `subscriptions`."""

import signal
import sys

from rclpy.node import Node

from reenact.ros.nodes.__main__ import main

kind, add_waitable = sys.argv.pop(1), Node.add_waitable


def stop_first(node, waitable):
    if node.executor and any(waitable in each.event_handlers for each in getattr(node, kind)):
        signal.raise_signal(signal.SIGTERM)
    add_waitable(node, waitable)


Node.add_waitable = stop_first
main()
