"""The search for a clip's grasps, hold by hold, on floating hands in physics."""

import copy
import math
from dataclasses import dataclass, field
from functools import partial
from queue import SimpleQueue
from typing import Self

import numpy as np

from reenact.control.pd import Pd
from reenact.data import Array
from reenact.data.parts import OBJECT
from reenact.planning.grasps.attempts import Attempt, family_heads
from reenact.planning.grasps.grasp import Grasp, Proposer
from reenact.planning.grasps.handling import TOGETHER_FRAMES, Handling
from reenact.planning.grasps.paths import Taken
from reenact.planning.grasps.seeds import Seeds
from reenact.planning.grasps.shape import Shape
from reenact.planning.grasps.trials import HOLDS, LOST, LOST_M, Trial, play
from reenact.planning.planner import Advance, Horizon
from reenact.retarget.clips.clip import Clip
from reenact.retarget.clips.reference import floating_reference
from reenact.robots import Robot, ServoedHands
from reenact.sim import Simulation, build_simulation
from reenact.sim.simulation import Snapshot
from reenact.threads import Threads

# Work is always cut into the same pieces, so that the result does not depend on the number of threads.
_PIECES = 2
_ELITES, _STRESSED_AFTER_FRAMES, _NEAR_M = 3, 15, 0.04
# The order, by rank, in which the families are mutated.
_TURNS = (0, 1, 0, 2, 0, 1, 0, 3)

Plan = tuple[Taken, ...]


@dataclass(frozen=True)
class GraspBudget:
    seeds: int
    trials: int
    """The numbers of grasps that each round fits, and simulates."""
    mutants: int
    """The number of mutants of the best grasps, in each round after the first."""
    rounds: int
    patience: int
    """Once a grasp holds, the number of further rounds that look for a robust one near the person's."""
    for_arm: int
    """The number of successful grasps to find for an arm to choose from."""
    rehearsals: int
    """The number of trials of each grasp on that arm."""


GRASP_BUDGETS = {
    "quick": GraspBudget(seeds=96, trials=6, mutants=8, rounds=5, patience=0, for_arm=3, rehearsals=4),
    "thorough": GraspBudget(seeds=160, trials=8, mutants=24, rounds=16, patience=3, for_arm=8, rehearsals=6),
}


@dataclass
class GraspStage:
    frame: int
    number: int
    """The index of the next group of holds."""
    taken: Plan
    snapshot: Snapshot | None
    """None at the start, where the hand's pose depends on its grasp."""
    object_pose: Array
    has_held: bool = True
    """Whether every earlier group of holds kept the object on its path."""
    attempts: list[Attempt] = field(default_factory=list)
    """Sorted with the best first."""
    proposers: list[Proposer] = field(default_factory=list)
    corrected: set[Attempt] = field(default_factory=set)
    """The attempts that were already retried with a wrist correction for their slip."""
    rounds: int = 0
    rounds_held: int = 0


