"""The search for a clip's grasps, hold by hold, on floating hands in physics."""

import copy
import math
import os
from dataclasses import dataclass, field, replace
from queue import SimpleQueue
from typing import Self

import numpy as np

from reenact.control.pd import Pd
from reenact.data import CONTROL_HZ, Array
from reenact.geometry.poses import compose, invert
from reenact.geometry.rotations import conjugate, rotate
from reenact.planning.grasps.attempts import Attempt, family_heads
from reenact.planning.grasps.grasp import Grasp, Proposer
from reenact.planning.grasps.hand import grasping_hand
from reenact.planning.grasps.holds import Hold, holds_of
from reenact.planning.grasps.paths import APPROACH_FRAMES, PathMaker, Taken
from reenact.planning.grasps.seeds import Seeds
from reenact.planning.grasps.shape import Shape, table_planes
from reenact.planning.grasps.site import Site
from reenact.planning.grasps.smoothing import denoised
from reenact.planning.grasps.trials import HOLDS, LOST, LOST_M, OBJECT, Trial, play
from reenact.planning.planner import Advance, Horizon
from reenact.retarget.clips.clip import Clip
from reenact.retarget.clips.reference import floating_reference
from reenact.robots import Robot, ServoedHands
from reenact.sim import Simulation, build_simulation
from reenact.sim.simulation import Snapshot
from reenact.threads import Threads

_ELITES, _PIECES, _LOW_M = 3, 2, 0.03
_TOGETHER_FRAMES = 10
_TURNS = (0, 1, 0, 2, 0, 1, 0, 3)
# On an arm, the hand starts this share of the way from the person's start to its grasp, and so within reach.
_ARMS_START = 0.75


@dataclass(frozen=True)
class GraspBudget:
    seeds: int
    trials: int
    """In each round: the grasps that are fitted, and the best of them that are played."""
    mutants: int
    """Of the best so far, in each round after the first."""
    rounds: int
    patience: int
    """How many more rounds look for a robust grasp once one holds."""
    for_arm: int
    """How many grasps that hold are wanted for an arm to choose from."""
    rehearsals: int
    """Of each on that arm."""


GRASP_BUDGETS = {"quick": GraspBudget(96, 6, 8, 5, 0, 3, 4), "thorough": GraspBudget(160, 8, 24, 16, 3, 8, 6)}


@dataclass
class GraspStage:
    frame: int
    number: int
    """Of the group of holds that comes next."""
    taken: tuple[Taken, ...]
    snapshot: Snapshot | None
    """None at the start, where the hand's pose depends on its grasp."""
    object_pose: Array
    has_held: bool = True
    """Whether every earlier group of holds kept the object on its path."""
    attempts: list[Attempt] = field(default_factory=list)
    proposers: list[Proposer] = field(default_factory=list)
    corrected: set[Attempt] = field(default_factory=set)
    """Those that have been tried again with a wrist that makes up for their sag."""
    rounds: int = 0
    rounds_held: int = 0


