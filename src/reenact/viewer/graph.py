"""The source that follows a running graph."""

import time
from typing import Protocol

from reenact.data import Outcome, Reference, State
from reenact.viewer.loaded_trace import ghost_of
from reenact.viewer.snapshot import Rows, ShownScene, Snapshot, header_rows
from reenact.wire.cdr import MalformedMessageError
from reenact.wire.exchange import decode_state, episode_of
from reenact.wire.header import Header, decode_header
from reenact.wire.text import decode_json
from reenact.wire.topics import RESET

_STALE_SECONDS = 2.0
_RESULT_SECONDS = 1.0
"""How long a result that was sent may take to get here."""


class Transport(Protocol):
    """Access to a graph's messages. `scene` and `state` return the newest unread message, and never block."""

    reference: Reference | None
    results: list[bytes]
    """Every result message received, in order."""

    def scene(self) -> bytes | None: ...
    def state(self) -> bytes | None: ...
    def has_publisher(self) -> bool: ...


class LiveGraph:
    def __init__(self, transport: Transport) -> None:
        self._transport, self._take, self._heard = transport, 0, 0.0
        self.header: Header | None = None
        self.state: State | None = None
        self.setup: ShownScene | None = None
        self._results: dict[int, str] = {}
        """The headline of each episode that has ended."""
        self._begun: set[int] = set()
        self._results_read, self._is_ending = 0, False

    def listen(self) -> None:
        if message := self._transport.scene():
            self._begin(decode_header(message))
        for message in self._transport.results[self._results_read :]:
            outcome = decode_json(message, Outcome)
            if outcome.complete or not str(outcome.failure).startswith(RESET):
                self._results[outcome.episode] = outcome.headline
            self._results_read += 1
        if not self.header:
            return
        reference = self._transport.reference
        if reference and reference.episode == self.header.episode and self.setup and not self.setup.reference:
            self.setup = ShownScene(self.header.scene, reference=reference)
        try:
            if (message := self._transport.state()) and episode_of(message) == self.header.episode:
                self.state, self._heard = decode_state(message, self.header.layout, self.header.rates), time.monotonic()
        except MalformedMessageError:  # The state belongs to a scene that has not arrived yet.
            return

    def advance(self, seconds: float) -> Snapshot:
        self.listen()
        header, state = self.header, self.state
        if not (header and state and self.setup):
            return Snapshot(alert="Waiting for a graph to publish sim/scene and sim/state.", results=self._rows({}))
        result, silence = self._results.get(header.episode), time.monotonic() - self._heard
        is_stale = silence > _STALE_SECONDS and not result
        if not result and self._is_interrupted(silence):
            result, is_stale = f"interrupted at {state.time:.2f} s", False
        elif not result:
            result = "not known: the viewer ended first" if self._is_ending else "running"
        return Snapshot(
            setup=self.setup,
            qpos=state.qpos,
            qvel=state.qvel,
            time=state.time,
            frame=state.frame,
            take=self._take,
            ghost=ghost_of(self.setup.reference, state, self._start or state),
            left={"time": f"{state.time:.2f} s"},
            right=header_rows(header, result),
            results=self._rows({header.episode: result}),
            alert=f"No state for {silence:.0f} s." if is_stale else "",
            is_stale=is_stale,
        )

    def await_result(self) -> None:
        """Wait briefly for the episode's result, as a launch stops the viewer as soon as the run ends."""
        deadline, self._is_ending = time.monotonic() + 1.5 * _RESULT_SECONDS, True
        self.listen()
        while self.header and self.header.episode not in self._results and time.monotonic() < deadline:
            time.sleep(0.02)
            self.listen()

    def close(self) -> None:
        pass

    def _is_interrupted(self, silence: float) -> bool:
        """Return whether the graph has stopped. Silence alone may be a pause, and a killed node stays listed."""
        is_silent, has_left = silence > _RESULT_SECONDS, not self._transport.has_publisher()
        return (is_silent or has_left) if self._is_ending else (is_silent and has_left)

    def _rows(self, current: dict[int, str]) -> Rows:
        """Return a result row for each episode, or none while there is only one episode."""
        results = self._results | current
        return {f"episode {number}": text for number, text in results.items()} if results.keys() - current else {}

    def _begin(self, header: Header) -> None:
        if header.episode in self._begun & self._results.keys():  # This is another run.
            self._results, self._begun = {}, set()
        self._begun.add(header.episode)
        self.header, self.setup = header, ShownScene(header.scene)
        self._take, self._heard = self._take + 1, time.monotonic()
        self.state = self._start = header.first_state()
