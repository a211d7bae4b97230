"""A Foxglove WebSocket server. It makes its messages from states, so the graph does no work for it."""

import queue
import re
import time
from typing import Any, NoReturn

import foxglove
from foxglove.websocket import ServerListener

from reenact.assets.blobs import blob_dir, locate
from reenact.data import Reference
from reenact.progress import say
from reenact.scenes.urdf import scene_urdf
from reenact.viewer.graph import LiveGraph, Transport
from reenact.viewer.ports import check_address, url_of
from reenact.wire import topics
from reenact.wire.cdr import nanoseconds
from reenact.wire.displays import encode_paths, open_channel
from reenact.wire.header import Header
from reenact.wire.poses import POSES_HZ, PoseMessages
from reenact.wire.text import encode_string

TOPICS = (topics.ROBOT_DESCRIPTION, topics.REFERENCE_PATHS, topics.JOINT_STATES, topics.TF)
# Foxglove asks its server for `package://` files, wherever it runs.
_MESHES = "package://reenact/"


class FoxgloveBridge(ServerListener):
    def __init__(self, graph: LiveGraph, host: str, port: int) -> None:
        check_address(host, port, "foxglove_port")
        self._graph = graph
        # Kept, since its channels close with it.
        self._context = context = foxglove.Context()
        self._channels = {topic: open_channel(topic, context) for topic in TOPICS}
        self._last: dict[topics.Topic, bytes] = {}
        self._joined: queue.SimpleQueue[str] = queue.SimpleQueue()
        self._header: Header | None = None
        self._reference: Reference | None = None
        self._state: object = None
        self._now = 0
        self.server = foxglove.start_server(
            name="reenact", host=host, port=port, server_listener=self, asset_handler=self._mesh, context=context
        )

    def on_subscribe(self, client: Any, channel: Any) -> None:
        self._joined.put(channel.topic)

    def update(self) -> None:
        graph = self._graph
        graph.listen()
        if graph.header and graph.header is not self._header:
            self._describe(graph.header)
        if graph.state and graph.state is not self._state:
            self._state, self._now = graph.state, nanoseconds(graph.state.time)
            [(joint_states, tf)] = self._poses.encode([graph.state])
            self._send(topics.JOINT_STATES, joint_states)
            self._send(topics.TF, tf)
        if graph.setup and (reference := graph.setup.reference) and reference is not self._reference:
            self._reference = reference
            self._send(topics.REFERENCE_PATHS, encode_paths("world", reference.paths))
        # The protocol has no latching, so the last message is sent again for each new subscriber.
        while not self._joined.empty():
            name = self._joined.get()
            for topic in (topic for topic in self._last if f"/{topic.name}" == name):
                self._send(topic, self._last[topic])

    def _describe(self, header: Header) -> None:
        model = header.scene.physics_model()
        self._header, self._poses, self._now = header, PoseMessages(model, header.layout), 0
        urdf = re.sub(r'filename="file:[^"]*/', f'filename="{_MESHES}', scene_urdf(header.scene, model, blob_dir()))
        if (description := encode_string(urdf)) != self._last.get(topics.ROBOT_DESCRIPTION):
            self._send(topics.ROBOT_DESCRIPTION, description)

    def _send(self, topic: topics.Topic, message: bytes) -> None:
        self._last[topic] = message
        self._channels[topic].log(message, log_time=self._now)

    def _mesh(self, uri: str) -> bytes | None:
        name = uri.removeprefix(_MESHES)
        if not self._header or name not in self._header.scene.files:
            return None
        return locate(name, (), self._header.scene.withheld.get(name)).read_bytes()


def serve(transport: Transport, host: str, port: int) -> NoReturn:
    bridge = FoxgloveBridge(LiveGraph(transport), host, port)
    say(f"Foxglove: open a connection to {url_of('ws', host, bridge.server.port)}")
    try:
        while True:
            bridge.update()
            time.sleep(1 / POSES_HZ)
    finally:
        bridge.server.stop()
