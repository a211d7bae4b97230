"""Searching a horizon with iLQR, and playing its start on a branch of the simulation."""

import copy
from dataclasses import dataclass, replace
from statistics import median
from typing import Self

import numpy as np
from threadpoolctl import threadpool_limits

from reenact.control.planned import PlannedServos
from reenact.data import Command
from reenact.kinematics.collisions import CollisionModel
from reenact.planning.carrying.guide import Guide
from reenact.planning.ilqr.kernels.structure import Objective
from reenact.planning.ilqr.mechanism import mechanism_of
from reenact.planning.ilqr.optimiser import LEAST_DAMPING, Ilqr, Plan
from reenact.planning.ilqr.targets import Targets
from reenact.planning.ilqr.tracking import CLEARANCE_M, FOLLOWING, STAYING_UP, TrackingWeights, tracking_objective
from reenact.planning.planner import Advance, Horizon
from reenact.robots import Robot
from reenact.scenes.servo_law import write_gains
from reenact.sim import Simulation, Snapshot


@dataclass(frozen=True)
class IlqrBudget:
    horizon: Horizon
    iterations: tuple[int, int]
    """The minimum and maximum per horizon. Past the minimum, the search continues while the cost falls quickly."""
    tail_iterations: int
    """The iterations on the last ticks alone, each time the horizon grows."""
    pieces: int
    """The number of linearisations per tick."""
    slack: float
    """A step may raise the cost by this factor. The best plan so far has often just been lucky with its impacts."""
    weights: TrackingWeights
    grips: int
    """How many ways of holding an object are tried, each with a plan of its own, until one is good."""


# With the same weights, a thorough search would spend its iterations on smoothness alone.
_CLOSER = replace(FOLLOWING, links=360.0, local=260.0, soles=90.0, acceleration_linear_from_rad_s=1.1)
ILQR_BUDGETS = {
    "quick": IlqrBudget(
        Horizon(35, 5, retries=3), (1, 3), tail_iterations=1, pieces=2, slack=1.0, weights=FOLLOWING, grips=4
    ),
    "thorough": IlqrBudget(
        Horizon(50, 5, retries=6), (6, 8), tail_iterations=2, pieces=4, slack=1.3, weights=_CLOSER, grips=6
    ),
}
_TAIL_TICKS, _QUICK_FALL, _RETRY_NOISE_RAD = 14, 0.8, 0.02
_KEPT_LOAD = 0.8
"""The fraction of the last ticks' load offset with which new ticks are initialised."""
_DANGER_RATIO, _HARMLESS_COST = 4.0, 5.0
"""A plan is in danger if its mean cost exceeds both this multiple of recent plans' and the harmless cost."""
_LEASH_M = 0.15


@dataclass(frozen=True)
class _Stage:
    snapshot: Snapshot
    plan: Plan
    objective: Objective
    """The objective under which the plan's costs were computed."""
    recent_costs: tuple[float, ...] = ()

    @property
    def frame(self) -> int:
        return self.plan.frame


