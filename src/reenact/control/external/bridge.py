"""The process that stands in for the robot on DDS.

It is separate so that its heartbeat continues through any reset, recording or rendering in its parent.
"""

import contextlib
import signal
import socket
import subprocess
import sys
import weakref
from multiprocessing.connection import Connection

import msgspec

from reenact.errors import InputError, ReenactError
from reenact.wire.stream import encode_switches
from reenact.wire.unitree.link import TYPES, Link, require_packages

HEARTBEAT_SECONDS = 0.01
_COMMANDS = [topic for topic in TYPES if topic.endswith("cmd")]


class _Request(msgspec.Struct, array_like=True):
    states: dict[str, bytes]
    stream: list[bytes]


class Bridge:
    def __init__(self, domain: int, port: int) -> None:
        require_packages()
        ours, theirs = socket.socketpair()
        with theirs:
            command = [sys.executable, "-P", "-m", __name__, str(theirs.fileno()), str(domain), str(port)]
            process = subprocess.Popen(command, pass_fds=[theirs.fileno()])
        self._connection = Connection(ours.detach())
        self.close = weakref.finalize(self, _close, self._connection, process)
        if problem := self._receive():
            raise InputError(problem.decode())

    def exchange(self, states: dict[str, bytes], stream: list[bytes]) -> dict[str, bytes]:
        """Publish `states` on DDS and `stream` on ZMQ. Return the commands received since the last call."""
        with contextlib.suppress(OSError):
            self._connection.send_bytes(msgspec.msgpack.encode(_Request(states, stream)))
        return msgspec.msgpack.decode(self._receive(), type=dict[str, bytes])

    def _receive(self) -> bytes:
        try:
            return self._connection.recv_bytes()
        except (EOFError, OSError) as error:
            raise ReenactError("The process that speaks to the external controller has died.") from error


def _close(connection: Connection, process: "subprocess.Popen[bytes]") -> None:
    connection.close()
    process.wait()


def _serve(parent: Connection, domain: int, port: int) -> None:
    import zmq

    with zmq.Context() as context, context.socket(zmq.PUB) as publisher:
        publisher.linger = 200
        try:
            publisher.bind(f"tcp://127.0.0.1:{port}")
        except zmq.ZMQError as error:
            parent.send_bytes(
                f"Cannot listen on port {port}: {error.strerror}. Choose another --external-port.".encode()
            )
            return
        link, states = Link(domain), dict[str, bytes]()
        parent.send_bytes(b"")
        with contextlib.suppress(EOFError, OSError):
            while True:
                if parent.poll(HEARTBEAT_SECONDS):
                    request = msgspec.msgpack.decode(parent.recv_bytes(), type=_Request)
                    heard = {topic: data for topic in _COMMANDS if (data := link.newest(topic))}
                    parent.send_bytes(msgspec.msgpack.encode(heard))
                    states = request.states
                    for message in request.stream:
                        publisher.send(message)
                for topic, data in states.items():
                    link.send(topic, data)
        publisher.send(encode_switches(start=False, stop=True, planner=True))


if __name__ == "__main__":
    # It ends when its parent closes the connection, however that came about.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    _serve(Connection(int(sys.argv[1])), int(sys.argv[2]), int(sys.argv[3]))
