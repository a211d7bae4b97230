"""A node that sends and takes serialised messages, in straight-line code.

rclpy's executor runs in a second thread. It answers services and parameter requests, and queues infrequent messages.
"""

import dataclasses
import importlib
import signal
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterator
from typing import Any, NoReturn

import rclpy
from rcl_interfaces.msg import ParameterDescriptor
from rclpy.duration import Duration
from rclpy.executors import SingleThreadedExecutor
from rclpy.qos import DurabilityPolicy, HistoryPolicy, QoSProfile, ReliabilityPolicy
from rclpy.signals import SignalHandlerOptions

from reenact.background import LockFreeThread
from reenact.errors import InputError
from reenact.progress import say
from reenact.ros.polling import PolledSubscription
from reenact.settings import Options
from reenact.wire.topics import Topic

_ALL = 0


class Publisher:
    def __init__(self, node: Any, topic: Topic) -> None:
        self._node = node
        self._publisher = node.create_publisher(_message_class(topic), topic.name, _qos(topic))
        self.send: Callable[[bytes], None] = self._publisher.publish

    @property
    def has_subscribers(self) -> bool:
        return bool(self._publisher.get_subscription_count())

    def wait_until_received(self) -> None:
        self._publisher.wait_for_all_acked(Duration(seconds=2))

    def close(self) -> None:
        self._node.destroy_publisher(self._publisher)


class Subscription:
    """A queue of a topic's messages. `arrival` is shared by all the subscriptions of a node."""

    def __init__(self, node: Any, topic: Topic, arrival: threading.Condition) -> None:
        self._queue, self._arrival = deque[bytes](maxlen=topic.depth or None), arrival
        self._handle = node.create_subscription(
            _message_class(topic), topic.name, self._on_message, _qos(topic), raw=True
        )

    def has_publisher(self) -> bool:
        return bool(self._handle.get_publisher_count())

    def take(self) -> bytes | None:
        return self._queue.popleft() if self._queue else None

    def next(self) -> bytes:
        while not self._queue:
            self.wait()
        return self._queue.popleft()

    def __iter__(self) -> Iterator[bytes]:
        return iter(self.next, None)

    def wait(self, *others: "Subscription") -> None:
        """Block until this subscription or one of `others` has a message, for at most 0.1 s."""
        with self._arrival:
            self._arrival.wait_for(lambda: any(each._queue for each in (self, *others)), 0.1)

    def _on_message(self, message: bytes) -> None:
        with self._arrival:
            self._queue.append(message)
            self._arrival.notify_all()


class Node[T: Options]:
    """A ROS node with a read-only parameter for each setting of `model`."""

    def __init__(self, name: str, model: type[T]) -> None:
        arguments = [*sys.argv, "--ros-args", "--disable-external-lib-logs"]
        try:
            rclpy.init(args=arguments, signal_handler_options=SignalHandlerOptions.NO)
        except RuntimeError as error:
            raise InputError(f"ROS refuses the node's arguments: {error}") from error
        self.rclpy = rclpy.create_node(name, enable_rosout=False, automatically_declare_parameters_from_overrides=True)
        given = {key: each.value for key, each in self.rclpy.get_parameters_by_prefix("").items()}
        for key in sorted(given.keys() - {*model.options(), "use_sim_time", "start_type_description_service"}):
            say(f"The {name} node has no parameter {key!r}, so that has no effect. `ros2 param list` names its own.")
        self.settings = model.picked_from(given).with_checked_paths()
        for key, option in model.options().items():
            about = ParameterDescriptor(description=option.help, read_only=True, dynamic_typing=True)
            if key in given:
                self.rclpy.undeclare_parameter(key)
            self.rclpy.declare_parameter(key, option.default, about)
        self._arrival, self._executor = threading.Condition(), SingleThreadedExecutor()
        self._executor.add_node(self.rclpy)
        self._is_leaving = False
        LockFreeThread(target=self._spin, daemon=True).start()

    def publisher(self, topic: Topic) -> Publisher:
        return Publisher(self.rclpy, topic)

    def subscription(self, topic: Topic, *, keep_all: bool = False) -> Subscription:
        return Subscription(self.rclpy, dataclasses.replace(topic, depth=_ALL) if keep_all else topic, self._arrival)

    def polled(self, topic: Topic, *, depth: int = 1, best_effort: bool = False) -> PolledSubscription:
        """Subscribe to a per-tick topic by polling. With `best_effort`, no publisher ever waits for this node."""
        unacknowledged = QoSProfile(depth=depth, reliability=ReliabilityPolicy.BEST_EFFORT)
        qos = unacknowledged if best_effort else _qos(dataclasses.replace(topic, depth=depth))
        return PolledSubscription(self.rclpy, _message_class(topic), topic.name, qos)

    def idle(self) -> NoReturn:
        """Keep the node and its latched messages alive until the launcher ends the graph."""
        while True:
            signal.pause()

    def leave(self) -> None:
        """Shut down cleanly, so that peers need not wait for this node's lease to expire."""
        self._is_leaving = True
        self._executor.shutdown(timeout_sec=1)
        self.rclpy.destroy_node()
        self.rclpy.context.try_shutdown()

    def _spin(self) -> None:
        try:
            self._executor.spin()
        except Exception:
            # The executor's shutdown does not wait for this thread, which may then find its handles destroyed.
            if not self._is_leaving:
                raise


def _message_class(topic: Topic) -> Any:
    package, _, name = topic.type.split("/")
    return getattr(importlib.import_module(f"{package}.msg"), name)


def _qos(topic: Topic) -> QoSProfile:
    durability = DurabilityPolicy.TRANSIENT_LOCAL if topic.latched else DurabilityPolicy.VOLATILE
    history = HistoryPolicy.KEEP_ALL if topic.depth == _ALL else HistoryPolicy.KEEP_LAST
    return QoSProfile(history=history, depth=topic.depth, durability=durability)
