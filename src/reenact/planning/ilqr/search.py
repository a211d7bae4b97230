"""Searching a horizon with iLQR, and playing its start on a branch of the simulation."""

import copy
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from threadpoolctl import threadpool_limits

from reenact.control.planned import PlannedServos
from reenact.data import Array, Command
from reenact.kinematics.collisions import CollisionModel
from reenact.planning.ilqr.kernels.objective import Objective
from reenact.planning.ilqr.mechanism import mechanism_of
from reenact.planning.ilqr.optimiser import Ilqr, Plan
from reenact.planning.ilqr.tracking import TrackingWeights, size_of, tracking_objective
from reenact.planning.planner import Advance, Horizon
from reenact.robots import Robot
from reenact.scenes.servo_law import write_gains
from reenact.sim import Simulation, Snapshot


@dataclass(frozen=True)
class IlqrBudget:
    horizon: Horizon
    least: int = 2
    most: int = 3
    pieces: int = 2
    tail: int = 14
    tail_its: int = 1
    enough: float = 0.8
    offset: float = 0.8
    jump: float = 4.0
    calm: float = 3.0
    leash: float = 0.15
    upright: float = 5.0
    rheight: float = 300.0
    rworld: float = 0.3
    weights: TrackingWeights = TrackingWeights()


ILQR_BUDGETS = {"quick": IlqrBudget(Horizon(35, 5, 3)), "thorough": IlqrBudget(Horizon(40, 3, 6), 3, 5, 4, 16, 2)}
_RETRY_NOISE_RAD = 0.02


@dataclass(frozen=True)
class _Stage:
    snapshot: Snapshot
    plan: Plan
    objective: Objective
    """With which the plan's costs were found."""
    recent_costs: tuple[float, ...] = ()

    @property
    def frame(self) -> int:
        return self.plan.frame


