"""Running a set of nodes as one job: if one dies all stop, and the exit status tells how it went."""

import logging
import signal
import sys
from collections.abc import Callable, Sequence
from typing import Any

import launch.logging
from launch import Action, LaunchContext
from launch.actions import EmitEvent, RegisterEventHandler
from launch.event_handlers import OnProcessExit, OnShutdown
from launch.events import Shutdown
from launch.events.process import ShutdownProcess
from launch_ros.actions import Node

from reenact.errors import INTERRUPTED, InputError, ReenactError
from reenact.progress import say

# These messages of `launch` about our processes are hidden. The supervisor prints the one cause in their place.
_ROUTINE = ("process has died", "process has finished cleanly", "sending signal 'SIGINT'", "signal 'SIGINT' to")
exit_statuses: list[int] = []
"""The exit statuses of the jobs that have ended in this process."""


class Supervisor:
    """Watches a job's nodes, and stops only those. The job succeeds when a required node exits with 0."""

    def __init__(self, *, is_included: bool, ends_launch: bool) -> None:
        self.is_included, self._ends_launch = is_included, ends_launch
        self.optional: list[Node] = []
        """Nodes that only observe. The job continues if they exit."""
        self.tidy: Callable[[str | None], None] = lambda _: None
        """Called once all have exited, with the cause of an early end, or None."""
        self._running: set[Node] = set()
        self._status: int | None = None
        self._cause: str | None = None

    def watch(self, nodes: Sequence[Node]) -> list[Action]:
        self._running = set(nodes)

        def is_worth_showing(record: logging.LogRecord) -> bool:
            is_ours = any(record.name == node.name for node in nodes)
            return not is_ours or not any(phrase in record.getMessage() for phrase in _ROUTINE)

        launch.logging.launch_config.get_screen_handler().addFilter(is_worth_showing)
        handlers = [OnProcessExit(target_action=node, on_exit=self._on_exit) for node in nodes]
        return [*map(RegisterEventHandler, [OnShutdown(on_shutdown=self._on_shutdown), *handlers]), *nodes]

    def finish(self, status: int) -> list[Action]:
        exit_statuses.append(status)
        if status and not self.is_included:
            sys.exit(status)  # `launch` itself knows only 0 and 1.
        return [EmitEvent(event=Shutdown(reason="reenact has ended"))] if self._ends_launch else []

    def _on_shutdown(self, *_: object) -> None:
        if self._status is None:
            self._status, self._cause = INTERRUPTED, "interrupted"

    def _on_exit(self, event: Any, context: LaunchContext) -> list[Action]:
        self._running.discard(event.action)
        name, actions = event.process_name.rpartition("-")[0], []
        if self._status is None and not context.is_shutdown:
            if event.action in self.optional:
                say(f"The {name} has ended. The run continues without it.")
                return []
            self._judge(name, event.returncode)
            actions.append(EmitEvent(event=ShutdownProcess(process_matcher=lambda each: each in self._running)))
        if self._running:
            return actions
        self._on_shutdown()
        self.tidy(self._cause)
        return self.finish(self._status or 0)

    def _judge(self, node: str, code: int) -> None:
        if code == 0:
            self._status = 0
        elif code in (INTERRUPTED, -signal.SIGINT):
            self._status, self._cause = INTERRUPTED, "interrupted"
            say(f"Stopping the graph: the {node} node was interrupted.")
        elif code == InputError.exit_status:  # The node has printed the cause.
            self._status, self._cause = code, f"the {node} node refused its input"
        elif code == ReenactError.exit_status:
            self._status, self._cause = code, f"the {node} node failed"
            say(f"Stopping the graph: {self._cause}.")
        else:
            how = f"killed by {signal.Signals(-code).name}" if code < 0 else f"exit status {code}"
            self._status, self._cause = 1, f"the {node} node died"
            say(f"Error: {self._cause} ({how}). Stopping the graph.")
