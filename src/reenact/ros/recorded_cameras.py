"""A dataset's own videos on image topics, in step with the simulation. Only a topic with a subscriber is decoded."""

import re
import threading
import time
from typing import Any

from reenact.data import Origin
from reenact.datasets.video import RecordedVideo, videos_of
from reenact.errors import InputError
from reenact.progress import say
from reenact.ros.node import Node, Publisher
from reenact.wire import topics
from reenact.wire.displays import encode_image
from reenact.wire.segments import decode_segments, number

_IDLE_SECONDS = 0.1


class RecordedCameras:
    """Publishes video frames from its own thread, skipping the states that arrive while it decodes."""

    def __init__(self, node: Node[Any]) -> None:
        self._node, self._publishers = node, dict[str, Publisher]()
        self._episode: tuple[int, list[tuple[RecordedVideo, Publisher]]] = -1, []
        self._thread = threading.Thread(target=self._follow, daemon=True)

    def show(self, episode: int, origin: Origin) -> None:
        cameras = []
        for video in videos_of(origin):
            topic = topics.recorded_image_topic(re.sub(r"\W|^(?=\d)", "_", video.name, flags=re.ASCII))
            if topic.name not in self._publishers:
                self._publishers[topic.name] = self._node.publisher(topic)
            cameras.append((video, self._publishers[topic.name]))
        self._episode = episode, cameras
        if cameras and self._thread.ident is None:
            self._thread.start()

    def _follow(self) -> None:
        # Subscribe only once an image topic has a subscriber, as each subscriber to the states slows physics.
        while not any(publisher.has_subscribers for _, publisher in self._episode[1]):
            time.sleep(_IDLE_SECONDS)
        states, prefix = self._node.polled(topics.STATE, best_effort=True), self._node.settings.frame_prefix
        sent: dict[str, object] = {}
        while True:
            episode, cameras = self._episode
            state = decode_segments(message) if (message := states.wait_and_take()) else {}
            for video, publisher in list(cameras) if state and number(state, "episode") == episode else ():
                try:
                    now = number(state, "time")
                    if publisher.has_subscribers and (frame := video.frame_at(now)) is not sent.get(video.name):
                        sent[video.name] = frame
                        publisher.send(encode_image(now, f"{prefix}recorded_{video.name}", video.picture(now)))
                except InputError as error:
                    say(f"Warning: {error}")
                    cameras.remove((video, publisher))
