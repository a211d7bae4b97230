"""iLQR on one horizon. Each iteration tries a bold and a cautious step side by side, and keeps the better."""

import copy
from dataclasses import dataclass, replace
from functools import partial

import mujoco
import numpy as np

from reenact.data import Array
from reenact.planning.ilqr.kernels.backward import solve_backward
from reenact.planning.ilqr.kernels.forward import follow, roll_out, search_line
from reenact.planning.ilqr.kernels.linearising import linearise
from reenact.planning.ilqr.kernels.native import World
from reenact.planning.ilqr.kernels.structure import Mechanism, Objective, Policy, Quadratic, Trajectory
from reenact.threads import Threads

LEAST_DAMPING, _MOST_DAMPING = 0.02, 100.0
LANES = ((1.0, 1.0), (4.0, 0.9))
"""Each lane's damping factor and longest step. The lanes, and so the results, do not depend on the thread count."""
TERMINAL = 30.0
"""The factor on the cost of a horizon's last tick, which approximates all later cost."""


@dataclass
class Plan:
    """H ticks from a frame on."""

    frame: int
    path: Trajectory
    feedback: Array
    """(H, M, 2N) the feedback gains that keep the robot on the path."""
    damping: float = LEAST_DAMPING

    def __len__(self) -> int:
        return len(self.feedback)

    def part(self, first: int, end: int) -> "Plan":
        """A view of these ticks."""
        steps = (len(self.path.qpos) - 1) // max(1, len(self))
        qpos, qvel, warm_start = (each[first * steps : end * steps + 1] for each in self.path[:3])
        path = Trajectory(qpos, qvel, warm_start, self.path.targets[first:end], self.path.costs[first:end])
        return Plan(self.frame + first, path, self.feedback[first:end], self.damping)

    @property
    def factors(self) -> Array:
        return np.r_[np.ones(len(self) - 1), TERMINAL]

    @property
    def cost(self) -> float:
        return float(self.path.costs[:-1].sum() + TERMINAL * self.path.costs[-1])


class _Lane:
    """The working memory of one thread."""

    def __init__(self, models: tuple[mujoco.MjModel, ...], plan: Plan, spare: Plan) -> None:
        self._owned = [(model, mujoco.MjData(model)) for model in models]
        self.world, self.linear, self.shapes = (World.of(*each) for each in self._owned)
        ticks, servos, size = plan.feedback.shape
        rest = (np.zeros((ticks, *shape)) for shape in ((servos,), (), (size,), (size, size)))
        self.plan, self.spare, self.policy = plan, spare.path, Policy(plan.feedback, *rest)


