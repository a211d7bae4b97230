"""A real run as a trace. It is written by a thread of its own, so that the disk never holds up a watchdog."""

import dataclasses
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple

from reenact.data import Array, Command, Failure, FailureKind, Outcome
from reenact.hardware.checks import Rehearsal
from reenact.trace import Recorder
from reenact.wire.exchange import encode_command


class Measurement(NamedTuple):
    time: float
    """When the robot measured it, in seconds since the motion began."""
    position: Array
    velocity: Array
    effort: Array
    """Position, velocity and effort are each (J,)."""
    root: tuple[Array, Array] | None = None
    """A floating base's pose and velocity."""


class HardwareRecorder:
    def __init__(self, rehearsal: Rehearsal, run: Path, approach: float, slowdown: float) -> None:
        rehearsed, self._writer = rehearsal.trace.header, ThreadPoolExecutor(1)
        steps = rehearsed.rates.steps_per_frame
        header = dataclasses.replace(
            rehearsed,
            source="hardware",
            initial_state=(),
            controller=dataclasses.replace(rehearsed.controller, wall_clock=True, steps_per_tick=steps),
            settings=rehearsed.settings | {"approach_seconds": approach, "slowdown": slowdown},
            inputs=rehearsed.inputs | {"rehearsal": rehearsal.trace.contents.digest, "trajectory": rehearsal.digest},
            notes=("Measured: the commanded joints and a G1's orientation. All else is as planned, or as it began.",),
        )
        self._recorder = Recorder(run, header)
        self._last = next(rehearsal.trace.states())
        self._command: bytes | None = None
        self._writes: list[Future[Any]] = []
        self.ticks = 0

    def add(self, slot: int, command: Command, measured: Measurement) -> None:
        """Record the state at frame `slot` and the command sent in answer. A repeated measurement is skipped."""
        if self.ticks and measured.time <= self._last.time:
            return
        layout, qpos, qvel = self._last.layout, self._last.qpos.copy(), self._last.qvel.copy()
        qpos[layout.qpos_index], qvel[layout.qvel_index] = measured.position, measured.velocity
        if measured.root and layout.root:
            qpos[layout.root.pose], qvel[layout.root.velocity] = measured.root
        step, time = slot * self._last.rates.steps_per_frame, max(0.0, measured.time)
        self._last = dataclasses.replace(
            self._last, tick=self.ticks, step=step, time=time, qpos=qpos, qvel=qvel, effort=measured.effort
        )
        self._writes = [each for each in self._writes if not each.done() or each.exception()]
        self._writes.append(self._writer.submit(self._recorder.add, self._last, self._command))
        self._command, self.ticks = encode_command(self._last, command), self.ticks + 1

    def close(self, stopped_by: str | None) -> Path:
        self._writer.shutdown()
        with self._recorder:
            for write in self._writes:
                write.result()
            time = self._last.time
            failure = Failure(FailureKind.STOPPED, f"stopped at {time:.2f} s: {stopped_by}", time)
            self._recorder.close(Outcome.of(self._last.episode, self.ticks, failure if stopped_by else None))
        return self._recorder.folder
