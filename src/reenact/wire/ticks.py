"""`/sim/ticks`: a run of states with the commands that took effect between them, in one `UInt8MultiArray`.

`data` is serialised messages end to end, and `layout.dim` labels each `command` or `state` and gives its size.
"""

from collections.abc import Iterator, Sequence

from reenact.wire.cdr import CdrReader, CdrWriter

type Tick = tuple[bytes | None, bytes]
"""The command that led to a state, if any, and the state."""


def encode_ticks(ticks: Sequence[Tick]) -> bytes:
    parts = [part for tick in ticks for part in zip(("command", "state"), tick, strict=True) if part[1]]
    data = b"".join(message or b"" for _, message in parts)
    writer = CdrWriter()
    writer.layout([(label, len(message or b"")) for label, message in parts])
    writer.uint32(len(data))
    writer.raw(data)
    return bytes(writer)


def decode_ticks(data: bytes) -> Iterator[Tick]:
    reader = CdrReader(data)
    parts, _size, command = reader.layout(), reader.uint32(), None
    for label, size in parts:
        message = data[reader.skip(size) : reader.offset]
        if label == "state":
            yield command, message
        command = message if label == "command" else None
