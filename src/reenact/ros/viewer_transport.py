"""The viewer's transport on ROS: it takes what comes, and no publisher ever waits for it."""

import struct
import threading
from collections.abc import Callable
from typing import Any

from geometry_msgs.msg import Twist
from rclpy.qos import QoSProfile, ReliabilityPolicy
from std_msgs.msg import Float64MultiArray

from reenact.data import Reference
from reenact.ros.bundles import BundleSubscription
from reenact.ros.node import Node, NotForTheExecutor
from reenact.wire import topics
from reenact.wire.cdr import CdrReader


class _BestEffortSubscription:
    """The newest message of a topic, by best effort: it is neither acknowledged nor sent again."""

    def __init__(self, node: Node[Any], kind: Any, name: str) -> None:
        self._kind, qos = kind, QoSProfile(depth=1, reliability=ReliabilityPolicy.BEST_EFFORT)
        self._subscription = node.rclpy.create_subscription(
            kind, name, lambda _: None, qos, callback_group=NotForTheExecutor(), raw=True
        )

    def take(self) -> bytes | None:
        taken = self._subscription.handle.take_message(self._kind, True)
        return None if taken is None else taken[0]


class ViewerTransport:
    def __init__(self, node: Node[Any]) -> None:
        self._scenes, self._results = node.subscription(topics.SCENE), node.subscription(topics.RESULT)
        self._states = _BestEffortSubscription(node, Float64MultiArray, topics.STATE.name)
        self.reference: Reference | None = None
        references = BundleSubscription(node, topics.REFERENCE, Reference)
        threading.Thread(target=self._collect, args=(references,), daemon=True).start()

    def scene(self) -> bytes | None:
        return self._scenes.take()

    def state(self) -> bytes | None:
        return self._states.take()

    def result(self) -> bytes | None:
        return self._results.take()

    def _collect(self, references: BundleSubscription[Reference]) -> None:
        while True:
            self.reference, _ = references.next()


def twists(node: Node[Any]) -> Callable[[], tuple[float, float, float] | None]:
    """Gives the forward, left and yaw velocity of a new message on `cmd_vel`, if there is one."""
    subscription = _BestEffortSubscription(node, Twist, "cmd_vel")

    def take() -> tuple[float, float, float] | None:
        if (message := subscription.take()) is None:
            return None
        forward, left, _, _, _, yaw = struct.unpack_from("<6d", message, CdrReader(message).skip(48, 8))
        return forward, left, yaw

    return take
