"""Planning an episode's commands over a receding horizon, and going back from a failure."""

import os
import queue
from collections import deque
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace

import numpy as np

from reenact.data import Array, Command
from reenact.kinematics.collisions import CollisionModel
from reenact.planning.actions import ActionSpace
from reenact.planning.costs import LEAD_IN, Cost, body_poses
from reenact.planning.optimisers import Guess, Optimiser
from reenact.planning.rollouts import Node, Rollout, Rollouts
from reenact.progress import progress_bar
from reenact.robots import Robot
from reenact.sim import Simulation


@dataclass(frozen=True)
class SearchBudget:
    horizon: int
    keep: int
    """Frames that are looked ahead, and how many of them are kept before the next plan."""
    groups: int
    group: int
    """Candidates go in so many batches of this size. That does not depend on the threads, so neither do the bits."""
    rounds: int
    """Of candidates, for each plan."""
    good_enough_m: float
    """The cost under which a plan needs no more rounds."""
    retries: int
    """How often it goes back from the same failure."""


BUDGETS = {
    "quick": SearchBudget(horizon=40, keep=15, groups=2, group=5, rounds=1, good_enough_m=0.0, retries=3),
    "thorough": SearchBudget(horizon=40, keep=10, groups=4, group=4, rounds=3, good_enough_m=0.035, retries=8),
}
_FURTHEST_BACK_FRAMES, _WIDEST = 150, 4.0


class Planner:
    def __init__(
        self,
        robot: Robot,
        simulation: Simulation,
        cost: Cost,
        space: ActionSpace,
        optimiser: Optimiser,
        budget: SearchBudget,
        threads: int | None = None,
    ) -> None:
        """`simulation` is at its first state, and is not stepped."""
        self._columns, self._optimiser, self._budget = space.columns, optimiser, budget
        self._threads = min(threads or len(os.sched_getaffinity(0)), budget.groups)
        self._idle = queue.SimpleQueue[Rollouts]()
        for _ in range(self._threads):
            scene = CollisionModel(robot, simulation.physics.model)
            self._idle.put(Rollouts(simulation, scene, cost, space.driver(budget.group), budget.group))
        self._last_frame = (simulation.ticks or 1) - 1
        self._past = np.zeros((self._last_frame + 1, len(space.columns.parts)))
        start = Node(simulation.snapshot(), None, body_poses(scene, np.tile(simulation.state.qpos, (LEAD_IN, 1))))
        guess = Guess(0, self._past[:1].copy(), self._past[:1].copy(), np.zeros((0, simulation.header.layout.nq)))
        self._stages = deque([(start, guess)], maxlen=_FURTHEST_BACK_FRAMES // budget.keep + 2)
        self._retries, self._failure_frame, self._is_wary = 0, -1, True

    def plan(self) -> list[Command]:
        """The commands up to the episode's end, or up to a failure that it could not avoid."""
        commands: list[Command] = []
        with ThreadPoolExecutor(self._threads) as self._pool, progress_bar("refining", self._last_frame) as bar:
            while (node := self._stages[-1][0]).frame < self._last_frame:
                best, guess = self._best_from(*self._stages[-1])
                reached, keep = node.frame + len(best.qpos), len(best.commands)
                if self._is_wary and not best.is_whole:
                    self._go_back(reached)
                    continue
                commands[node.frame :] = best.commands
                if not best.then:
                    break
                self._past[node.frame : node.frame + keep] = best.actions[:keep]
                rest = slice(min(keep, len(best.actions) - 1), None)
                self._stages.append(
                    (best.then, Guess(best.then.frame, guess.best[rest], guess.promising[rest], best.qpos[keep:]))
                )
                if best.is_whole and not best.is_in_danger and reached > self._failure_frame + self._budget.horizon:
                    self._is_wary = True
                bar.update(max(0, best.then.frame - bar.n))
        return commands

    def _best_from(self, node: Node, guess: Guess) -> tuple[Rollout, Guess]:
        budget, bounded = self._budget, self._columns.bounded
        frames = np.arange(min(budget.horizon, self._last_frame - node.frame)).clip(max=len(guess.best) - 1)
        guess, tried = replace(guess, best=guess.best[frames], promising=guess.promising[frames]), list[Rollout]()
        retries = self._retries if node.frame <= self._failure_frame and self._is_wary else 0
        for _ in range(budget.rounds + min(retries, 2) + 2 * (node.frame == 0)):
            candidates = self._optimiser.propose(guess, budget.groups * budget.group, min(_WIDEST, 1.0 + retries))
            # The best so far always takes part. Once it has, a longer step towards the estimate takes its place.
            candidates[0] = 1.5 * guess.promising - 0.5 * guess.best if tried else guess.best
            candidates[budget.group] = guess.promising
            if not tried:  # The controller left alone takes part too: actions that once helped may have come to harm.
                candidates[-1] = 0
            rolled = self._roll_out(node, candidates := bounded(candidates), prunes=True)
            # If those in the lead all failed later, one that was pruned for being behind them may yet get through.
            if not any(each.is_whole for each in (*tried, *rolled)) and any(each.was_pruned for each in rolled):
                rolled = self._roll_out(node, candidates, prunes=False)
            tried += rolled
            best = min(tried, key=lambda each: each.cost)
            guess = Guess(node.frame, best.actions, bounded(self._optimiser.estimate(best, tried)), best.qpos)
            if best.cost < budget.good_enough_m:
                break
        return best, guess

    def _roll_out(self, node: Node, candidates: Array, *, prunes: bool) -> list[Rollout]:
        def run(group: Array) -> list[Rollout]:
            rollouts, keep = self._idle.get(), min(self._budget.keep, group.shape[1])
            try:
                with np.errstate(all="ignore"):  # A candidate may blow up.
                    return rollouts.run(node, self._past, group, keep, is_wary=self._is_wary, prunes=prunes)
            finally:
                self._idle.put(rollouts)

        return [each for group in self._pool.map(run, np.split(candidates, self._budget.groups)) for each in group]

    def _go_back(self, failure_frame: int) -> None:
        """Further with each try. Once it has tried enough, it does what it can and lets the scene judge."""
        budget = self._budget
        if failure_frame > self._failure_frame:
            self._retries, self._failure_frame = 0, failure_frame + budget.horizon
        if self._retries == budget.retries:
            self._is_wary = False
            return
        self._retries += 1
        earliest = failure_frame - budget.horizon - self._retries * budget.keep
        while len(self._stages) > 1 and self._stages[-2][0].frame >= earliest:
            self._stages.pop()
