"""iLQR on one horizon, in lanes that each try another damping."""

import copy
import os
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import mujoco
import numpy as np

from reenact.data import Array
from reenact.planning.ilqr.kernels.native import World
from reenact.planning.ilqr.kernels.objective import Objective
from reenact.planning.ilqr.kernels.passes import improve, linearise, roll_out, solve_backward
from reenact.planning.ilqr.kernels.structure import Mechanism, Policy, Quadratic, Trajectory


@dataclass(frozen=True)
class IlqrSettings:
    pieces: int = 2
    lanes: int = 2
    block: int = 3
    shares: tuple[float, ...] = (1.0, 0.5, 0.2, 0.0)
    tolerance: float = 0.02
    give_up: float = 1.5
    terminal: float = 10.0
    ramp: float = 0.0
    least_damping: float = 1e-3
    ratio: float = 8.0
    second_share: float = 0.5


@dataclass
class Plan:
    """A trajectory from a frame on, with the feedback (H, M, 2N) that keeps a robot on it."""

    frame: int
    path: Trajectory
    feedback: Array
    damping: float

    def __len__(self) -> int:
        return len(self.path.targets)


class _Lane:
    """The memory of one thread's work."""

    def __init__(self, model: mujoco.MjModel, linear: mujoco.MjModel, shapes: mujoco.MjModel, mechanism: Mechanism, ticks: int) -> None:
        self._owned = [(each, mujoco.MjData(each)) for each in (model, linear, shapes)]
        self.world, self.linear, self.shapes = (World.of(*each) for each in self._owned)
        servos, size = len(mechanism.servos), 2 * len(mechanism.dofs)
        self.policy = Policy(*(np.zeros((ticks, *shape)) for shape in ((servos, size), (servos,), (), (size,), (size, size))))
        self.path, self.spare = (empty_path(model, mechanism, ticks) for _ in range(2))
        self.counts = np.zeros(1)


def empty_path(model: mujoco.MjModel, mechanism: Mechanism, ticks: int) -> Trajectory:
    states = (np.zeros((ticks * mechanism.steps + 1, width)) for width in (model.nq, model.nv, model.nv))
    return Trajectory(*states, np.zeros((ticks, len(mechanism.servos))), np.zeros(ticks))


def part_of(path: Trajectory, steps: int, first: int, end: int) -> Trajectory:
    """A view of these ticks."""
    rows = slice(first * steps, end * steps + 1)
    return Trajectory(path.qpos[rows], path.qvel[rows], path.warm_start[rows], path.targets[first:end], path.costs[first:end])


