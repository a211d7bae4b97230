"""Episodes and references over topics."""

import dataclasses
from typing import Any

from reenact.data import Episode, Reference
from reenact.ros.node import Node, Publisher
from reenact.wire.bundle import BundleHeader, join_bundle, split_bundle
from reenact.wire.text import decode_json, encode_json
from reenact.wire.topics import BundleTopics


class BundlePublisher:
    def __init__(self, node: Node[Any], topics: BundleTopics) -> None:
        self._node, self._topic = node, topics.chunk
        self._header = node.publisher(topics.header)
        self._chunks: Publisher | None = None

    def send[T: (Episode, Reference)](self, whole: T, seconds: dict[str, float]) -> None:
        header, chunks = split_bundle(whole, seconds)
        # A new publisher for each bundle, so that only this bundle is latched and the previous one is freed.
        if self._chunks:
            self._chunks.close()
        self._chunks = self._node.publisher(dataclasses.replace(self._topic, depth=max(1, header.chunks)))
        self._header.send(encode_json(header))
        for chunk in chunks:
            self._chunks.send(chunk)


class BundleSubscription[T: (Episode, Reference)]:
    def __init__(self, node: Node[Any], topics: BundleTopics, kind: type[T]) -> None:
        self.headers, self._chunks = node.subscription(topics.header), node.subscription(topics.chunk)
        self._kind: type[T] = kind

    def next(self, header: bytes | None = None) -> tuple[T, dict[str, float]]:
        """Return the next bundle and its stages' wall times. Pass `header` if it has already been received."""
        about = decode_json(header or self.headers.next(), BundleHeader)
        return join_bundle(self._kind, about, iter(self._chunks)), about.seconds
