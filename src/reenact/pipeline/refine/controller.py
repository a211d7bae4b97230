"""The controller that `--refine` puts round a tracker."""

import os
from dataclasses import replace

import numpy as np

from reenact.control.protocol import Batches, Controller
from reenact.data import Action, ControllerInfo, GiveUp, Reference, State
from reenact.pipeline.refine.rollouts import Rollouts
from reenact.pipeline.refine.search import EFFORTS, Search
from reenact.plugins import has_hook
from reenact.robots import Robot
from reenact.settings import ControlSettings
from reenact.wire.header import Header


def refined(
    tracker: Controller, info: ControllerInfo, robot: Robot, reference: Reference, settings: ControlSettings
) -> tuple[Controller, ControllerInfo]:
    """A controller that tracks no motion comes back as it is."""
    if not has_hook(tracker, Batches):
        return tracker, info
    return Refined(tracker, robot, reference, settings), replace(info, refined=settings.refine)


class Refined:
    """It plans ahead of the episode, and answers each state with the command that it found for it."""

    def __init__(self, tracker: Batches, robot: Robot, reference: Reference, settings: ControlSettings) -> None:
        self._robot, self._effort = robot, (effort := EFFORTS[settings.refine])
        threads = min(settings.threads or len(os.sched_getaffinity(0)), effort.groups)
        self._batches = [tracker.batch_of(effort.group, reference) for _ in range(threads)]

    def enter(self, header: Header) -> None:
        self._header = header

    def reset(self, reference: Reference, state: State) -> None:
        reference, header = reference.placed_at(state.root_pose), self._header
        workers = [Rollouts(header, batch, self._effort.group, reference, state) for batch in self._batches]
        self._search = Search(self._robot, reference, header, workers, self._effort)

    def step(self, state: State) -> Action:
        search, frame = self._search, state.frame
        if 0 < frame <= len(search.states) and not np.array_equal(search.states[frame - 1], state.qpos):
            return GiveUp("the simulation left the plan of --refine")
        search.plan_past(frame)
        return search.commands[min(frame, len(search.commands) - 1)]
