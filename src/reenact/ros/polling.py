"""Taking a tick's messages in the working thread. This is the only use of rclpy's private calls.

Through the executor, the exchange would cost more than the physics and the policy: see benchmarks/bench_wire.py.
"""

import os
import time
from typing import Any

from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.impl.implementation_singleton import rclpy_implementation as rcl

_WAIT_NANOSECONDS = 20_000_000
_SPIN_SECONDS = 0.0015
# After this many consecutive misses, the run is paced or the cores are busy, so spinning is suspended for a while.
_MOST_MISSES, _RETRY_AFTER = 5, 100


class _NotForTheExecutor(ReentrantCallbackGroup):
    def can_execute(self, entity: object) -> bool:
        return False


class PolledSubscription:
    def __init__(self, node: Any, kind: Any, topic: str, qos: Any) -> None:
        group = _NotForTheExecutor()
        self._kind, self._misses = kind, 0
        self._handle = node.create_subscription(kind, topic, lambda _: None, qos, callback_group=group, raw=True).handle
        self._wait_set = rcl.WaitSet(1, 0, 0, 0, 0, 0, node.context.handle)

    def take(self) -> bytes | None:
        taken = self._handle.take_message(self._kind, True)
        return None if taken is None else taken[0]

    def wait_and_take(self) -> bytes | None:
        """Return the next message, or None if none arrives within 20 ms."""
        self._wait_set.clear_entities()
        self._wait_set.add_subscription(self._handle)
        self._wait_set.wait(_WAIT_NANOSECONDS)
        return self.take()

    def expect(self) -> bytes | None:
        """Like `wait_and_take`, for a message due within 1 ms. It spins first, as waking a core takes 0.5 ms."""
        if self._misses % _RETRY_AFTER < _MOST_MISSES:
            deadline = time.perf_counter() + _SPIN_SECONDS
            while time.perf_counter() < deadline:
                if (message := self.take()) is not None:
                    self._misses = 0
                    return message
                os.sched_yield()
        self._misses += 1
        return self.wait_and_take()
