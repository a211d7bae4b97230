"""Searching a horizon by rolling out an optimiser's candidates, on threads."""

import queue
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from reenact.data import Array
from reenact.kinematics.collisions import CollisionModel
from reenact.planning.actions import ActionSpace
from reenact.planning.costs import LEAD_IN, Cost, body_poses
from reenact.planning.optimisers import Guess, Optimiser
from reenact.planning.planner import Advance, Horizon
from reenact.planning.rollouts import Node, Rollout, Rollouts
from reenact.robots import Robot
from reenact.sim import Simulation
from reenact.threads import Threads


@dataclass(frozen=True)
class SamplingBudget:
    horizon: Horizon
    groups: int
    group: int
    """The number and size of the candidate batches. They, and so the results, do not depend on the thread count."""
    rounds: int
    """The number of sampling rounds for each plan."""
    good_enough_m: float
    """The cost under which a plan needs no more rounds."""


SAMPLING_BUDGETS = {
    "quick": SamplingBudget(Horizon(frames=40, keep=15, retries=3), groups=2, group=5, rounds=1, good_enough_m=0.0),
    "thorough": SamplingBudget(
        Horizon(frames=40, keep=10, retries=8), groups=4, group=4, rounds=3, good_enough_m=0.035
    ),
}
_WIDEST = 4.0


@dataclass(frozen=True)
class _Stage:
    node: Node
    guess: Guess

    @property
    def frame(self) -> int:
        return self.node.frame


class SamplingSearch:
    """The sampling search. As a context manager, it stops its threads on exit."""

    def __init__(
        self,
        robot: Robot,
        simulation: Simulation,
        cost: Cost,
        space: ActionSpace,
        optimiser: Optimiser,
        budget: SamplingBudget,
        threads: int | None = None,
    ) -> None:
        """`simulation` is at its first state, and is not stepped."""
        self._columns, self._optimiser, self._budget, self.horizon = space.columns, optimiser, budget, budget.horizon
        self._idle, self._threads = queue.SimpleQueue[Rollouts](), Threads(threads, budget.groups)
        for _ in range(self._threads.count):
            scene = CollisionModel(robot, simulation.physics.model)
            self._idle.put(Rollouts(simulation, scene, cost, space.driver(budget.group), budget.group))
        self.last_frame = (simulation.ticks or 1) - 1
        self._past = np.zeros((self.last_frame + 1, len(space.columns.parts)))
        start = Node(simulation.snapshot(), None, body_poses(scene, np.tile(simulation.state.qpos, (LEAD_IN, 1))))
        guess = Guess(0, self._past[:1].copy(), self._past[:1].copy(), np.zeros((0, simulation.header.layout.nq)))
        self.first = _Stage(start, guess)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._threads.close()

    def advance(self, stage: _Stage, retries: int, *, is_wary: bool) -> Advance[_Stage]:
        best, guess = self._best_from(stage.node, stage.guess, retries, is_wary=is_wary)
        keep, then = len(best.commands), None
        if best.then and (best.is_whole or not is_wary):
            self._past[stage.frame : stage.frame + keep] = best.actions[:keep]
            rest = slice(min(keep, len(best.actions) - 1), None)
            then = _Stage(best.then, Guess(best.then.frame, guess.best[rest], guess.promising[rest], best.qpos[keep:]))
        return Advance(best.commands, then, stage.frame + len(best.qpos), best.is_whole, best.is_in_danger)

    def _best_from(self, node: Node, guess: Guess, retries: int, *, is_wary: bool) -> tuple[Rollout, Guess]:
        budget, bounded = self._budget, self._columns.bounded
        frames = np.arange(min(self.horizon.frames, self.last_frame - node.frame)).clip(max=len(guess.best) - 1)
        guess, tried = replace(guess, best=guess.best[frames], promising=guess.promising[frames]), list[Rollout]()
        for _ in range(budget.rounds + min(retries, 2) + 2 * (node.frame == 0)):
            candidates = self._optimiser.propose(guess, budget.groups * budget.group, min(_WIDEST, 1.0 + retries))
            # The first round includes the best actions so far. Later rounds try a longer step towards the estimate.
            candidates[0] = 1.5 * guess.promising - 0.5 * guess.best if tried else guess.best
            candidates[budget.group] = guess.promising
            if not tried:  # Also try no action, since offsets that once helped may now do harm.
                candidates[-1] = 0
            rolled = self._roll_out(node, candidates := bounded(candidates), is_wary=is_wary, prunes=True)
            # If the leading candidates all failed later, one that was pruned may still succeed.
            if not any(each.is_whole for each in (*tried, *rolled)) and any(each.was_pruned for each in rolled):
                rolled = self._roll_out(node, candidates, is_wary=is_wary, prunes=False)
            tried += rolled
            best = min(tried, key=lambda each: each.cost)
            guess = Guess(node.frame, best.actions, bounded(self._optimiser.estimate(best, tried)), best.qpos)
            if best.cost < budget.good_enough_m:
                break
        return best, guess

    def _roll_out(self, node: Node, candidates: Array, *, is_wary: bool, prunes: bool) -> list[Rollout]:
        groups = np.split(candidates, self._budget.groups)

        def run(number: int) -> list[Rollout]:
            group = groups[number]
            rollouts, keep = self._idle.get(), min(self.horizon.keep, group.shape[1])
            try:
                with np.errstate(all="ignore"):  # A candidate may blow up.
                    return rollouts.run(node, self._past, group, keep, is_wary=is_wary, prunes=prunes)
            finally:
                self._idle.put(rollouts)

        return [each for group in self._threads.map(run, len(groups)) for each in group]