class GraspSearch:
    """Each round fits new grasps and plays them, and then plays mutants of the best so far."""

    def __init__(
        self, clip: Clip, owner: Robot, budget: GraspBudget, threads: int | None, longest_lead: float = np.inf
    ) -> None:
        hands = {side: each.hand for side, each in clip.hands.items()}
        self._robot = robot = owner if isinstance(owner, ServoedHands) else ServoedHands(owner, hands)
        first = build_simulation(robot, floating_reference(clip, robot), Pd(robot).info)
        shape = Shape(first.physics.model, OBJECT, first.state.qpos)
        self.handling = handling = Handling(clip, shape, longest_lead, has_arm=robot is not owner)
        self._groups, self._place = handling.groups(), first.header.layout.objects[OBJECT].pose
        self.budget, self.tried, self._wanted = budget, 0, budget.for_arm if handling.has_arm else 1
        self._threads, self._workers = Threads(threads, _PIECES), SimpleQueue[tuple[Simulation, Pd]]()
        reference = floating_reference(handling.clip, robot)
        for _ in range(self._threads.count):
            simulation = Simulation(first.header, copy.copy(first.physics.model), first.rule, reference)
            self._workers.put((simulation, Pd(robot)))
        self.horizon, self.last_frame = Horizon(frames=0, keep=1, retries=0), reference.frames - 1
        self.first = self.latest = GraspStage(0, 0, (), None, handling.path[0])

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._threads.close()

    def advance(self, stage: GraspStage, retries: int, *, is_wary: bool) -> Advance[GraspStage]:
        """Search the next group of holds. The search never backtracks, so it returns its best when the rounds end."""
        self.latest, budget = stage, self.budget
        end = self._groups[stage.number + 1][0] if stage.number + 1 < len(self._groups) else self.last_frame
        # No grasp brings back an object that is far from its path before the hand comes.
        is_hopeless = math.dist(stage.object_pose[:3], self.handling.path[stage.frame, :3]) > LOST_M
        while stage.rounds < (1 if is_hopeless else budget.rounds):
            self._round(stage, end)
            held = [each for each in family_heads(stage.attempts) if each.holds]
            stage.rounds_held += bool(held)
            is_good = self._has_enough(stage) or stage.rounds_held > budget.patience
            if is_good and len(held) >= (self._wanted if end == self.last_frame else 1):
                break
        best = stage.attempts[0]
        trial = best.trial if best.holds else self._play(stage, best.taken, end, gives_up=False)
        pose, has_held = trial.qpos[-1, self._place], stage.has_held and best.holds
        then = GraspStage(end, stage.number + 1, best.taken, trial.then, pose, has_held) if trial.then else None
        return Advance(trial.commands, then, end, is_whole=True, is_in_danger=False)

    def _round(self, stage: GraspStage, end: int) -> None:
        stage.rounds += 1
        if self._try(stage, self._new_plans(stage), end):
            return
        for number in range(0, self.budget.mutants * (stage.rounds > 1), _PIECES):
            if self._try(stage, [self._child(stage, number + n) for n in range(_PIECES)], end):
                return

    def _new_plans(self, stage: GraspStage) -> list[Plan]:
        """Propose new grasps, further from the person's in each round. Every second round also varies the best."""
        handling, holds = self.handling, self._groups[stage.number][1]
        stage.proposers = stage.proposers or [Proposer(handling.site(hold), hold.first) for hold in holds]
        boldness, elites = min(1.0, 0.05 + 0.25 * stage.rounds), stage.attempts[: _ELITES * (1 - stage.rounds % 2)]
        if stage.rounds_held and not handling.has_arm:  # Look for a grasp nearer to the person's.
            boldness = 0.05
        found: list[list[Grasp]] = []
        for place, proposer in enumerate(stage.proposers, len(stage.taken)):
            seeds = proposer.seeds(self.budget.seeds, boldness, [each.taken[place].grasp for each in elites])
            pieces = self._threads.map(partial(_fitted_piece, proposer, seeds), _PIECES)
            found.append(proposer.best(np.vstack(pieces), self.budget.trials, boldness))
        # An object that another hand is moving is met on its recorded path.
        first = holds[0].first
        is_resting = not any(each.first < first <= each.last for each in handling.holds)
        poses = [
            stage.object_pose if is_resting and hold.first - first < TOGETHER_FRAMES else handling.path[hold.first]
            for hold in holds
        ]
        return [(*stage.taken, *map(Taken, holds, grasps, poses)) for grasps in zip(*found, strict=False)]

    def _child(self, stage: GraspStage, number: int) -> Plan:
        """Return a variation of the best attempt in a family that is not yet robust."""
        heads = [each for each in family_heads(stage.attempts) if not each.is_robust] or stage.attempts
        parent = heads[min(_TURNS[number % len(_TURNS)], len(heads) - 1)]
        new, poses = parent.taken[len(stage.taken) :], parent.trial.qpos[:, self._place]
        if not parent.holds and parent.trial.error < LOST and parent not in stage.corrected:
            stage.corrected.add(parent)
            frames = stage.frame + np.arange(len(poses))
            return *stage.taken, *(self.handling.makers[each.hold.side].with_sag(each, frames, poses) for each in new)
        pairs = zip(new, stage.proposers, strict=True)
        return *stage.taken, *(each._replace(grasp=proposer.mutant(each.grasp)) for each, proposer in pairs)

    def _try(self, stage: GraspStage, plans: list[Plan], end: int) -> bool:
        """Simulate the plans, and return True as soon as there are enough good grasps."""
        for start in range(0, len(plans), _PIECES):
            some = plans[start : start + _PIECES]
            made = self._threads.map(partial(self._attempt, stage, some, end), len(some))
            self.tried += len(made)
            stage.attempts = sorted([*stage.attempts, *made], key=lambda each: each.rank)
            if self._has_enough(stage):
                return True
        return False

    def _has_enough(self, stage: GraspStage) -> bool:
        robust = [each for each in family_heads(stage.attempts) if each.is_robust]
        return len(robust) >= self._wanted and robust[0].from_person_m < _NEAR_M

    def _attempt(self, stage: GraspStage, plans: list[Plan], end: int, number: int) -> Attempt:
        plan = plans[number]
        trial, new = self._play(stage, plan, end), plan[len(stage.taken) :]
        stressed_from = new[0].hold.first + _STRESSED_AFTER_FRAMES
        is_robust = trial.error < HOLDS and self._play(stage, plan, end, stressed_from).error < 1
        return Attempt(plan, trial, is_robust, float(np.mean([each.grasp.from_person_m for each in new])))

    def _play(
        self, stage: GraspStage, plan: Plan, end: int, stressed_from: int | None = None, *, gives_up: bool = True
    ) -> Trial:
        reference = floating_reference(self.handling.played(plan), self._robot)
        simulation, controller = self._workers.get()
        try:
            if stage.snapshot:
                simulation.restore(stage.snapshot)
            else:
                simulation.restart()
                simulation.start(reference.teleport_to(0, simulation.state).qpos)
            return play(simulation, controller, reference, end, stressed_from=stressed_from, gives_up=gives_up)
        finally:
            self._workers.put((simulation, controller))


def _fitted_piece(proposer: Proposer, seeds: Seeds, piece: int) -> Array:
    return proposer.fit(Seeds(*(each[piece::_PIECES] for each in seeds)))
