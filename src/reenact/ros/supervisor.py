"""Running a set of nodes as one job: if one dies all stop, and the exit status tells how it went."""

import logging
import os
import signal
import sys
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import launch.logging
from launch import Action, LaunchContext
from launch.actions import EmitEvent, ExecuteProcess, RegisterEventHandler
from launch.event_handlers import OnProcessExit, OnProcessStart, OnShutdown
from launch.events import Shutdown

from reenact.errors import INTERRUPTED, InputError, ReenactError
from reenact.progress import say
from reenact.ros.parameters import node_arguments
from reenact.settings.graph import GraphSettings

# What `launch` says of each process as it ends. The supervisor says the one thing that matters.
_ROUTINE = ("process has died", "process has finished cleanly", "sending signal 'SIGINT'", "signal 'SIGINT' to")


class Supervisor:
    """The job is done when the last of `nodes` exits with 0. `tidy` then gets the cause of an early end, or None."""

    def __init__(self, nodes: Sequence[str], tidy: Callable[[str | None], None], stop_seconds: float = 2) -> None:
        """A node has `stop_seconds` seconds to stop, and half as long again before it is killed."""
        self._nodes, self._tidy, self._stop_seconds = nodes, tidy, stop_seconds
        self._running: set[str] = set()
        self._status: int | None = None
        self._cause: str | None = None

    def actions(
        self,
        settings: GraphSettings,
        environment: Mapping[str, str],
        visualizers: Mapping[str, list[str]] | None = None,
    ) -> list[Action]:
        """`visualizers` are commands by name. They end with the job, and whatever befalls them, it goes on."""
        launch.logging.launch_config.get_screen_handler().addFilter(_is_worth_showing)
        # A node's threads would only compete with the other nodes for the cores.
        environment = {"OPENBLAS_NUM_THREADS": "1", "PYTHONUNBUFFERED": "1", **environment}
        actions: list[Action] = [RegisterEventHandler(OnShutdown(on_shutdown=self._on_shutdown))]
        commands = {node: [sys.executable, *node_arguments(node, settings)] for node in self._nodes}
        for node, command in (commands | dict(visualizers or {})).items():
            process = ExecuteProcess(
                cmd=command,
                name=node,
                # Drawing gets what the run leaves over.
                prefix="nice" if node == "renderer" or node not in self._nodes else None,
                output="screen",
                additional_env=environment,
                sigterm_timeout=str(self._stop_seconds),
                sigkill_timeout=str(self._stop_seconds / 2),
            )
            actions += [
                RegisterEventHandler(OnProcessStart(target_action=process, on_start=self._on_start)),
                RegisterEventHandler(OnProcessExit(target_action=process, on_exit=self._on_exit)),
                process,
            ]
        return actions

    def _on_start(self, event: Any, _: LaunchContext) -> None:
        self._running.add(event.process_name)

    def _on_shutdown(self, *_: object) -> None:
        if self._status is None:
            self._status, self._cause = INTERRUPTED, "interrupted"

    def _on_exit(self, event: Any, context: LaunchContext) -> list[Action]:
        self._running.discard(event.process_name)
        actions, node = [], event.process_name.rpartition("-")[0]
        is_going = self._status is None and not context.is_shutdown
        if is_going and node not in self._nodes:
            say(f"The {node} has ended. The run goes on without it.")
            return []
        if is_going:
            self._judge(node, event.returncode)
            actions.append(EmitEvent(event=Shutdown(reason=self._cause or "done")))
        if not self._running:
            self._on_shutdown()
            self._tidy(self._cause)
            if self._status:
                # `launch` itself knows only 0 and 1.
                sys.stdout.flush()
                os._exit(self._status)
        return actions

    def _judge(self, node: str, code: int) -> None:
        if code == 0 and node == self._nodes[-1]:
            self._status = 0
        elif code in (INTERRUPTED, -signal.SIGINT):
            self._status, self._cause = INTERRUPTED, "interrupted"
            say(f"Stopping the graph: the {node} node was interrupted.")
        elif code == InputError.exit_status:  # The node has said why.
            self._status, self._cause = code, f"the {node} node refused its input"
        elif code == ReenactError.exit_status:
            self._status, self._cause = code, f"the {node} node failed"
            say(f"Stopping the graph: {self._cause}.")
        else:
            how = f"killed by {signal.Signals(-code).name}" if code < 0 else f"exit status {code}"
            self._status, self._cause = 1, f"the {node} node died"
            say(f"Error: {self._cause} ({how}). Stopping the graph.")


def _is_worth_showing(record: logging.LogRecord) -> bool:
    return not any(phrase in record.getMessage() for phrase in _ROUTINE)
