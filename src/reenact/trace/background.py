"""A recorder that writes from another core."""

import contextlib
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from reenact.background import Background
from reenact.data import Outcome, Reference, State
from reenact.trace.folders import REPORT, episode_folder
from reenact.trace.recorder import FLUSH_SECONDS, FLUSH_TICKS, Recorder, cause_of, prepare_recording
from reenact.trace.recovery import close_cut_off
from reenact.wire.header import Header


class BackgroundRecorder(contextlib.AbstractContextManager["BackgroundRecorder"]):
    """A `Recorder` in a forked process. Each batch waits for the previous flush, so a kill loses at most two."""

    def __init__(self, run: Path, header: Header, reference: Reference, seconds: dict[str, float]) -> None:
        def record(messages: Iterator[Any]) -> None:
            with Recorder(run, header, reference, seconds) as recorder:
                while not isinstance(message := next(messages), Outcome | str):
                    for (tick, step, at, command), qpos, qvel in zip(*message, strict=True):
                        state = State(header.episode, tick, step, at, qpos, qvel, header.layout, header.rates)
                        recorder.add(state, command)
                    recorder.flush()
                if isinstance(message, Outcome):
                    recorder.close(message)
                else:
                    recorder.cut_short(message)

        self.folder, self._is_open = episode_folder(run, header.episode), True
        self._pending: list[tuple[State, bytes | None]] = []
        prepare_recording(run, header)
        self._writer = Background(record)
        try:
            self._writer.wait()
        except BaseException as error:
            with self._writer:
                self._writer.end_with(cause_of(error))
            raise
        self._sent_at = time.perf_counter()

    def __exit__(self, kind: type[BaseException] | None, error: BaseException | None, _: object) -> None:
        with self._writer:
            if self._is_open:
                self._writer.end_with(self._batch(), cause_of(error))
        if not (self.folder / REPORT).exists():
            with contextlib.suppress(OSError):  # The first error is the one to show.
                close_cut_off(self.folder, cause_of(error))

    def add(self, state: State, command: bytes | None = None) -> None:
        self._pending.append((state, command))
        if len(self._pending) >= FLUSH_TICKS or time.perf_counter() - self._sent_at >= FLUSH_SECONDS:
            self.flush()

    def flush(self) -> None:
        self._writer.wait()
        self._writer.send(self._batch())

    def close(self, outcome: Outcome) -> None:
        self.flush()
        self._writer.send(outcome)
        self._writer.result()
        self._is_open = False

    def _batch(self) -> tuple[object, ...]:
        """Remove and return the pending ticks as columns, which pickle much faster than states."""
        pending, self._pending, self._sent_at = self._pending, [], time.perf_counter()
        qpos, qvel = np.array([state.qpos for state, _ in pending]), np.array([state.qvel for state, _ in pending])
        return [(state.tick, state.step, state.time, command) for state, command in pending], qpos, qvel