class Ilqr:
    def __init__(
        self, model: mujoco.MjModel, shapes: mujoco.MjModel, mechanism: Mechanism, objective: Objective, settings: IlqrSettings, ticks: int, threads: int | None
    ) -> None:
        self.mechanism, self.objective, self._settings, self._model = mechanism, objective, settings, model
        linear = copy.copy(model)
        linear.opt.jacobian, linear.opt.iterations, linear.opt.noslip_iterations = mujoco.mjtJacobian.mjJAC_DENSE, 1, 0
        self.lanes = [_Lane(model, linear, shapes, mechanism, ticks) for _ in range(settings.lanes)]
        servos, size = len(mechanism.servos), 2 * len(mechanism.dofs)
        self._quadratic = Quadratic(*(np.zeros((ticks, *each)) for each in ((size, size + servos), (size,), (size, size), (servos, 5), (servos, 5, 5))))
        self._helpers = min(threads or len(os.sched_getaffinity(0)), settings.lanes) - 1
        self._pool = ThreadPoolExecutor(max(1, self._helpers))
        self._zero = np.zeros(size), np.zeros((size, size))
        from collections import Counter; self.stats = Counter()

    def close(self) -> None:
        self._pool.shutdown()

    def extended(self, plan: Plan, targets: Array) -> Plan | None:
        """With these targets after its own. None if the physics blows up."""
        lane, known, ticks = self.lanes[0], len(plan), len(plan) + len(targets)
        path = empty_path(self._model, self.mechanism, ticks)
        for whole, own in zip(path, plan.path, strict=True):
            whole[: len(own)] = own
        path.targets[known:] = targets
        feedback = np.concatenate([plan.feedback, np.zeros((len(targets), *plan.feedback.shape[1:]))])
        policy = lane.policy._replace(feedback=feedback)
        reached = roll_out(self.mechanism, self.objective, lane.world, lane.shapes, plan.frame, path, policy, 0.0, known, np.full(ticks, np.inf), np.ones(ticks), self._quadratic, path)
        return Plan(plan.frame, path, feedback, plan.damping) if reached == ticks else None

    def factors(self, ticks: int) -> Array:
        s = self._settings
        weights = np.exp(-np.arange(ticks)[::-1] / (s.ramp + 1e-9))
        return 1 + (s.terminal - 1) * weights / weights.sum()

    def cost(self, plan: Plan) -> float:
        return float(self.factors(len(plan)) @ plan.path.costs)

    def iterate(self, plan: Plan, first: int = 0, is_linearised: bool = False) -> bool:
        """Improve the plan's ticks from `first` on, in place. False if no lane found a lower cost."""
        mechanism, settings, ticks, frame = self.mechanism, self._settings, len(plan) - first, plan.frame + first
        path, factors = part_of(plan.path, mechanism.steps, first, len(plan)), self.factors(len(plan))[first:]
        edges = np.linspace(0, ticks, len(self.lanes) + 1).astype(int).tolist()
        dampings = plan.damping * settings.ratio ** np.arange(len(self.lanes))

        def model(number: int) -> None:
            lane = self.lanes[number]
            linearise(mechanism, self.objective, lane.linear, lane.shapes, frame, path, edges[number], edges[number + 1], settings.pieces, self._quadratic)

        def step(number: int) -> float:
            lane, damping = self.lanes[number], np.full(len(mechanism.servos), dampings[number])
            promised = solve_backward(mechanism, self._quadratic, factors, damping, *self._zero, lane.policy)
            if not promised > 0:
                return np.inf
            for own, start in zip(lane.path[:3], path[:3], strict=True):
                own[0] = start[0]
            shares = np.array(settings.shares) * settings.second_share**number
            reached = improve(mechanism, self.objective, lane.world, lane.shapes, frame, path, lane.policy, shares, settings.block, settings.tolerance * promised, settings.give_up * promised, factors, self._quadratic, lane.spare, lane.path, lane.counts)
            return float(factors @ lane.path.costs[:ticks]) if reached == ticks else np.inf

        if not is_linearised:
            self._in_lanes(model)
        costs = self._in_lanes(step)
        best = int(np.argmin(costs))
        self.stats["it"] += ticks / 50
        if not costs[best] < factors @ path.costs:
            plan.damping = min(100.0, 4 * plan.damping + 0.01)
            self.stats["fail"] += ticks / 50
            return False
        self.stats[f"w{best}"] += ticks / 50
        lane = self.lanes[best]
        for own, new in zip(path, part_of(lane.path, mechanism.steps, 0, ticks), strict=True):
            own[:] = new
        plan.feedback[first:] = lane.policy.feedback[:ticks]
        plan.damping = max(settings.least_damping, plan.damping * (1 / 3 if best == 0 else 1.5))
        return True

    def _in_lanes[R](self, work: Callable[[int], R]) -> list[R]:
        """This thread takes part, as waking another takes as long as a tick of physics."""
        results: dict[int, R] = {}
        waiting = iter(range(len(self.lanes)))

        def take() -> None:
            for number in waiting:
                results[number] = work(number)

        helpers = [self._pool.submit(take) for _ in range(self._helpers)]
        take()
        for helper in helpers:
            helper.result()
        return [results[number] for number in range(len(self.lanes))]
