"""Serialised messages end to end in one `std_msgs/UInt8MultiArray`. `layout.dim` gives the label and size of each."""

from collections.abc import Iterator, Sequence

from reenact.wire.cdr import CdrReader, CdrWriter


def encode_batch(messages: Sequence[tuple[str, bytes]]) -> bytes:
    writer = CdrWriter()
    writer.layout([(label, len(message)) for label, message in messages])
    writer.uint32(sum(len(message) for _, message in messages))
    return b"".join([bytes(writer), *(message for _, message in messages)])


def decode_batch(data: bytes) -> Iterator[tuple[str, bytes]]:
    reader = CdrReader(data)
    parts, _size = reader.layout(), reader.uint32()
    for label, size in parts:
        yield label, data[reader.skip(size) : reader.offset]