class IlqrSearch:
    """The iLQR search. As a context manager, it limits BLAS to one thread, and stops its own threads on exit."""

    def __init__(
        self,
        robot: Robot,
        simulation: Simulation,
        servos: PlannedServos,
        budget: IlqrBudget,
        threads: int | None = None,
        guide: Guide | None = None,
    ) -> None:
        """`simulation` is at its first state, and is not stepped."""
        assert simulation.reference and simulation.ticks
        self._budget, self.horizon, self.last_frame = budget, budget.horizon, simulation.ticks - 1
        self.simulation, header, model = simulation.branch(), simulation.header, copy.copy(simulation.physics.model)
        self._command = served = Command(position=robot.home, kp=servos.kp, kd=servos.kd)
        if header.perturbation:
            served = header.perturbation.as_served(served)
        write_gains(model, served.kp, served.kd)
        model.actuator_delay[:] = 0  # The kernels' states have no past controls.
        locked = header.layout.qvel_index[robot.index(robot.fingers)].tolist()
        for name in header.layout.objects.keys() - simulation.reference.objects.keys():
            locked += range(model.nv)[header.layout.objects[name].velocity]
        mechanism = mechanism_of(simulation, model, servos.is_planned, locked)
        scene = CollisionModel(robot, model)
        targets = Targets(simulation, scene, guide)
        self._following, self._staying_up = (
            tracking_objective(targets, scene, header.layout, mechanism, servos.rating, weights)
            for weights in (budget.weights, STAYING_UP)
        )
        self._servos, self._leash_m = mechanism.servos, _LEASH_M * targets.size
        scene.model.opt.o_margin = CLEARANCE_M * targets.size
        self._ilqr = Ilqr(model, scene.model, mechanism, self.horizon.frames, threads)
        self.first = _Stage(
            simulation.snapshot(), self._ilqr.start(0, simulation.physics.when_served()), self._following
        )
        self._latest: _Stage | None = self.first
        self._random = np.random.default_rng(0)

    def __enter__(self) -> Self:
        self._blas = threadpool_limits(1, "blas")
        return self

    def __exit__(self, *_: object) -> None:
        self._blas.restore_original_limits()
        self._ilqr.close()

    def advance(self, stage: _Stage, retries: int, *, is_wary: bool) -> Advance[_Stage]:
        self.simulation.restore(stage.snapshot)
        state, objective = self.simulation.physics.when_served(), self._objective_now(is_wary=is_wary)
        plan: Plan | None = stage.plan
        if stage is not self._latest:  # The planner has backtracked to this stage, so start a new plan.
            plan = self._ilqr.start(stage.frame, state)
        elif objective is not stage.objective or not np.array_equal(state[0], stage.plan.path.qpos[0]):
            plan = self._ilqr.extended(objective, stage.plan, stage.plan.path.targets[:0], state)
        noise, self._latest = _RETRY_NOISE_RAD * (stage is not self._latest), None
        ticks = min(self.horizon.frames, self.last_frame - stage.frame)
        plan = self._solved(objective, plan, ticks, retries, noise) if plan is not None else None
        if plan is None:
            return Advance([], None, stage.frame + ticks, is_whole=False, is_in_danger=True)
        cost = plan.cost / float(plan.factors.sum())
        is_in_danger = cost > max(_HARMLESS_COST, _DANGER_RATIO * median(stage.recent_costs or [cost]))
        if is_in_danger and is_wary:
            return Advance([], None, stage.frame + ticks, is_whole=False, is_in_danger=True)
        commands, simulation = self._play(plan), self.simulation
        if simulation.outcome:
            return Advance(commands, None, simulation.state.frame, not simulation.failure, is_in_danger)
        rest = plan.part(len(commands), ticks)
        self._latest = _Stage(simulation.snapshot(), rest, objective, (*stage.recent_costs[-9:], cost))
        return Advance(commands, self._latest, stage.frame + ticks, is_whole=True, is_in_danger=is_in_danger)

    def _objective_now(self, *, is_wary: bool) -> Objective:
        """Return the objective, shifted towards a robot that has fallen behind so that it does not dive to catch up."""
        objective, state = self._following if is_wary else self._staying_up, self.simulation.state
        behind = state.root_pose[:2] - objective.point_paths[state.frame, 0, :2]
        if (distance := float(np.hypot(*behind))) <= self._leash_m:
            return objective
        return objective._replace(shift=np.r_[behind * (1 - self._leash_m / distance), 0.0])

    def _solved(self, objective: Objective, plan: Plan, ticks: int, retries: int, noise: float) -> Plan | None:
        """Extend `plan` to `ticks` and optimise it, a few ticks at a time, as servos alone balance only briefly."""
        while True:
            known, end = len(plan), min(ticks, len(plan) + self.horizon.keep)
            unloaded = objective.targets[plan.frame : plan.frame + end, self._servos]
            loads = (plan.path.targets - unloaded[:known])[-6:-1]  # The very last target has hardly any effect.
            targets = unloaded[known:] + _KEPT_LOAD * loads.sum(axis=0) / max(1, len(loads))
            if noise:
                targets += noise * self._random.standard_normal(targets.shape)
            if (longer := self._ilqr.extended(objective, plan, targets)) is None:
                return None
            for _ in range(self._budget.tail_iterations * (known < end > _TAIL_TICKS)):
                self._ilqr.improve(objective, longer.part(end - _TAIL_TICKS, end), self._budget.pieces)
            plan = self._iterated(objective, longer, retries)
            if end == ticks:
                return plan

    def _iterated(self, objective: Objective, plan: Plan, retries: int) -> Plan:
        budget, best, has_moved = self._budget, plan, True
        for count in range(1, budget.iterations[1] + 2 * retries + 1):
            before = plan.cost
            if budget.slack > 1 and plan is best:
                plan = copy.deepcopy(best)
            has_moved = self._ilqr.improve(objective, plan, budget.pieces, budget.slack, is_linearised=not has_moved)
            best = min(best, plan, key=lambda each: each.cost)
            if count >= budget.iterations[0] + retries and has_moved and plan.cost > _QUICK_FALL * before:
                break
        return replace(best, damping=LEAST_DAMPING)

    def _play(self, plan: Plan) -> list[Command]:
        """Play the plan's first ticks, and return their commands.

        The feedback has an effect only under latency, where the first command holds for longer.
        """
        commands, simulation = list[Command](), self.simulation
        while len(commands) < min(self.horizon.keep, len(plan)) and not simulation.outcome:
            position = self._following.targets[plan.frame + len(commands)].copy()
            position[self._servos] = self._ilqr.targets(plan, len(commands), simulation.physics.when_served())
            commands.append(replace(self._command, position=position))
            simulation.advance(commands[-1])
        return commands
