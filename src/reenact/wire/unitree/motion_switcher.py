"""The `CheckMode` call of Unitree's motion switcher, which tells whether a built-in controller is active."""

import contextlib
import time
from functools import cache
from typing import Any

import msgspec

from reenact.wire.unitree.link import Link, final_struct

_CHECK_MODE = 1001
_REQUEST, _RESPONSE = "rt/api/motion_switcher/request", "rt/api/motion_switcher/response"
_REPEAT_SECONDS = 0.25


class _Mode(msgspec.Struct):
    name: str
    form: Any = "0"


class ModeClient:
    def __init__(self, link: Link) -> None:
        self._requests, self._responses = _endpoints(link, _REQUEST, _RESPONSE)
        self._id, self._asked = time.monotonic_ns(), -_REPEAT_SECONDS
        self.mode: str | None = None
        """The name of the active built-in controller: empty if it is released, and None until the robot answers."""

    def poll(self) -> None:
        """Update `mode` without blocking. The request is repeated, as it is lost until DDS has matched both sides."""
        types = _types()
        for response in self._responses.take(32):
            if not isinstance(response, types["Response_"]):
                continue
            if response.header.identity.id == self._id and not response.header.status.code:
                with contextlib.suppress(msgspec.DecodeError):
                    self.mode = msgspec.json.decode(response.data, type=_Mode).name
        if time.monotonic() - self._asked > _REPEAT_SECONDS:
            identity, self._asked = types["RequestIdentity_"](self._id, _CHECK_MODE), time.monotonic()
            header = types["RequestHeader_"](identity, types["RequestLease_"](0), types["RequestPolicy_"](0, False))
            self._requests.write(types["Request_"](header, "{}", []))


class ModeServer:
    """Answers `CheckMode` for the simulated robot."""

    def __init__(self, link: Link) -> None:
        self._responses, self._requests = _endpoints(link, _RESPONSE, _REQUEST)

    def answer(self, mode: str) -> None:
        types = _types()
        for request in self._requests.take(32):
            if isinstance(request, types["Request_"]) and request.header.identity.api_id == _CHECK_MODE:
                header = types["ResponseHeader_"](request.header.identity, types["ResponseStatus_"](0))
                self._responses.write(types["Response_"](header, msgspec.json.encode(_Mode(mode)).decode(), []))


def _endpoints(link: Link, written: str, read: str) -> tuple[Any, Any]:
    from cyclonedds.core import Policy, Qos
    from cyclonedds.pub import DataWriter
    from cyclonedds.sub import DataReader
    from cyclonedds.topic import Topic

    kinds = {_REQUEST: _types()["Request_"], _RESPONSE: _types()["Response_"]}
    out, back = (Topic(link.participant, name, kinds[name]) for name in (written, read))
    # Other clients share both topics, so more than the newest message is kept.
    return DataWriter(link.participant, out), DataReader(link.participant, back, Qos(Policy.History.KeepLast(32)))


@cache
def _types() -> dict[str, Any]:
    from cyclonedds.idl import types

    sequence: Any = types.sequence
    made, binary = dict[str, Any](), sequence[types.uint8]

    def declare(name: str, **fields: Any) -> Any:
        made[name] = final_struct("unitree_api", name, fields)
        return made[name]

    identity = declare("RequestIdentity_", id=types.int64, api_id=types.int64)
    lease = declare("RequestLease_", id=types.int64)
    policy = declare("RequestPolicy_", priority=types.int32, noreply=bool)
    header = declare("RequestHeader_", identity=identity, lease=lease, policy=policy)
    declare("Request_", header=header, parameter=str, binary=binary)
    header = declare("ResponseHeader_", identity=identity, status=declare("ResponseStatus_", code=types.int32))
    declare("Response_", header=header, data=str, binary=binary)
    return made
