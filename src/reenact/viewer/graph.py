"""The source that follows a running graph."""

import time
from typing import Protocol

from reenact.data import Outcome, Reference, State
from reenact.viewer.loaded_trace import ghost_of
from reenact.viewer.snapshot import ShownScene, Snapshot, header_rows
from reenact.wire.cdr import MalformedMessageError
from reenact.wire.exchange import decode_state, episode_of
from reenact.wire.header import Header, decode_header
from reenact.wire.text import decode_json


class Transport(Protocol):
    """Each method gives the newest message that has not been taken yet, and never waits."""

    reference: Reference | None

    def scene(self) -> bytes | None: ...
    def state(self) -> bytes | None: ...
    def result(self) -> bytes | None: ...


class LiveGraph:
    def __init__(self, transport: Transport) -> None:
        self._transport, self._take, self._heard = transport, 0, 0.0
        self.header: Header | None = None
        self.state: State | None = None
        self.setup: ShownScene | None = None
        self._outcome: Outcome | None = None

    def listen(self) -> None:
        if message := self._transport.scene():
            self._begin(decode_header(message))
        if not self.header:
            return
        reference = self._transport.reference
        if reference and reference.episode == self.header.episode and self.setup and not self.setup.reference:
            self.setup = ShownScene(self.header.scene, reference=reference)
        try:
            if (message := self._transport.state()) and episode_of(message) == self.header.episode:
                self.state, self._heard = decode_state(message, self.header.layout, self.header.rates), time.monotonic()
        except MalformedMessageError:  # Of a scene that has not arrived yet.
            return
        if (message := self._transport.result()) and (outcome := decode_json(message, Outcome)):
            self._outcome = outcome if outcome.episode == self.header.episode and outcome.complete else None

    def advance(self, seconds: float) -> Snapshot:
        self.listen()
        header, state = self.header, self.state
        if not (header and state and self.setup):
            return Snapshot(alert="Waiting for a graph to publish sim/scene and sim/state.")
        silence = time.monotonic() - self._heard
        is_stale = silence > 2 and not self._outcome
        return Snapshot(
            setup=self.setup,
            qpos=state.qpos,
            qvel=state.qvel,
            time=state.time,
            frame=state.frame,
            take=self._take,
            ghost=ghost_of(self.setup.reference, state, self._start or state),
            left={"time": f"{state.time:.2f} s"},
            right=header_rows(header, self._outcome.headline if self._outcome else "running"),
            alert=f"No state for {silence:.0f} s." if is_stale else "",
            is_stale=is_stale,
        )

    def close(self) -> None:
        pass

    def _begin(self, header: Header) -> None:
        self.header, self.setup, self._outcome = header, ShownScene(header.scene), None
        self._take, self._heard = self._take + 1, time.monotonic()
        self.state = self._start = header.first_state()
