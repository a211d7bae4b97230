"""A whole episode or reference as messages: one JSON header, then its arrays in chunks of bounded size."""

import dataclasses
import itertools
import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from reenact.data import PARTS, Array, Episode, Reference, flattened, typed
from reenact.wire.batch import decode_batch, encode_batch
from reenact.wire.cdr import MalformedMessageError
from reenact.wire.segments import decode_segments, encode_segments, whole_number
from reenact.wire.text import decode_json, encode_json

CHUNK_VALUES = 1 << 15
# 128 MiB, which is half of the largest message that a trace may hold.
_MOST_CHUNKS_A_BATCH = 512
_TRACK = "tracks/"


@dataclasses.dataclass(frozen=True)
class BundleHeader:
    episode: int
    fields: dict[str, Any]
    """Everything but the arrays."""
    shapes: dict[str, tuple[int, ...]]
    seconds: dict[str, float] = dataclasses.field(default_factory=dict)
    """The wall time that each stage so far took."""

    @property
    def chunks(self) -> int:
        return sum(math.ceil(math.prod(shape) / CHUNK_VALUES) for shape in self.shapes.values())


def split_bundle[T: (Episode, Reference)](
    whole: T, seconds: dict[str, float] | None = None
) -> tuple[BundleHeader, Iterator[bytes]]:
    fields = {name: value for name, value in vars(flattened(whole)).items() if name not in PARTS}
    arrays = {name: fields.pop(name) for name, value in list(fields.items()) if isinstance(value, np.ndarray)}
    arrays |= {_TRACK + name: track for name, track in fields.pop("tracks").items()}
    episode = whole.index if isinstance(whole, Episode) else whole.episode

    def chunks() -> Iterator[bytes]:
        for name, array in arrays.items():
            flat = array.reshape(-1)
            for start in range(0, len(flat), CHUNK_VALUES):
                yield encode_segments({"episode": (episode,), "offset": (start,), name: flat[start:][:CHUNK_VALUES]})

    return BundleHeader(episode, fields, {name: array.shape for name, array in arrays.items()}, seconds or {}), chunks()


def join_bundle[T: (Episode, Reference)](kind: type[T], header: BundleHeader, chunks: Iterator[bytes]) -> T:
    """Takes from `chunks` until the arrays are full, passing over those of other episodes."""
    try:
        arrays: dict[str, Array] = {name: np.zeros(shape) for name, shape in header.shapes.items()}
        received: set[tuple[str, int]] = set()
        count = header.chunks
        while len(received) < count:
            parts = decode_segments(next(chunks))
            if whole_number(parts, "episode") == header.episode:
                start, (name, values) = whole_number(parts, "offset"), parts.popitem()
                arrays[name].reshape(-1)[start : start + len(values)] = values
                received.add((name, start))
        tracks = {name[len(_TRACK) :]: arrays.pop(name) for name in list(arrays) if name.startswith(_TRACK)}
        fields = {name: tuple(value) if isinstance(value, list) else value for name, value in header.fields.items()}
        return typed(kind(**fields, **arrays, tracks=tracks))  # type: ignore[arg-type]
    except (StopIteration, KeyError, ValueError, TypeError, AttributeError, MemoryError) as error:
        raise MalformedMessageError(f"The {kind.__name__.lower()}'s chunks do not fit its header.") from error


def batch_bundle(reference: Reference, most: int) -> Iterator[bytes]:
    """Its header and then its chunks, in at most `most` batches. There are none if the chunks are that few already."""
    header, chunks = split_bundle(reference)
    if header.chunks > most and (size := math.ceil(header.chunks / (most - 1))) <= _MOST_CHUNKS_A_BATCH:
        yield encode_batch([("header", encode_json(header))])
        for _ in range(0, header.chunks, size):
            yield encode_batch([("chunk", chunk) for chunk in itertools.islice(chunks, size)])


def join_batches(batches: Iterator[bytes]) -> Iterator[Reference]:
    """Each reference whose batches all came. One that lacks some is given up at the next header."""
    header, chunks = None, list[bytes]()
    for label, message in itertools.chain.from_iterable(map(decode_batch, batches)):
        if label == "header":
            header, chunks = decode_json(message, BundleHeader), []
        elif header:
            chunks.append(message)
            if len(chunks) == header.chunks:
                reference, header, chunks = join_bundle(Reference, header, iter(chunks)), None, []
                yield reference
