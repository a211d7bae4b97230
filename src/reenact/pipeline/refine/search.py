"""Planning an episode's commands over a receding horizon."""

import queue
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np

from reenact.data import Array, Command, Reference
from reenact.pipeline.refine.cost import Cost
from reenact.pipeline.refine.offsets import BASE, shortfall
from reenact.pipeline.refine.proposals import Proposals
from reenact.pipeline.refine.rollouts import Moment, Rollout, Rollouts
from reenact.robots import Robot
from reenact.wire.header import Header


@dataclass(frozen=True)
class Effort:
    horizon: int
    keep: int
    """Frames that are looked ahead, and how many of them are played before the next plan."""
    groups: int
    group: int
    """Candidates go in so many batches of this size. That does not depend on the threads, so neither do the bits."""
    rounds: int
    """Of candidates, for each plan. Where the cost is below `close`, one is enough."""
    close: float
    retries: int
    """How often it goes back from the same fall."""


EFFORTS = {
    "quick": Effort(horizon=40, keep=15, groups=2, group=5, rounds=1, close=0.0, retries=3),
    "thorough": Effort(horizon=40, keep=10, groups=4, group=4, rounds=3, close=0.035, retries=8),
}
FURTHEST_BACK = 150
"""In frames. The plan is kept so far ahead of the commands that have been sent."""
_WIDEST = 4.0


@dataclass(frozen=True)
class _Stage:
    """A moment of the plan, with what the rollout that led there knew of the future."""

    moment: Moment
    offsets: Array
    blend: Array
    qpos: Array


class Search:
    def __init__(
        self, robot: Robot, reference: Reference, header: Header, workers: Sequence[Rollouts], effort: Effort
    ) -> None:
        self._reference, self._layout, self._threads, self._effort = reference, header.layout, len(workers), effort
        self._cost, self._idle = Cost(robot, reference, header, workers[0].model), queue.SimpleQueue[Rollouts]()
        for worker in workers:
            self._idle.put(worker)
        self._proposals, self._past = (
            Proposals(robot, self._cost.weights),
            np.zeros((reference.frames, BASE + len(robot.joint_names))),
        )
        start = Moment(0, np.array(header.initial_state), None, np.zeros((2, self._cost.points, 3)))
        self._stages = [_Stage(start, self._past[:1], self._past[:1], np.zeros((0, header.layout.nq)))]
        self.commands: list[Command] = []
        self.states: list[Array] = []
        """The qpos after each command."""
        self._retries, self._trouble, self._may_fall, self._is_over = 0, -1, False, False

    def plan_past(self, frame: int) -> None:
        """Until the command at this frame can no longer change."""
        while not self._is_over and len(self.commands) < self._needed_at(frame):
            stage = self._stages[-1]
            best, blend = self._best_from(stage)
            reached = stage.moment.frame + len(best.qpos)
            if not best.is_whole and not self._may_fall:
                self._go_back(reached, frame)
                continue
            self._take(stage, best, blend)
            if self._may_fall and best.is_whole and reached > self._trouble + self._effort.horizon:
                self._may_fall = bool(self._cost.has_fallen(reached, best.qpos[-1:])[0])

    def _needed_at(self, frame: int) -> int:
        """How many commands. Into a fall, which may end the episode, it plans no further than it must."""
        return min(frame + (1 if self._may_fall else FURTHEST_BACK), self._reference.frames - 1)

    def _best_from(self, stage: _Stage) -> tuple[Rollout, Array]:
        """And the blend of all that were tried, which is worth trying next."""
        effort, now = self._effort, stage.moment
        horizon, count = min(effort.horizon, self._reference.frames - 1 - now.frame), effort.groups * effort.group
        retries = self._retries if now.frame <= self._trouble and not self._may_fall else 0
        offsets, blend = (each[np.arange(horizon).clip(max=len(each) - 1)] for each in (stage.offsets, stage.blend))
        qpos, tried = stage.qpos, list[Rollout]()
        for _ in range(effort.rounds + min(retries, 2) + 2 * (now.frame == 0)):
            frames = now.frame + 1 + np.arange(len(qpos))
            missed = shortfall(self._reference, frames, qpos, self._layout) if len(qpos) else 0 * offsets
            candidates = self._proposals.around((offsets + blend) / 2, missed, count, min(_WIDEST, 1.0 + retries))
            # The plan so far always takes part. Once it has, a longer step towards the blend takes its place.
            candidates[0] = self._proposals.bounded(1.5 * blend - 0.5 * offsets) if tried else offsets
            candidates[effort.group] = blend
            if not tried:  # The policy left alone takes part too: offsets that once helped may have come to harm.
                candidates[-1] = 0
            rolled = self._roll_out(now, candidates, may_drop=True)
            # If those in the lead all fell later, one that was dropped for being behind them may yet stay up.
            if not any(each.is_whole for each in (*tried, *rolled)) and any(each.was_dropped for each in rolled):
                again = self._roll_out(now, candidates, may_drop=False)
                rolled = again if any(each.is_whole for each in again) else rolled
            tried += rolled
            best = min(tried, key=lambda each: each.cost)
            offsets, blend, qpos = best.offsets, self._proposals.blend(best, tried), best.qpos
            if best.cost < effort.close:
                break
        return best, blend

    def _roll_out(self, now: Moment, candidates: Array, *, may_drop: bool) -> list[Rollout]:
        def run(group: Array) -> list[Rollout]:
            worker = self._idle.get()
            try:
                with np.errstate(all="ignore"):  # A candidate may blow up, and is then dropped.
                    keep = min(self._effort.keep, group.shape[1])
                    return worker.run(
                        self._cost, now, self._past, group, keep, may_fall=self._may_fall, may_drop=may_drop
                    )
            finally:
                self._idle.put(worker)

        # A controller is never told that its episode has ended, so no thread outlives a round.
        with ThreadPoolExecutor(self._threads) as pool:
            return [each for group in pool.map(run, np.split(candidates, self._effort.groups)) for each in group]

    def _go_back(self, fall: int, sent: int) -> None:
        """Further with each try. Once it has tried enough, it does what it can and lets the scene judge."""
        if fall > self._trouble:
            self._retries = 0
            self._trouble = fall + self._effort.horizon
        if self._retries == self._effort.retries:
            self._may_fall = True
            return
        self._retries += 1
        earliest = max(sent, fall - self._effort.horizon - self._retries * self._effort.keep)
        while len(self._stages) > 1 and self._stages[-2].moment.frame >= earliest:
            self._stages.pop()
        del self.commands[self._stages[-1].moment.frame :], self.states[self._stages[-1].moment.frame :]

    def _take(self, stage: _Stage, best: Rollout, blend: Array) -> None:
        keep = len(best.commands)
        self.commands += best.commands
        self.states += list(best.qpos[:keep].copy())
        self._past[stage.moment.frame : stage.moment.frame + keep] = best.offsets[:keep]
        if best.then is None:
            self._is_over = True
            return
        rest = slice(min(keep, len(best.offsets) - 1), None)
        self._stages.append(_Stage(best.then, best.offsets[rest], blend[rest], best.qpos[keep:]))
        del self._stages[: -FURTHEST_BACK // self._effort.keep - 2]
