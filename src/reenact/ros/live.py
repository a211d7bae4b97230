"""Live rendering of the newest state, onto image topics and into videos."""

from collections.abc import Mapping
from typing import Any

from reenact.data import Outcome, Reference, State
from reenact.render import Picture, RenderSession
from reenact.ros.bundles import BundleSubscription
from reenact.ros.node import Node, Publisher
from reenact.wire import topics
from reenact.wire.displays import encode_camera_info, encode_image, encode_transforms
from reenact.wire.exchange import decode_state, episode_of
from reenact.wire.header import Header, decode_header
from reenact.wire.text import decode_json, encode_json
from reenact.wire.topics import RendererReady


class References:
    """Each episode's reference, which comes once however often the episode is reset."""

    def __init__(self, node: Node[Any]) -> None:
        self._subscription = BundleSubscription(node, topics.REFERENCE, Reference)
        self._last: Reference | None = None

    def of(self, episode: int) -> Reference:
        while self._last is None or self._last.episode != episode:
            self._last, _ = self._subscription.next()
        return self._last


class LiveCameras:
    def __init__(self, node: Node[Any]) -> None:
        self._node, self._prefix = node, node.settings.frame_prefix
        self._scenes, self._results = node.subscription(topics.SCENE), node.subscription(topics.RESULT)
        self._states = node.polled(topics.STATE)
        self._ready, self._tf = node.publisher(topics.RENDERER_READY), node.publisher(topics.TF)
        self._publishers: dict[str, tuple[Publisher, Publisher]] = {}

    def next_scene(self) -> Header:
        return decode_header(self._scenes.next())

    def follow(self, header: Header, session: RenderSession) -> Outcome:
        """Render until the episode ends, and return its outcome."""
        for camera in set(session.cameras) - set(self._publishers):
            image, info = topics.image_topic(camera), topics.camera_info_topic(camera)
            self._publishers[camera] = self._node.publisher(image), self._node.publisher(info)
        # Render the first state before the run starts, so that it is never missed and any warm-up is over.
        if first := header.first_state():
            self._publish(first, session.add(first))
        self._ready.send(encode_json(RendererReady(header.episode)))
        outcome, tick = None, 0 if first else -1
        while outcome is None or tick + 1 < outcome.ticks:
            if (message := self._states.wait_and_take()) and episode_of(message) == header.episode:
                state = decode_state(message, header.layout, header.rates)
                if state.tick > tick:
                    tick = state.tick
                    self._publish(state, session.add(state))
            if result := self._results.take():
                outcome = decode_json(result, Outcome)
        return outcome

    def _publish(self, state: State, pictures: Mapping[str, Picture]) -> None:
        poses = {}
        for camera, picture in pictures.items():
            frame, (images, infos) = f"{self._prefix}{camera}_optical", self._publishers[camera]
            height, width, _ = picture.rgb.shape
            infos.send(encode_camera_info(state.time, frame, width, height, picture.intrinsics))
            if images.has_subscribers:
                images.send(encode_image(state.time, frame, picture.rgb))
            poses[frame] = picture.optical_pose
        if poses:
            self._tf.send(encode_transforms(state.time, f"{self._prefix}world", poses))