class IlqrSearch:
    """A context, which ends its threads. Within it BLAS has one thread, as the matrices are small."""

    def __init__(
        self, robot: Robot, simulation: Simulation, servos: PlannedServos, budget: IlqrBudget, threads: int | None = None
    ) -> None:
        """`simulation` is at its first state, and is not stepped."""
        assert simulation.reference and simulation.ticks
        self._budget, self.horizon, self.last_frame = budget, budget.horizon, simulation.ticks - 1
        self._simulation, header, model = simulation.branch(), simulation.header, copy.copy(simulation.physics.model)
        self._command = served = Command(position=robot.home, kp=servos.kp, kd=servos.kd)
        if header.perturbation:
            served = header.perturbation.as_served(served)
        write_gains(model, served.kp, served.kd)
        is_locked = np.zeros(model.nv, bool)
        is_locked[header.layout.qvel_index[robot.index(robot.fingers)]] = True
        for name in header.layout.objects.keys() - simulation.reference.objects.keys():
            is_locked[header.layout.objects[name].velocity] = True
        mechanism = mechanism_of(model, header.controller.steps_per_tick, servos.is_planned, is_locked)
        scene, weights = CollisionModel(robot, model), budget.weights
        self._servos, self._leash_m = mechanism.servos, budget.leash * size_of(scene)
        self._following = tracking_objective(simulation, scene, mechanism, model, servos.rating, weights)
        lax = replace(weights, base_turn=budget.upright * weights.base_turn, height=budget.rheight, links=budget.rworld * weights.links, soles=budget.rworld * weights.soles, capture=budget.rworld * weights.capture)
        self._staying_up = tracking_objective(simulation, scene, mechanism, model, servos.rating, lax)
        scene.model.opt.o_margin = weights.clearance_m * size_of(scene)
        self._ilqr = Ilqr(model, scene.model, mechanism, self.horizon.frames, threads)
        self.first = _Stage(simulation.snapshot(), self._ilqr.start(0, simulation.physics.when_served()), self._following)
        self._latest: _Stage | None = self.first
        self._random = np.random.default_rng(0)

    def __enter__(self) -> Self:
        self._blas = threadpool_limits(1, "blas")
        return self

    def __exit__(self, *_: object) -> None:
        self._blas.restore_original_limits()
        self._ilqr.close()

    def advance(self, stage: _Stage, retries: int, *, is_wary: bool) -> Advance[_Stage]:
        self._simulation.restore(stage.snapshot)
        state, objective = self._simulation.physics.when_served(), self._objective_now(is_wary=is_wary)
        plan: Plan | None = stage.plan
        if stage is not self._latest:  # What followed this stage has failed, so it starts afresh.
            plan = self._ilqr.start(stage.frame, state)
            self._ilqr.stats["back"] += 1
        elif objective is not stage.objective or not np.array_equal(state[0], stage.plan.path.qpos[0]):
            plan = self._ilqr.extended(objective, stage.plan, stage.plan.path.targets[:0], state)
        noise, self._latest = _RETRY_NOISE_RAD * (stage is not self._latest), None
        ticks = min(self.horizon.frames, self.last_frame - stage.frame)
        plan = self._solved(objective, plan, ticks, retries, noise) if plan is not None else None
        if plan is None:
            return Advance([], None, stage.frame + ticks, is_whole=False, is_in_danger=True)
        cost, budget = plan.cost / plan.factors.sum(), self._budget
        is_in_danger = cost > max(budget.calm, budget.jump * np.median(stage.recent_costs or cost))
        if is_in_danger and is_wary:
            return Advance([], None, stage.frame + ticks, is_whole=False, is_in_danger=True)
        commands, simulation = self._play(plan), self._simulation
        if simulation.outcome:
            return Advance(commands, None, simulation.state.frame, not simulation.failure, is_in_danger)
        rest = plan.part(len(commands), ticks)
        self._latest = _Stage(simulation.snapshot(), rest, objective, (*stage.recent_costs[-9:], cost))
        return Advance(commands, self._latest, stage.frame + ticks, is_whole=True, is_in_danger=is_in_danger)

    def _objective_now(self, *, is_wary: bool) -> Objective:
        """A robot that has fallen behind is shown a reference that is near it, or it would dive to catch up."""
        objective, state = self._following if is_wary else self._staying_up, self._simulation.state
        behind = state.root_pose[:2] - objective.point_paths[state.frame, 0, :2]
        if (distance := float(np.hypot(*behind))) <= self._leash_m:
            return objective
        return objective._replace(shift=np.r_[behind * (1 - self._leash_m / distance), 0.0])

    def _solved(self, objective: Objective, plan: Plan, ticks: int, retries: int, noise: float) -> Plan | None:
        """Grown to so many ticks, a few at a time, as servos alone balance a robot only briefly."""
        budget, ilqr = self._budget, self._ilqr
        while True:
            known, end = len(plan), min(ticks, len(plan) + max(5, self.horizon.keep))
            unloaded = objective.targets[plan.frame : plan.frame + end, self._servos]
            loads = (plan.path.targets - unloaded[:known])[-6:-1]
            targets = unloaded[known:] + budget.offset * loads.sum(axis=0) / max(1, len(loads))
            if noise:
                targets += noise * self._random.standard_normal(targets.shape)
            if (longer := ilqr.extended(objective, plan, targets)) is None:
                return None
            plan = longer
            for _ in range(budget.tail_its * (known < end > budget.tail)):
                ilqr.improve(objective, tail := plan.part(end - budget.tail, end), budget.pieces)
                plan.damping = tail.damping
            has_improved = True
            for count in range(1, budget.most + 2 * retries + 1):
                before = plan.cost
                has_improved = ilqr.improve(objective, plan, budget.pieces, is_linearised=not has_improved)
                if count >= budget.least + retries and has_improved and plan.cost > budget.enough * before:
                    break
            if end == ticks:
                return plan

    def _play(self, plan: Plan) -> list[Command]:
        """The plan's first ticks. Its feedback answers a push, and else adds nothing."""
        commands, simulation = list[Command](), self._simulation
        while len(commands) < min(self.horizon.keep, len(plan)) and not simulation.outcome:
            position = self._following.targets[plan.frame + len(commands)].copy()
            position[self._servos] = self._ilqr.targets(plan, len(commands), simulation.physics.when_served())
            commands.append(replace(self._command, position=position))
            simulation.advance(commands[-1])
        return commands