class Ilqr:
    def __init__(
        self, model: mujoco.MjModel, shapes: mujoco.MjModel, mechanism: Mechanism, ticks: int, threads: int | None
    ) -> None:
        """`shapes` is the model in which all of the robot's shapes collide, and `ticks` the longest horizon."""
        self._mechanism, self._model, linear = mechanism, model, copy.copy(model)
        # The linearisation starts from each step's known solution, and needs only its constraint rows.
        linear.opt.jacobian, linear.opt.iterations, linear.opt.noslip_iterations = mujoco.mjtJacobian.mjJAC_DENSE, 1, 0
        self._lanes = [_Lane((model, linear, shapes), self._empty(ticks), self._empty(ticks)) for _ in LANES]
        servos, size = len(mechanism.servos), 2 * len(mechanism.dofs)
        parts = (size, size + servos), (size,), (size, size), (servos, 5), (servos, 5, 5)
        self._quadratic = Quadratic(*(np.zeros((ticks, *shape)) for shape in parts))
        self._threads = Threads(threads, len(LANES))

    def close(self) -> None:
        self._threads.close()

    def start(self, frame: int, state: tuple[Array, ...]) -> Plan:
        """Return an empty plan that starts at `state`: a qpos, a qvel and the solver's warm start."""
        plan = replace(self._empty(0), frame=frame)
        for rows, values in zip(plan.path, state, strict=False):
            rows[0] = values
        return plan

    def targets(self, plan: Plan, tick: int, state: tuple[Array, ...]) -> Array:
        """Return the servo targets (M,) that steer a robot in `state` back to the plan."""
        lane, targets = self._lanes[0], np.empty(len(self._mechanism.servos))
        lane.world.qpos[:], lane.world.qvel[:] = state[:2]
        follow(self._mechanism, lane.world, plan.path, lane.policy._replace(feedback=plan.feedback), 0.0, tick, targets)
        return targets

    def extended(self, objective: Objective, plan: Plan, targets: Array, state: tuple[Array, ...] = ()) -> Plan | None:
        """Return `plan` with `targets` appended, or None if the physics diverges.

        With a `state`, the whole plan is rolled out again from that state.
        """
        nominal = replace(self._empty(len(plan) + len(targets)), frame=plan.frame, damping=plan.damping)
        for whole, own in zip((*nominal.path, nominal.feedback), (*plan.path, plan.feedback), strict=True):
            whole[: len(own)] = own
        nominal.path.targets[len(plan) :] = targets
        lane, path = self._lanes[0], copy.deepcopy(nominal.path) if state else nominal.path
        for rows, values in zip(path, state, strict=False):
            rows[0] = values
        given = plan.frame, nominal.path, lane.policy._replace(feedback=nominal.feedback), 0.0
        ticks = 0 if state else len(plan), len(nominal)
        is_sound = roll_out(self._mechanism, objective, lane.world, lane.shapes, *given, *ticks, self._quadratic, path)
        return replace(nominal, path=path) if is_sound else None

    def improve(
        self, objective: Objective, plan: Plan, pieces: int, slack: float = 1.0, *, is_linearised: bool = False
    ) -> bool:
        """Run one iteration in place. Return False if no lane's cost is below `slack` times the plan's.

        The plan is then unchanged, so the next call may reuse its linearisation with `is_linearised`.
        """
        edges = [len(plan) * number // len(LANES) for number in range(len(LANES) + 1)]

        def model(number: int) -> None:
            lane, ticks = self._lanes[number], (edges[number], edges[number + 1])
            linearise(
                self._mechanism,
                objective,
                lane.linear,
                lane.shapes,
                plan.frame,
                plan.path,
                *ticks,
                pieces,
                self._quadratic,
            )

        if not is_linearised:
            self._threads.map(model, len(LANES))
        costs = self._threads.map(partial(self._step, objective, plan, plan.factors), len(LANES))
        best = costs.index(min(costs))
        if not costs[best] < slack * plan.cost:
            plan.damping = min(_MOST_DAMPING, 6 * plan.damping)
            return False
        found = self._lanes[best].plan.part(0, len(plan))
        for own, new in zip((*plan.path, plan.feedback), (*found.path, found.feedback), strict=True):
            own[:] = new
        plan.damping = min(_MOST_DAMPING, max(LEAST_DAMPING, plan.damping * (1.5 if best else 1 / 3)))
        return True

    def _step(self, objective: Objective, plan: Plan, factors: Array, number: int) -> float:
        """Run one lane's backward pass and line search, and return its cost."""
        lane, (damping, longest) = self._lanes[number], LANES[number]
        if not solve_backward(self._mechanism, self._quadratic, factors, damping * plan.damping, lane.policy) > 0:
            return np.inf
        given = plan.frame, plan.path, lane.policy, longest, factors, self._quadratic
        if not search_line(self._mechanism, objective, lane.world, lane.shapes, *given, lane.spare, lane.plan.path):
            return np.inf
        return lane.plan.part(0, len(plan)).cost

    def _empty(self, ticks: int) -> Plan:
        model, mechanism, servos = self._model, self._mechanism, len(self._mechanism.servos)
        qpos, qvel, warm = (np.zeros((ticks * mechanism.steps + 1, size)) for size in (model.nq, model.nv, model.nv))
        path = Trajectory(qpos, qvel, warm, np.zeros((ticks, servos)), np.zeros(ticks))
        return Plan(0, path, np.zeros((ticks, servos, 2 * len(mechanism.dofs))))
