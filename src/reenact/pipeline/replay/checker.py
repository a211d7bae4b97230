"""Checking an episode on another core while it is played."""

import contextlib
import os
from collections.abc import Iterator
from typing import Any

import numpy as np

from reenact.background import Background, can_use_other_core
from reenact.checks import check_run
from reenact.checks.survey import Survey
from reenact.data import Outcome, Reference
from reenact.pipeline.replay.verdict import checked_outcome, run_of
from reenact.robots import Robot
from reenact.settings import CheckSettings
from reenact.sim import Simulation

_FEWEST_TICKS, _BATCH_TICKS = 1000, 64


def uses_other_core(simulation: Simulation) -> bool:
    """Return whether to use a second process. For a short episode, starting one costs more than it saves."""
    return (simulation.ticks or 0) >= _FEWEST_TICKS and can_use_other_core()


class Checker(contextlib.ExitStack):
    """Computes `checked_outcome` incrementally. The simulation waits for it only at the end."""

    def __init__(self, simulation: Simulation, robot: Robot, reference: Reference, settings: CheckSettings) -> None:
        super().__init__()
        self._simulation, self._about, self._sent, self._due = simulation, (robot, reference, settings), 0, 1
        self._worker = self.enter_context(Background(self._check)) if uses_other_core(simulation) else None

    def follow(self) -> None:
        """Send new frames to the worker when it is idle. Call this after each tick."""
        if self._worker and (tick := self._simulation.state.tick) >= self._due:
            self._due = tick + _BATCH_TICKS
            if self._worker.is_idle:
                self._send(self._worker)

    def outcome(self) -> Outcome:
        if not self._worker:
            return checked_outcome(self._simulation, *self._about)
        self._send(self._worker)
        return self._worker.result()

    def _send(self, worker: Background[Outcome]) -> None:
        simulation, new = self._simulation, slice(self._sent, len(self._simulation.qpos_by_frame))
        frames = new, simulation.qpos_by_frame[new], simulation.effort_by_frame[new]
        worker.send((*frames, simulation.was_teleported, simulation.outcome))
        self._sent = new.stop

    def _check(self, messages: Iterator[Any]) -> Outcome:
        os.nice(5)  # Recording is more urgent.
        robot, reference, settings = self._about
        survey = Survey(run := run_of(self._simulation, robot, reference))
        if run.header.controller.name != "kinematic":
            _ = survey.reference_contacts
        qpos, effort = (np.empty((reference.frames, size)) for size in (run.model.nq, run.model.nu))
        while True:
            new, qpos[new], effort[new], was_teleported, outcome = next(messages)
            run.qpos, run.effort = qpos[: new.stop], None if was_teleported else effort[: new.stop]
            if outcome:
                return check_run(outcome, run, settings, survey)
            survey.catch_up()
