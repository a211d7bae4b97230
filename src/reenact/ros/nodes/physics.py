"""Steps MuJoCo in lock-step with the controller, never far ahead of the recorder."""

import time
from functools import cache

from reenact.assets.blobs import blob_dir
from reenact.data import Command, ControllerInfo, Reference, State, Teleport
from reenact.pipeline.timing import Pacer
from reenact.progress import Notes, progress_bar, say
from reenact.robots import robot_for
from reenact.ros.bundles import BundleInbox
from reenact.ros.mirror import Mirror
from reenact.ros.node import Node, run_node
from reenact.ros.remote import Remote
from reenact.settings import ReplayGraphSettings
from reenact.sim import Simulation
from reenact.wire import topics
from reenact.wire.exchange import decode_command, encode_command, encode_state
from reenact.wire.signals import ControllerReady, RecorderStatus
from reenact.wire.text import decode_json, encode_json

_REPEAT_SECONDS = 0.25


class PhysicsNode:
    def __init__(self, node: Node[ReplayGraphSettings]) -> None:
        self._settings = node.settings
        self._references = BundleInbox(node, topics.REFERENCE, Reference)
        self._controllers, self._commands = node.inbox(topics.CONTROLLER_INFO), node.inbox(topics.COMMAND)
        self._recorder, self._renderer = node.inbox(topics.RECORDER_STATUS), node.inbox(topics.RENDERER_READY)
        self._scenes, self._results = node.outlet(topics.SCENE), node.outlet(topics.RESULT)
        self._states, self._applied = node.outlet(topics.STATE), node.outlet(topics.APPLIED)
        self._mirror, self._remote = Mirror(node), Remote(node)

    def serve(self) -> None:
        robot, notes = cache(lambda: robot_for(self._settings)), Notes()
        while True:
            reference, _ = self._references.next()
            simulation = Simulation(robot(), reference, self._controller_info(), self._settings)
            notes.say(simulation.header.notes)
            self._mirror.show_scene(simulation.header, simulation.model, blob_dir())
            while self._run(simulation).again:
                simulation.restart()

    def _controller_info(self) -> ControllerInfo:
        if self._settings.controller != "node":
            return decode_json(self._controllers.next(), ControllerReady).controller
        say("Waiting for your node to answer sim/state on sim/command.")
        return ControllerInfo(name="node")

    def _run(self, simulation: Simulation) -> RecorderStatus:
        self._scenes.send(encode_json(simulation.header))
        status = self._recorder_status()
        if self._settings.render == "live":
            self._renderer.next()
        pacer = Pacer(self._settings.rate)
        self._publish(simulation.state)
        with progress_bar(f"episode {simulation.header.episode}", simulation.ticks, "tick") as bar:
            while not simulation.outcome:
                state = simulation.state
                action = self._answer_to(state)
                while state.tick + 1 - status.flushed >= topics.MAX_UNFLUSHED_TICKS:
                    status = self._recorder_status()
                if not self._remote.may_tick():
                    simulation.end(f"reset at {state.time:.2f} s", complete=False)
                elif simulation.advance(action):
                    pacer.wait_for(simulation.state.time)
                    self._publish(simulation.state)
                    self._applied.send(encode_command(state, action))
                    bar.update()
        self._results.send(encode_json(simulation.outcome))
        while not status.closed:
            status = self._recorder_status()
        return status

    def _publish(self, state: State) -> None:
        self._states.send(encode_state(state))
        self._mirror.show(state)

    def _answer_to(self, state: State) -> Command | Teleport:
        asked = time.monotonic()
        while True:
            self._commands.wait()
            for answer in map(decode_command, self._commands.waiting()):
                if (answer.episode, answer.tick) == (state.episode, state.tick):
                    return answer.action
            # The first state, or its answer, may have been sent before the two nodes had found each other.
            if state.tick == 0 and time.monotonic() - asked > _REPEAT_SECONDS:
                self._states.send(encode_state(state))
                asked = time.monotonic()

    def _recorder_status(self) -> RecorderStatus:
        return decode_json(self._recorder.next(), RecorderStatus)


if __name__ == "__main__":
    run_node("physics", ReplayGraphSettings, lambda node: PhysicsNode(node).serve())
