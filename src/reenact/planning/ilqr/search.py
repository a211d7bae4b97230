"""Searching a horizon with iLQR, and playing its start on a branch of the simulation."""

import contextlib
import copy
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from threadpoolctl import threadpool_limits

from reenact.control.planned import PlannedServos
from reenact.data import Array, Command
from reenact.kinematics.collisions import CollisionModel
from reenact.planning.ilqr.mechanism import mechanism_of
from reenact.planning.ilqr.optimiser import Ilqr, IlqrSettings, Plan, empty_path, part_of
from reenact.planning.ilqr.tracking import TrackingWeights, tracking_objective
from reenact.planning.planner import Advance, Horizon
from reenact.robots import Robot
from reenact.scenes.servo_law import write_gains
from reenact.sim import Simulation, Snapshot


@dataclass(frozen=True)
class IlqrBudget:
    horizon: Horizon
    least: int = 1
    most: int = 4
    tail: int = 10
    tail_its: int = 1
    enough: float = 0.8
    offset: float = 0.5
    jump: float = 4.0
    calm: float = 1.0
    settings: IlqrSettings = IlqrSettings()
    weights: TrackingWeights = TrackingWeights()


ILQR_BUDGETS = {"quick": IlqrBudget(Horizon(30, 5, 3)), "thorough": IlqrBudget(Horizon(40, 5, 6), 3, 8)}


@dataclass(frozen=True)
class _Stage:
    snapshot: Snapshot
    plan: Plan
    recent_costs: tuple[float, ...]

    @property
    def frame(self) -> int:
        return self.plan.frame


class IlqrSearch:
    def __init__(self, robot: Robot, simulation: Simulation, servos: PlannedServos, budget: IlqrBudget, threads: int | None = None) -> None:
        self._budget, self.horizon, self._servos, self._simulation = budget, budget.horizon, servos, simulation.branch()
        header, model, self.last_frame = simulation.header, copy.copy(simulation.physics.model), (simulation.ticks or 1) - 1
        write_gains(model, servos.kp, servos.kd)
        is_locked = np.zeros(model.nv, bool)
        mechanism = mechanism_of(model, header.controller.steps_per_tick, servos.is_planned, is_locked)
        scene = CollisionModel(robot, model)
        objective = tracking_objective(simulation, scene, mechanism, model, servos.rating, budget.weights)
        scene.model.opt.o_margin = budget.weights.clearance_m
        self._ilqr = Ilqr(model, scene.model, mechanism, objective, budget.settings, self.horizon.frames, threads)
        path = empty_path(model, mechanism, 0)
        path.qpos[0], path.qvel[0] = simulation.state.qpos, simulation.state.qvel
        feedback = np.zeros((0, len(mechanism.servos), 2 * len(mechanism.dofs)))
        self.first = _Stage(simulation.snapshot(), Plan(0, path, feedback, budget.settings.least_damping), ())
        self._random = np.random.default_rng(0)
        self._latest = self.first

    def __enter__(self) -> Self:
        self._limits = threadpool_limits(1, "blas")
        return self

    def __exit__(self, *_: object) -> None:
        self._limits.restore_original_limits()
        self._ilqr.close()

    def advance(self, stage: _Stage, retries: int, *, is_wary: bool) -> Advance[_Stage]:
        budget, ilqr, plan, steps = self._budget, self._ilqr, stage.plan, self._ilqr.mechanism.steps
        ticks, noise = min(self.horizon.frames, self.last_frame - stage.frame), 0.0
        if stage is not self._latest and is_wary:
            plan, noise = Plan(plan.frame, part_of(plan.path, steps, 0, 0), plan.feedback[:0], budget.settings.least_damping), 0.02
            ilqr.stats["back"] += 1
        self._latest = None
        while True:
            end = min(ticks, len(plan) + self.horizon.keep)
            usual = ilqr.objective.targets[plan.frame : plan.frame + end, ilqr.mechanism.servos]
            offsets = (plan.path.targets - usual[: len(plan)])[-6:-1]
            offset = budget.offset * offsets.mean(axis=0) if len(offsets) else 0
            targets = usual[len(plan) :] + offset + noise * self._random.standard_normal(usual[len(plan) :].shape)
            if (longer := ilqr.extended(plan, targets)) is None:
                return Advance([], None, stage.frame + len(plan), False, True)
            plan = longer
            if len(plan) > budget.tail and len(targets):
                for _ in range(budget.tail_its):
                    ilqr.iterate(plan, len(plan) - budget.tail)
            is_stale = False
            for count in range(1, budget.most + 2 * retries + 1):
                before = ilqr.cost(plan)
                is_stale = not ilqr.iterate(plan, 0, is_stale)
                if count >= budget.least + retries and not is_stale and ilqr.cost(plan) > budget.enough * before:
                    break
            if end == ticks:
                break
        cost = ilqr.cost(plan) / len(plan)
        is_in_danger = len(stage.recent_costs) > 3 and cost > max(budget.calm, budget.jump * np.median(stage.recent_costs))
        if is_in_danger and is_wary:
            return Advance([], None, stage.frame + ticks, False, True)
        keep, simulation, commands = min(self.horizon.keep, ticks), self._simulation, []
        simulation.restore(stage.snapshot)
        for tick in range(keep):
            position = ilqr.objective.targets[plan.frame + tick].copy()
            position[ilqr.mechanism.servos] = plan.path.targets[tick]
            commands.append(Command(position=position, kp=self._servos.kp, kd=self._servos.kd))
            simulation.advance(commands[-1])
            if simulation.outcome:
                return Advance(commands, None, simulation.state.frame, not simulation.failure, is_in_danger)
        assert np.array_equal(simulation.state.qpos, plan.path.qpos[keep * steps])
        rest = Plan(plan.frame + keep, part_of(plan.path, steps, keep, ticks), plan.feedback[keep:], plan.damping)
        self._latest = _Stage(simulation.snapshot(), rest, (*stage.recent_costs[-9:], cost))
        return Advance(commands, self._latest, stage.frame + ticks, True, is_in_danger)
