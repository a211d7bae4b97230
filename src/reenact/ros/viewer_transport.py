"""The viewer's transport on ROS: it takes what comes, and no publisher ever waits for it."""

import threading
from collections import deque
from collections.abc import Callable
from typing import Any

from geometry_msgs.msg import Twist
from rclpy.qos import QoSProfile, ReliabilityPolicy

from reenact.data import Reference
from reenact.ros.bundles import BundleSubscription
from reenact.ros.node import Node, Subscription
from reenact.wire import topics
from reenact.wire.bundle import join_batches


class ViewerTransport:
    def __init__(self, node: Node[Any]) -> None:
        scenes, results = node.subscription(topics.SCENE), node.subscription(topics.RESULT, keep_all=True)
        self.scene, self.has_publisher = scenes.take, scenes.has_publisher
        self.results: list[bytes] = []
        threading.Thread(target=self._collect_results, args=(results,), daemon=True).start()
        self.state = node.polled(topics.STATE, best_effort=True).take
        self.reference: Reference | None = None
        references = BundleSubscription(node, topics.REFERENCE, Reference)
        threading.Thread(target=self._collect, args=(references,), daemon=True).start()
        # A late viewer gets only the last chunks from `ros2 bag play`, but all of the batches.
        batches = node.subscription(topics.REFERENCE_BATCH)
        threading.Thread(target=self._collect_batches, args=(batches,), daemon=True).start()

    def _collect_results(self, results: Subscription) -> None:
        for message in results:
            self.results.append(message)

    def _collect(self, references: BundleSubscription[Reference]) -> None:
        while True:
            self.reference, _ = references.next()

    def _collect_batches(self, batches: Subscription) -> None:
        for reference in join_batches(iter(batches)):
            self.reference = reference


def twists(node: Node[Any]) -> Callable[[], tuple[float, float, float] | None]:
    """Return a function that polls `cmd_vel` for a new forward, left and yaw velocity, or gives None."""
    newest = deque[tuple[float, float, float]](maxlen=1)
    qos = QoSProfile(depth=1, reliability=ReliabilityPolicy.BEST_EFFORT)
    node.rclpy.create_subscription(
        Twist, "cmd_vel", lambda v: newest.append((v.linear.x, v.linear.y, v.angular.z)), qos
    )
    return lambda: newest.popleft() if newest else None
