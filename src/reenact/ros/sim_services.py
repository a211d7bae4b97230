"""The services that pause, step and reset physics."""

import threading
from collections.abc import Callable
from typing import Any

from std_srvs.srv import SetBool, Trigger

from reenact.ros.node import Node


class SimServices:
    def __init__(self, node: Node[Any]) -> None:
        self._changed = threading.Condition()
        self._paused, self._steps, self._reset = False, 0, False
        node.rclpy.create_service(SetBool, "sim/pause", self._on_pause)
        node.rclpy.create_service(Trigger, "sim/step", self._on_step)
        node.rclpy.create_service(Trigger, "sim/reset", self._on_reset)

    def may_tick(self, before_waiting: Callable[[], None]) -> bool:
        """Block while paused. Return False if the episode is to restart."""
        if not (self._paused or self._reset):
            return True
        before_waiting()
        with self._changed:
            self._changed.wait_for(lambda: not self._paused or self._steps or self._reset)
            reset, self._reset = self._reset, False
            self._steps = max(0, self._steps - 1)
        return not reset

    def _on_pause(self, request: Any, response: Any) -> Any:
        with self._changed:
            self._paused, self._steps = request.data, 0
            return self._answer(response, True, "paused" if request.data else "running")

    def _on_step(self, _: Any, response: Any) -> Any:
        with self._changed:
            self._steps += self._paused
            return self._answer(response, self._paused, "one tick" if self._paused else "call sim/pause first")

    def _on_reset(self, _: Any, response: Any) -> Any:
        with self._changed:
            self._reset = True
            return self._answer(response, True, "the episode starts again")

    def _answer(self, response: Any, success: bool, message: str) -> Any:
        self._changed.notify()
        response.success, response.message = success, message
        return response
