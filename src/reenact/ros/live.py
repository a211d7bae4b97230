"""Drawing the newest state as it comes, onto image topics and into videos."""

from collections.abc import Mapping
from typing import Any

from reenact.data import Outcome, Reference, State
from reenact.render import Filming, Picture
from reenact.ros.bundles import BundleInbox
from reenact.ros.node import Node, Outlet
from reenact.wire import topics
from reenact.wire.displays import encode_camera_info, encode_image
from reenact.wire.exchange import decode_state, episode_of
from reenact.wire.header import Header, decode_header
from reenact.wire.poses import encode_transforms
from reenact.wire.signals import RendererReady
from reenact.wire.text import decode_json, encode_json


class References:
    """Each episode's reference, which comes once however often the episode is reset."""

    def __init__(self, node: Node[Any]) -> None:
        self._inbox = BundleInbox(node, topics.REFERENCE, Reference)
        self._last: Reference | None = None

    def of(self, episode: int) -> Reference:
        while self._last is None or self._last.episode != episode:
            self._last, _ = self._inbox.next()
        return self._last


class LiveCameras:
    def __init__(self, node: Node[Any]) -> None:
        self._node, self._prefix = node, node.settings.frame_prefix
        self._scenes, self._results = node.inbox(topics.SCENE), node.inbox(topics.RESULT)
        self._states = node.newest(topics.STATE)
        self._ready, self._tf = node.outlet(topics.RENDERER_READY), node.outlet(topics.TF)
        self._outlets: dict[str, tuple[Outlet, Outlet]] = {}

    def next_scene(self) -> Header:
        return decode_header(self._scenes.next())

    def follow(self, header: Header, filming: Filming) -> Outcome:
        """Draw until the episode ends."""
        for camera in set(filming.cameras) - set(self._outlets):
            image, info = topics.image_topic(camera), topics.camera_info_topic(camera)
            self._outlets[camera] = self._node.outlet(image), self._node.outlet(info)
        # MuJoCo's state begins with the time, then qpos.
        filming.warm_up(header.initial_state[1:][: header.layout.nq])
        self._ready.send(encode_json(RendererReady(header.episode)))
        outcome, tick = None, -1
        while outcome is None or tick + 1 < outcome.ticks:
            self._states.wait(self._results)
            if (message := self._states.take()) and episode_of(message) == header.episode:
                state = decode_state(message, header.layout)
                if state.tick > tick:
                    tick = state.tick
                    self._publish(state, filming.add(state))
            if result := self._results.take():
                outcome = decode_json(result, Outcome)
        return outcome

    def _publish(self, state: State, pictures: Mapping[str, Picture]) -> None:
        poses = {}
        for camera, picture in pictures.items():
            frame, (images, infos) = f"{self._prefix}{camera}_optical", self._outlets[camera]
            height, width, _ = picture.rgb.shape
            infos.send(encode_camera_info(state.time, frame, width, height, picture.intrinsics))
            if images.is_heard:
                images.send(encode_image(state.time, frame, picture.rgb))
            poses[frame] = picture.optical_pose
        if poses:
            self._tf.send(encode_transforms(state.time, f"{self._prefix}world", poses))
