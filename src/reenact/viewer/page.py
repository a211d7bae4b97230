"""The HUD, pad and timeline over Viser's canvas, and their messages to and from the server.

Viser has no public way to add an element, so this uses its private socket; pyproject.toml pins its minor version. A
page reports ten times a second and gets updates only while it does, so a stuck page builds no backlog.
"""

import math
import time
from collections.abc import Callable
from importlib.resources import files
from typing import Any

import msgspec
import viser
from viser import _messages

from reenact.data.text import json_bytes
from reenact.viewer.pad import SILENCE_SECONDS

_FILES = ("page.css", "page.js", "timeline.js")
_END_SECONDS = 2.0


class Input(msgspec.Struct, frozen=True):
    pad: tuple[float, float] | None = None
    """The knob's offset in radii, right and up."""
    keys: tuple[float, float, float] | None = None
    seek: float | None = None
    action: str = ""
    lane: int | None = None
    """The finding to mark."""
    has_ended: bool = False
    """Whether the page has shown all that was sent before the end."""


class Page:
    def __init__(self, server: viser.ViserServer, on_input: Callable[[int, Input], None]) -> None:
        """`on_input` runs in Viser's thread. A page that closes gives a last, empty input."""
        self._server, self._on_input = server, on_input
        self._heard: dict[int, float] = {}
        self._sent: dict[int, dict[str, Any]] = {}
        self._ended: set[int] = set()
        style, *scripts = ((files(__package__) / name).read_text(encoding="utf-8") for name in _FILES)
        self._script = "\n".join([f"const STYLE = {msgspec.json.encode(style).decode()};", *scripts])
        server._websock_server.register_handler(_messages.GuiUpdateMessage, self._hear)
        server.on_client_connect(self._greet)
        server.on_client_disconnect(self._part)

    @property
    def is_watched(self) -> bool:
        return bool(self._sent)

    def show(self, **parts: Any) -> None:
        """Send each page the parts that have changed. Each goes to the script function of the same name."""
        now, clients = time.monotonic(), self._server.get_clients()
        for number, sent in list(self._sent.items()):
            news = {name: part for name, part in parts.items() if name not in sent or sent[name] != part}
            if news and number in clients and now - self._heard.get(number, 0) < 2 * SILENCE_SECONDS:
                sent.update(news)
                _run(clients[number], f"window.reenact.show({json_bytes(news).decode()})")

    def forget_sent(self) -> None:
        """Make the next `show` send all its parts to every page, including silent ones."""
        for number, sent in list(self._sent.items()):
            sent.clear()
            self._heard[number] = math.inf

    def end(self) -> None:
        """Announce the end and wait briefly for each page to confirm, since a stopping server drops unsent data."""
        self.show(has_ended=True)
        deadline = time.monotonic() + _END_SECONDS
        while set(self._sent) - self._ended and time.monotonic() < deadline:
            time.sleep(0.02)

    async def _greet(self, client: viser.ClientHandle) -> None:
        _run(client, self._script)
        self._sent[client.client_id] = {}

    async def _part(self, client: viser.ClientHandle) -> None:
        self._sent.pop(client.client_id, None)
        self._heard.pop(client.client_id, None)
        self._on_input(client.client_id, Input())

    def _hear(self, client: int, message: _messages.GuiUpdateMessage) -> None:
        if message.uuid == "reenact":
            try:
                given = msgspec.convert(message.updates, Input)
            except msgspec.ValidationError:
                given = Input()
            self._heard[client] = max(time.monotonic(), self._heard.get(client, 0))
            if given.has_ended:
                self._ended.add(client)
            self._on_input(client, given)


def _run(client: viser.ClientHandle, source: str) -> None:
    client._websock_connection.queue_message(_messages.RunJavascriptMessage(source=source))