class GraspSearch:
    """Each call of `advance` is one round of drawing grasps around the best so far, fitting them and playing them."""

    def __init__(self, clip: Clip, owner: Robot, budget: GraspBudget, threads: int | None, longest_lead: float = np.inf) -> None:
        """`longest_lead` is the most by which the controller lets a finger's target lead the finger."""
        self.tried = 0
        self.budget, self._has_arm = budget, not isinstance(owner, ServoedHands)
        hands = {side: each.hand for side, each in clip.hands.items()}
        self._robot = owner if isinstance(owner, ServoedHands) else ServoedHands(owner, hands)
        self._hands = {side: grasping_hand(each, longest_lead) for side, each in clip.hands.items()}
        simulation = build_simulation(self._robot, floating_reference(clip, self._robot), Pd(self._robot).info)
        self._shape = Shape(simulation.physics.model, OBJECT, simulation.state.qpos)
        holds = self._holds_of(clip)
        self.lead_in = max(0, APPROACH_FRAMES - holds[0].first) if holds else 0
        """The frames that are put before the clip, so that the first approach has its time."""
        self.holds = [hold._replace(first=hold.first + self.lead_in, last=hold.last + self.lead_in) for hold in holds]
        self.clip = clip = replace(clip, motion=clip.motion.take(np.arange(-self.lead_in, clip.motion.frames).clip(0)))
        assert clip.motion.object is not None
        self._path, self._groups = clip.motion.object, _groups(self.holds)
        self._makers = {
            side: PathMaker(hand, self._shape, clip.motion.hands[side], self._path, clip.table_z)
            for side, hand in self._hands.items()
        }
        self._threads, self._workers = Threads(threads, budget.trials), SimpleQueue[tuple[Simulation, Pd]]()
        reference, rule = floating_reference(clip, self._robot), simulation.rule
        for _ in range(self._threads.count):
            self._workers.put((Simulation(simulation.header, copy.copy(simulation.physics.model), rule, reference), Pd(self._robot)))
        self.horizon, self.last_frame = Horizon(frames=0, keep=1, retries=budget.rounds - 1), clip.motion.frames - 1
        self.first = self.latest = GraspStage(0, 0, (), None, self._path[0])

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._threads.close()

    def advance(self, stage: GraspStage, retries: int, *, is_wary: bool) -> Advance[GraspStage]:
        self.latest, budget = stage, self.budget
        end = self._groups[stage.number + 1][0] if stage.number + 1 < len(self._groups) else self.last_frame
        if is_wary:
            self._round(stage, end)
        held = [each for each in family_heads(stage.attempts) if each.holds]
        stage.rounds_held += bool(held)
        is_enough = any(each.is_robust for each in held) or stage.rounds_held > budget.patience
        is_enough &= len(held) >= (budget.for_arm if self._has_arm and end == self.last_frame else 1)
        # No grasp brings back an object that is far from its path before the hand comes.
        is_enough |= math.dist(stage.object_pose[:3], self._path[stage.frame, :3]) > LOST_M
        if is_wary and not is_enough:
            return Advance([], None, stage.frame, is_whole=False, is_in_danger=False)
        if not stage.attempts:
            return Advance([], None, stage.frame, is_whole=True, is_in_danger=False)
        best = stage.attempts[0]
        trial = best.trial if best.holds else self._play(stage, best.taken, end, gives_up=False)
        pose = trial.qpos[-1, self._robot.model.nq :][:7]
        then = GraspStage(end, stage.number + 1, best.taken, trial.then, pose, stage.has_held and best.holds) if trial.then else None
        return Advance(trial.commands, then, end, is_whole=True, is_in_danger=False)

    def played(self, taken: tuple[Taken, ...]) -> Clip:
        """The clip with these grasps."""
        hands = {
            side: maker.path(
                [hold for hold in self.holds if hold.side == side],
                [each for each in taken if each.hold.side == side],
                _ARMS_START * self._has_arm,
            )
            for side, maker in self._makers.items()
        }
        return replace(self.clip, motion=replace(self.clip.motion, hands=hands))

    def _round(self, stage: GraspStage, end: int) -> None:
        budget, holds = self.budget, self._groups[stage.number][1]
        stage.proposers = stage.proposers or [Proposer(self._site(hold), hold.first) for hold in holds]
        boldness = min(1.0, 0.3 + 0.25 * stage.rounds)
        elites = stage.attempts[: _ELITES * (stage.rounds % 2)]
        found: list[list[Grasp]] = []
        for place, proposer in enumerate(stage.proposers, len(stage.taken)):
            seeds = proposer.seeds(budget.seeds, boldness, [each.taken[place].grasp for each in elites])
            pieces = self._threads.map(lambda n: proposer.fit(Seeds(*(each[n::_PIECES] for each in seeds))), _PIECES)  # noqa: B023
            found.append(proposer.best(np.vstack(pieces), budget.trials, boldness))
        stage.rounds += 1
        # An object that another hand is moving is met on its recorded path.
        is_resting = not any(each.first < holds[0].first <= each.last for each in self.holds)
        poses = [stage.object_pose if is_resting and hold.first - holds[0].first < _TOGETHER_FRAMES else self._path[hold.first] for hold in holds]
        plans = [(*stage.taken, *map(Taken, holds, grasps, poses)) for grasps in zip(*found, strict=False)]

        if self._try(stage, plans, end) or not stage.attempts:
            return
        for number in range(0, budget.mutants * (stage.rounds > 1), _PIECES):
            if self._try(stage, [self._child(stage, number + n) for n in range(_PIECES)], end):
                return

    def _has_enough(self, stage: GraspStage) -> bool:
        return sum(each.is_robust for each in family_heads(stage.attempts)) >= (self.budget.for_arm if self._has_arm else 1)

    def _child(self, stage: GraspStage, number: int) -> tuple[Taken, ...]:
        """Of the best attempt of a family. Families take turns, the best most often."""
        heads = [each for each in family_heads(stage.attempts) if not each.is_robust] or stage.attempts
        parent = heads[min(_TURNS[number % len(_TURNS)], len(heads) - 1)]
        new, qpos = parent.taken[len(stage.taken) :], parent.trial.qpos
        if not parent.holds and parent.trial.error < LOST and parent not in stage.corrected:
            stage.corrected.add(parent)
            frames, poses = stage.frame + np.arange(len(qpos)), qpos[:, self._robot.model.nq :][:, :7]
            return (*stage.taken, *(self._makers[each.hold.side].with_sag(each, frames, poses) for each in new))
        return (*stage.taken, *(each._replace(grasp=by.mutant(each.grasp)) for each, by in zip(new, stage.proposers, strict=True)))

    def _try(self, stage: GraspStage, plans: list[tuple[Taken, ...]], end: int) -> bool:
        """Play the plans two at a time, so that the result does not depend on the threads. True if one will do."""

        def attempt(plan: tuple[Taken, ...]) -> Attempt:
            trial, new = self._play(stage, plan, end), plan[len(stage.taken) :]
            is_robust = trial.error < HOLDS and self._play(stage, plan, end, stressed_from=new[0].hold.first + 15).error < 1
            return Attempt(plan, trial, is_robust, float(np.mean([each.grasp.from_person_m for each in new])))

        for start in range(0, len(plans), _PIECES):
            made = self._threads.map(lambda n: attempt(plans[start + n]), min(_PIECES, len(plans) - start))  # noqa: B023
            if os.environ.get("DBG"):
                for n, a in enumerate(made): print(stage.rounds, a.family%1000, round(a.trial.error,2), round(a.trial.mean_error,2), a.trial.debug, a.is_robust, round(a.from_person_m,3), a.taken[-1].sag is not None)
            self.tried += len(made)
            stage.attempts = sorted([*stage.attempts, *made], key=lambda each: each.rank)
            if self._has_enough(stage):
                return True
        return False

    def _play(self, stage: GraspStage, taken: tuple[Taken, ...], end: int, stressed_from: int | None = None, gives_up: bool = True) -> Trial:
        reference, (simulation, controller) = floating_reference(self.played(taken), self._robot), self._workers.get()
        try:
            if stage.snapshot:
                simulation.restore(stage.snapshot)
            else:
                simulation.restart()
                simulation.start(reference.teleport_to(0, simulation.state).qpos)
            return play(simulation, controller, reference, end, stressed_from=stressed_from, gives_up=gives_up)
        finally:
            self._workers.put((simulation, controller))

    def _relative(self, clip: Clip, side: str) -> Array:
        """(T, ·) the person's hand as `q` in the object's frame."""
        assert clip.motion.object is not None
        hand = clip.motion.hands[side]
        return np.c_[compose(invert(clip.motion.object), hand.wrist), hand.fingers[:, self._hands[side].hand.leaders]]

    def _holds_of(self, clip: Clip) -> list[Hold]:
        motion = clip.motion
        assert motion.object is not None
        pads = {side: hand.pads_in(self._relative(clip, side))[0] for side, hand in self._hands.items()}
        gaps = {side: self._shape.probe(each)[0].min(axis=1) for side, each in pads.items()}
        hinges = np.array([*motion.object_joints.values()]).reshape(-1, motion.frames).T
        path = denoised(motion.object)
        return holds_of(path, self._shape.heights(path, clip.table_z), gaps, hinges)

    def _site(self, hold: Hold) -> Site:
        path, table_z = self._path[hold.first : hold.last + 1], self.clip.table_z
        heights = self._shape.heights(path, table_z)
        ends = [0, -1] if heights[-1] < _LOW_M else [0]
        planes = table_planes(path[ends], table_z)
        planes[:, 3] += heights[ends].clip(max=0)
        ups = rotate(conjugate(path[np.linspace(0, len(path) - 1, 4).astype(int), 3:]), (0, 0, 1))
        early = np.linspace(hold.first + 5, min(hold.last, hold.first + CONTROL_HZ // 2), 5).astype(int)
        helping = [each.side for each in self.holds if each.side != hold.side and each.first - _TOGETHER_FRAMES < hold.first and hold.last < each.last + _TOGETHER_FRAMES]
        pads = [self._hands[side].pads_in(self._relative(self.clip, side)[early])[0].mean(axis=0) for side in helping]
        person = self._relative(self.clip, hold.side)[early]
        return Site(self._hands[hold.side], self._shape, planes, ups, person, np.reshape(pads, (-1, 3)), self._has_arm)


def _groups(holds: list[Hold]) -> list[tuple[int, list[Hold]]]:
    """Holds whose approaches overlap are searched together. Each group has the frame from which it changes the path."""
    groups: list[tuple[int, list[Hold]]] = []
    for number, hold in enumerate(holds):
        earlier = [each.last for each in holds[:number] if each.side == hold.side]
        start = max(hold.first - APPROACH_FRAMES, (hold.first + earlier[-1]) // 2 if earlier else 0)
        if groups and start < groups[-1][1][0].first:
            groups[-1][1].append(hold)
        else:
            groups.append((start if groups else 0, [hold]))
    return groups
