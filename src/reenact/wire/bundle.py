"""A whole episode or reference as messages: one JSON header, then its arrays in chunks of bounded size."""

import dataclasses
import itertools
import math
from collections.abc import Iterator
from typing import Any

import msgspec
import numpy as np

from reenact.data import Array, Episode, Reference, map_series, series_of
from reenact.wire.batch import decode_batch, encode_batch
from reenact.wire.cdr import MalformedMessageError
from reenact.wire.format_1 import migrated_fields
from reenact.wire.header import FORMAT
from reenact.wire.segments import decode_segments, encode_segments, whole_number
from reenact.wire.text import decode_json, encode_json, to_plain

CHUNK_VALUES = 1 << 15
# 128 MiB, which is half of the largest message that a trace may hold.
_MOST_CHUNKS_A_BATCH = 512


@dataclasses.dataclass
class BundleHeader:
    episode: int
    fields: dict[str, Any]
    """The dataclass as JSON, with the name of each array in that array's place."""
    shapes: dict[str, tuple[int, ...]]
    seconds: dict[str, float] = dataclasses.field(default_factory=dict)
    """The wall time that each stage so far took."""
    format: int = 1
    """Defaults to 1, as headers of format 1 have no such field."""

    def __post_init__(self) -> None:
        """Migrate format 1. msgspec reports a ValueError from here as a validation error."""
        if self.format == 1:
            try:
                self.fields, self.format = migrated_fields(self.fields, self.shapes), FORMAT
            except (KeyError, TypeError, AttributeError) as error:
                raise ValueError(f"its fields are not those of a reference ({error})") from error

    @property
    def chunks(self) -> int:
        return sum(math.ceil(math.prod(shape) / CHUNK_VALUES) for shape in self.shapes.values())


def split_bundle[T: (Episode, Reference)](
    whole: T, seconds: dict[str, float] | None = None
) -> tuple[BundleHeader, Iterator[bytes]]:
    arrays, fields = series_of(whole), to_plain(map_series(whole, lambda path, _: path))
    episode = whole.index if isinstance(whole, Episode) else whole.episode

    def chunks() -> Iterator[bytes]:
        for name, array in arrays.items():
            flat = array.reshape(-1)
            for start in range(0, len(flat), CHUNK_VALUES):
                yield encode_segments({"episode": (episode,), "offset": (start,), name: flat[start:][:CHUNK_VALUES]})

    shapes = {name: array.shape for name, array in arrays.items()}
    return BundleHeader(episode, fields, shapes, seconds or {}, FORMAT), chunks()


def join_bundle[T: (Episode, Reference)](kind: type[T], header: BundleHeader, chunks: Iterator[bytes]) -> T:
    """Rebuild an episode or reference, reading `chunks` until it is complete and skipping other episodes' chunks."""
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
        return msgspec.convert(header.fields, kind, dec_hook=lambda _, name: _array(name, arrays))
    except (StopIteration, KeyError, ValueError, TypeError, AttributeError, MemoryError) as error:
        raise MalformedMessageError(f"The {kind.__name__.lower()}'s chunks do not fit its header.") from error


def _array(name: str | list[Any], arrays: dict[str, Array]) -> Array:
    """Return the array called `name`. Format 1 stores the approach's values inline, in place of a name."""
    return arrays[name] if isinstance(name, str) else np.array(name, float)


def batch_bundle(reference: Reference, most: int) -> Iterator[bytes]:
    """Yield a reference's header and chunks in at most `most` batches, or nothing if it has that few chunks."""
    header, chunks = split_bundle(reference)
    if header.chunks > most and (size := math.ceil(header.chunks / (most - 1))) <= _MOST_CHUNKS_A_BATCH:
        yield encode_batch([("header", encode_json(header))])
        for _ in range(0, header.chunks, size):
            yield encode_batch([("chunk", chunk) for chunk in itertools.islice(chunks, size)])


def join_batches(batches: Iterator[bytes]) -> Iterator[Reference]:
    """Yield each reference whose batches all arrived. An incomplete one is dropped at the next header."""
    header, chunks = None, list[bytes]()
    for label, message in itertools.chain.from_iterable(map(decode_batch, batches)):
        if label == "header":
            header, chunks = decode_json(message, BundleHeader), []
        elif header:
            chunks.append(message)
            if len(chunks) == header.chunks:
                reference, header, chunks = join_bundle(Reference, header, iter(chunks)), None, []
                yield reference
