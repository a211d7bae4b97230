"""A node that sends and takes serialised messages, in straight-line code.

rclpy's executor and message objects would cost more than a tick of physics, so the work's own thread waits on a
bare wait set. An executor in a second thread answers services and parameter requests.
"""

import ctypes
import dataclasses
import importlib
import os
import select
import signal
import sys
import threading
import time
import traceback
from collections.abc import Callable, Iterator
from typing import Any, NoReturn

import rclpy
from rcl_interfaces.msg import ParameterDescriptor
from rclpy.callback_groups import CallbackGroup
from rclpy.duration import Duration
from rclpy.executors import SingleThreadedExecutor
from rclpy.impl.implementation_singleton import rclpy_implementation as rcl
from rclpy.qos import DurabilityPolicy, HistoryPolicy, QoSProfile
from rclpy.signals import SignalHandlerOptions

from reenact.errors import exit_status_of
from reenact.settings import Options
from reenact.wire.topics import Topic

# Python handles a signal only between waits.
_WAIT_SECONDS = 0.1
_SPIN_SECONDS = 0.0015
_SPIN_PAUSE = 100
_PR_SET_PDEATHSIG = 1
_ALL = 0


class Publisher:
    def __init__(self, node: Any, topic: Topic) -> None:
        self._node = node
        self._publisher = node.create_publisher(_message_class(topic), topic.name, _qos(topic))
        self.send: Callable[[bytes], None] = self._publisher.handle.publish_raw

    @property
    def has_subscribers(self) -> bool:
        return bool(self._publisher.get_subscription_count())

    def wait_until_received(self, seconds: float = 2.0) -> None:
        self._publisher.wait_for_all_acked(Duration(seconds=seconds))

    def close(self) -> None:
        self._node.destroy_publisher(self._publisher)


class Subscription:
    def __init__(self, node: Any, topic: Topic) -> None:
        self._context, self._kind = node.context.handle, _message_class(topic)
        self._subscription = node.create_subscription(
            self._kind, topic.name, lambda _: None, _qos(topic), callback_group=NotForTheExecutor(), raw=True
        )
        self._handle = self._subscription.handle
        self._spin_pause = 0
        self._wait_sets: dict[int, Any] = {}

    def take(self) -> bytes | None:
        taken = self._handle.take_message(self._kind, True)
        return None if taken is None else taken[0]

    def next(self) -> bytes:
        while (message := self.take()) is None:
            self.wait()
        return message

    def expect(self, *others: "Subscription") -> bytes | None:
        """`wait` and `take`, for a message due within a millisecond: waking a sleeping core takes half of one."""
        self._spin_pause -= 1
        if self._spin_pause < 0:
            deadline = time.perf_counter() + _SPIN_SECONDS
            while time.perf_counter() < deadline:
                if (message := self.take()) is not None:
                    self._spin_pause = 0
                    return message
                os.sched_yield()
            # Twice in vain: the run is paced or the cores are busy, and spinning only costs.
            self._spin_pause = _SPIN_PAUSE if self._spin_pause < -1 else -1
        self.wait(*others)
        return self.take()

    def __iter__(self) -> Iterator[bytes]:
        while True:
            yield self.next()

    def wait(self, *others: "Subscription", seconds: float = _WAIT_SECONDS) -> None:
        """Until this inbox or one of the others has a message, or the time is up."""
        count = 1 + len(others)
        wait_set = self._wait_sets.get(count)
        if wait_set is None:
            wait_set = self._wait_sets[count] = rcl.WaitSet(count, 0, 0, 0, 0, 0, self._context)
        wait_set.clear_entities()
        for subscription in (self, *others):
            wait_set.add_subscription(subscription._handle)
        wait_set.wait(int(seconds * 1e9))


class Node[T: Options]:
    def __init__(self, name: str, model: type[T]) -> None:
        rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
        self._node = self.rclpy = rclpy.create_node(name, enable_rosout=False)
        given = {}
        for field in model.options().values():
            about = ParameterDescriptor(description=field.help, read_only=True, dynamic_typing=True)
            given[field.name] = self._node.declare_parameter(field.name, field.default, about).value
        self.settings = model.of(**given)
        self._executor = SingleThreadedExecutor()
        self._executor.add_node(self._node)
        threading.Thread(target=self._executor.spin, daemon=True).start()

    def publisher(self, topic: Topic) -> Publisher:
        return Publisher(self._node, topic)

    def subscription(self, topic: Topic, *, keep_all: bool = False) -> Subscription:
        return Subscription(self._node, dataclasses.replace(topic, depth=_ALL) if keep_all else topic)

    def newest(self, topic: Topic) -> Subscription:
        """An inbox that keeps the last message alone."""
        return Subscription(self._node, dataclasses.replace(topic, depth=1))

    def serve(self, kind: Any, name: str, answer: Callable[[Any, Any], Any]) -> None:
        """`answer` runs in the executor's thread."""
        self._node.create_service(kind, name, answer)

    def idle(self) -> NoReturn:
        """Stay, so that latched messages do, until the launcher ends the graph."""
        while True:
            signal.pause()

    def leave(self) -> None:
        """Tell the peers, which would otherwise count on this node until its lease ran out."""
        self._executor.shutdown(timeout_sec=1)
        self._node.destroy_node()
        self._node.context.try_shutdown()


def run_node[T: Options](name: str, model: type[T], work: Callable[[Node[T]], int | None]) -> NoReturn:
    nodes: list[Node[T]] = []

    def job() -> int | None:
        _end_with_parent()
        nodes.append(Node(name, model))
        return work(nodes[0])

    try:
        status = exit_status_of(job)
    except Exception:
        traceback.print_exc()
        status = os.EX_SOFTWARE
    _ignore_signals()
    try:
        sys.stdout.flush()
        for node in nodes:
            node.leave()
    finally:
        # The interpreter's own exit would race the executor's thread.
        os._exit(status)


def _end_with_parent() -> None:
    def stop(*_: object) -> None:
        # Ctrl-C comes twice, from the terminal and from the launcher, and the second must not cut the clearing up.
        _ignore_signals()
        raise KeyboardInterrupt

    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, stop)
    ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGTERM)
    # The launcher reads this process's output. If nobody does, it died before the line above.
    poller = select.poll()
    poller.register(sys.stderr, 0)
    if poller.poll(0):
        stop()


def _ignore_signals() -> None:
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.SIG_IGN)


class NotForTheExecutor(CallbackGroup):
    def can_execute(self, entity: object) -> bool:
        return False

    def beginning_execution(self, entity: object) -> bool:
        return False

    def ending_execution(self, entity: object) -> None:
        pass


def _message_class(topic: Topic) -> Any:
    package, _, name = topic.type.split("/")
    return getattr(importlib.import_module(f"{package}.msg"), name)


def _qos(topic: Topic) -> QoSProfile:
    durability = DurabilityPolicy.TRANSIENT_LOCAL if topic.latched else DurabilityPolicy.VOLATILE
    history = HistoryPolicy.KEEP_ALL if topic.depth == _ALL else HistoryPolicy.KEEP_LAST
    return QoSProfile(history=history, depth=topic.depth, durability=durability)
