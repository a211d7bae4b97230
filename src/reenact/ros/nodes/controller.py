"""Answers each state with a command."""

from reenact.data import Reference
from reenact.pipeline.replay.models import ModelCache
from reenact.ros.bundles import BundleSubscription
from reenact.ros.node import Node
from reenact.settings import ReplayGraphSettings
from reenact.wire import topics
from reenact.wire.exchange import decode_state, encode_command, episode_of
from reenact.wire.header import decode_header
from reenact.wire.text import encode_json
from reenact.wire.topics import ControllerReady


def serve(node: Node[ReplayGraphSettings]) -> None:
    references = BundleSubscription(node, topics.REFERENCE, Reference)
    scenes, states = node.subscription(topics.SCENE), node.polled(topics.STATE)
    ready, commands = node.publisher(topics.CONTROLLER_INFO), node.publisher(topics.COMMAND)
    models = ModelCache(node.settings)
    next_header = None
    while True:
        reference, _ = references.next(next_header)
        controller, info = models.controller(reference)
        if info.refined:
            from reenact.pipeline.replay.refining import refined

            controller, info = refined(models.robot(reference), reference, controller, info, node.settings)
        ready.send(encode_json(ControllerReady(reference.episode, info)))
        header = next(each for each in map(decode_header, scenes) if each.episode == reference.episode)

        # Answer states until the header of the next episode's reference arrives.
        next_header, last_state, answer = None, None, b""
        while next_header is None:
            message = states.expect()
            if message is None:
                next_header = references.headers.take()
            elif message == last_state:  # Physics repeats the first state until it gets an answer.
                commands.send(answer)
            elif episode_of(message) == reference.episode:
                state = decode_state(message, header.layout, header.rates)
                if state.tick == 0:
                    controller.reset(reference, state)
                last_state, answer = message, encode_command(state, controller.step(header.sensed(state)))
                commands.send(answer)
