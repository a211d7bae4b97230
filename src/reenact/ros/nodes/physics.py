"""Steps MuJoCo in lock-step with the controller, never far ahead of the recorder."""

import dataclasses
import time

from reenact.assets.blobs import blob_dir
from reenact.data import Action, ControllerInfo, FailureKind, Reference, State
from reenact.pipeline.replay.checker import Checker
from reenact.pipeline.replay.models import ModelCache
from reenact.pipeline.replay.stepping import start_simulation
from reenact.pipeline.timing import Pacer
from reenact.progress import Notes, progress_bar, say
from reenact.robots import Robot
from reenact.ros.bundles import BundleSubscription
from reenact.ros.node import Node
from reenact.ros.sim_services import SimServices
from reenact.ros.state_publisher import StatePublisher
from reenact.settings import ReplayGraphSettings
from reenact.sim import Simulation
from reenact.trace.recorder import FLUSH_TICKS
from reenact.wire import topics
from reenact.wire.exchange import Tick, decode_command, encode_command, encode_state, encode_ticks
from reenact.wire.text import decode_json, encode_json
from reenact.wire.topics import ControllerReady, RecorderStatus

_REPEAT_SECONDS = 0.25
# The recorder gets its ticks in batches: a packet costs about as much as a physics step.
_BATCH_SECONDS = 0.1


class PhysicsNode:
    def __init__(self, node: Node[ReplayGraphSettings]) -> None:
        self._settings = node.settings
        self._references = BundleSubscription(node, topics.REFERENCE, Reference)
        self._controllers = node.subscription(topics.CONTROLLER_INFO)
        self._commands = node.polled(topics.COMMAND, depth=topics.COMMAND.depth)
        self._recorder = node.subscription(topics.RECORDER_STATUS)
        self._renderer = node.subscription(topics.RENDERER_READY)
        self._scenes = node.publisher(topics.SCENE)
        self._results = node.publisher(dataclasses.replace(topics.RESULT, depth=topics.KEPT_RESULTS))
        self._states, self._ticks = node.publisher(topics.STATE), node.publisher(topics.TICKS)
        self._unsent: list[Tick] = []
        self._sent_at = 0.0
        self._display, self._services = StatePublisher(node), SimServices(node)

    def serve(self) -> None:
        models, notes = ModelCache(self._settings), Notes()
        while True:
            reference, _ = self._references.next()
            robot = models.robot(reference)
            simulation = start_simulation(robot, reference, self._controller_info(), self._settings)
            notes.say(simulation.header.notes)
            self._display.show_scene(simulation.header, simulation.physics.model, blob_dir())
            while self._run(simulation, robot, reference).again:
                simulation.restart()

    def _controller_info(self) -> ControllerInfo:
        if self._settings.control.controller != "node":
            return decode_json(self._controllers.next(), ControllerReady).controller
        say("Waiting for your node to answer sim/state on sim/command.")
        return ControllerInfo(name="node")

    def _run(self, simulation: Simulation, robot: Robot, reference: Reference) -> RecorderStatus:
        self._scenes.send(encode_json(simulation.header))
        status = self._recorder_status()
        if self._settings.render == "live":
            self._renderer.next()
        pacer = Pacer(self._settings.rate)
        self._publish(simulation.state)
        bar = progress_bar(f"episode {simulation.header.episode}", simulation.ticks, "tick")
        with bar, Checker(simulation, robot, reference, self._settings.checks) as checker:
            while not simulation.outcome:
                state = simulation.state
                action = self._answer_to(state)
                while state.tick + 1 - status.flushed >= topics.MAX_UNFLUSHED_TICKS:
                    self._send_ticks()
                    status = self._recorder_status()
                if not self._services.may_tick(before_waiting=self._send_ticks):
                    simulation.fail(FailureKind.CUT_SHORT, f"{topics.RESET} at {state.time:.2f} s")
                elif simulation.advance(action):
                    pacer.wait_for(simulation.state.time)
                    self._publish(simulation.state, (state, action))
                    checker.follow()
                    bar.update()
            self._send_ticks()
            self._results.send(encode_json(checker.outcome()))
        while not status.closed:
            status = self._recorder_status()
        return status

    def _publish(self, state: State, cause: tuple[State, Action] | None = None) -> None:
        # The state goes first, so that the rest is done while the controller works.
        self._states.send(message := encode_state(state))
        self._display.show(state)
        self._unsent.append((encode_command(*cause) if cause else None, message))
        if len(self._unsent) >= FLUSH_TICKS or time.monotonic() - self._sent_at > _BATCH_SECONDS:
            self._send_ticks()

    def _send_ticks(self) -> None:
        if self._unsent:
            self._ticks.send(encode_ticks(self._unsent))
            self._unsent, self._sent_at = [], time.monotonic()

    def _answer_to(self, state: State) -> Action:
        asked = time.monotonic()
        while True:
            if message := self._commands.expect():
                answer = decode_command(message)
                if (answer.episode, answer.tick) == (state.episode, state.tick):
                    return answer.action
            self._send_ticks()
            # The first state, or its answer, may have been sent before the two nodes had found each other.
            if state.tick == 0 and time.monotonic() - asked > _REPEAT_SECONDS:
                self._states.send(encode_state(state))
                asked = time.monotonic()

    def _recorder_status(self) -> RecorderStatus:
        return decode_json(self._recorder.next(), RecorderStatus)


def serve(node: Node[ReplayGraphSettings]) -> None:
    PhysicsNode(node).serve()
