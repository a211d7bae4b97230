"""The three passes of an iLQR iteration: forward through MuJoCo, linearising, and backward."""

import numpy as np

from reenact.data import Array
from reenact.planning.ilqr.kernels import compiled, inlined
from reenact.planning.ilqr.kernels.cholesky import solve_in_place
from reenact.planning.ilqr.kernels.native import World, mj_forward, mj_step
from reenact.planning.ilqr.kernels.objective import Objective, state_error, tick_cost
from reenact.planning.ilqr.kernels.structure import Mechanism, Policy, Quadratic, Trajectory
from reenact.planning.ilqr.kernels.transition import acceleration_derivative, integrate

_BLOWN_UP = 1e3
"""A speed in rad/s or m/s."""


@compiled
def roll_out(
    mechanism: Mechanism,
    objective: Objective,
    world: World,
    shapes: World,
    frame: int,
    nominal: Trajectory,
    policy: Policy,
    share: float,
    first: int,
    bounds: Array,
    factors: Array,
    model: Quadratic,
    out: Trajectory,
) -> int:
    """Follow `policy` around `nominal`, which starts at `frame`, from the state that `out` has at its tick `first`.

    Gives the tick that it has reached. It stops once the summed cost of its ticks passes that tick's bound.
    """
    steps, size, total = mechanism.steps, 2 * len(mechanism.dofs), 0.0
    error = np.empty(size + len(world.qvel))
    _set_state(world, out, first * steps, first * steps)
    for tick in range(first, len(bounds)):
        row = tick * steps
        state_error(mechanism, world, world.qpos, world.qvel, nominal.qpos[row], nominal.qvel[row], error)
        for servo in range(len(mechanism.servos)):
            target = nominal.targets[tick, servo] + share * policy.step[tick, servo]
            for slot in range(size):
                target += policy.feedback[tick, servo, slot] * error[slot]
            out.targets[tick, servo] = target
        _set_control(mechanism, objective, world, frame + tick, out.targets[tick])
        for step in range(row + 1, row + steps + 1):
            mj_step(world.model, world.data)
            for place in range(len(world.qpos)):
                out.qpos[step, place] = world.qpos[place]
            for dof in range(len(world.qvel)):
                if not abs(world.qvel[dof]) < _BLOWN_UP:
                    return tick
                out.qvel[step, dof], out.warm_start[step, dof] = world.qvel[dof], world.qacc_warmstart[dof]
        out.costs[tick] = tick_cost(mechanism, objective, shapes, out, tick, frame + tick + 1, model, False)
        total += factors[tick] * out.costs[tick]
        if not total < bounds[tick]:
            return tick
    return len(bounds)


@compiled
def improve(
    mechanism: Mechanism,
    objective: Objective,
    world: World,
    shapes: World,
    frame: int,
    nominal: Trajectory,
    policy: Policy,
    shares: Array,
    block: int,
    tolerance: float,
    give_up: float,
    factors: Array,
    model: Quadratic,
    spare: Trajectory,
    out: Trajectory,
    counts: Array,
) -> int:
    horizon, steps, size = len(factors), mechanism.steps, 2 * len(mechanism.dofs)
    error, bounds, before, lost = np.empty(size + len(world.qvel)), np.full(horizon, np.inf), 0.0, 0.0
    for first in range(0, horizon, block):
        end, least, after_best = min(first + block, horizon), np.inf, 0.0
        promised = policy.promised[first:end].sum()
        for share in shares:
            _copy(out, spare, first, first, steps)
            counts[0] += end - first
            if roll_out(mechanism, objective, world, shapes, frame, nominal, policy, share, first, bounds[:end], factors, model, spare) < end:
                continue
            after, row = 0.0, end * steps
            if end < horizon:
                state_error(mechanism, world, spare.qpos[row], spare.qvel[row], nominal.qpos[row], nominal.qvel[row], error)
                after = np.dot(error[:size], 2 * policy.slope[end] + np.dot(policy.curvature[end], error[:size]))
            loss = after - before + promised
            for tick in range(first, end):
                loss += factors[tick] * (spare.costs[tick] - nominal.costs[tick])
            if loss < least:
                least, after_best = loss, after
                _copy(spare, out, first, end, steps)
            if least < (1 - 0.6 * share * (2 - share)) * promised + tolerance:
                break
        before, lost = after_best, lost + least
        if not lost < give_up:
            return first
    return horizon


@inlined
def _copy(source: Trajectory, to: Trajectory, first: int, end: int, steps: int) -> None:
    for row in range(first * steps, end * steps + 1):
        for place in range(source.qpos.shape[1]):
            to.qpos[row, place] = source.qpos[row, place]
        for dof in range(source.qvel.shape[1]):
            to.qvel[row, dof], to.warm_start[row, dof] = source.qvel[row, dof], source.warm_start[row, dof]
    for tick in range(first, end):
        to.costs[tick] = source.costs[tick]
        for servo in range(source.targets.shape[1]):
            to.targets[tick, servo] = source.targets[tick, servo]


@compiled
def linearise(
    mechanism: Mechanism,
    objective: Objective,
    world: World,
    shapes: World,
    frame: int,
    path: Trajectory,
    first: int,
    end: int,
    pieces: int,
    out: Quadratic,
) -> None:
    """The ticks from `first` to `end`. Each has so many pieces, whose middle step stands for all of its steps."""
    steps, acceleration = mechanism.steps, np.empty((len(mechanism.dofs), out.transition.shape[2]))
    for tick in range(first, end):
        _set_control(mechanism, objective, world, frame + tick, path.targets[tick])
        for piece in range(pieces):
            begin, stop = steps * piece // pieces, steps * (piece + 1) // pieces
            row = tick * steps + (begin + stop) // 2
            _set_state(world, path, row, row + 1)  # The next step's warm start is this one's solution.
            mj_forward(world.model, world.data)
            acceleration_derivative(mechanism, world, acceleration)
            for step in range(begin, stop):
                integrate(mechanism, acceleration, world.qvel, step == 0, out.transition[tick])
        tick_cost(mechanism, objective, shapes, path, tick, frame + tick + 1, out, True)


@compiled
def solve_backward(
    mechanism: Mechanism, model: Quadratic, factors: Array, damping: Array, slope: Array, curvature: Array, out: Policy
) -> float:
    """The Riccati recursion, from a last state whose value has this `slope` (2N,) and `curvature` (2N, 2N).

    `damping` (M,) weighs a change of the targets. Gives the fall in cost that a whole step promises, or -1 if it fails.
    """
    size, width = model.transition.shape[1:]
    half, servos, promised = size // 2, width - size, 0.0
    slope, curvature = slope.copy(), curvature.copy()
    weighted, hessian, gradient = np.empty((size, width)), np.empty((width, width)), np.empty(width)
    of_control, mixed, gains = np.empty((servos, servos)), np.empty((servos, size + 1)), np.empty((servos, size + 1))
    for tick in range(len(factors) - 1, -1, -1):
        factor, transition = factors[tick], model.transition[tick]
        for row in range(size):
            slope[row] += factor * model.gradient[tick, row]
            for column in range(size):
                curvature[row, column] += factor * model.hessian[tick, row, column]
        for servo, slot in enumerate(mechanism.servo_slots):
            for row in range(2):
                slope[slot + row * half] += model.joint_gradient[tick, servo, 3 + row] * factor
                for column in range(2):
                    curvature[slot + row * half, slot + column * half] += model.joint_hessian[tick, servo, 3 + row, 3 + column] * factor
        np.dot(curvature, transition, weighted)
        for servo, slot in enumerate(mechanism.servo_slots):
            for row in range(2):  # Twice the mixed terms, as the product is then made symmetric.
                for column, place in enumerate((slot, half + slot, size + servo)):
                    weighted[slot + row * half, place] += 2 * model.joint_hessian[tick, servo, 3 + row, column] * factor
        np.dot(transition.T, weighted, hessian)
        np.dot(slope, transition, gradient)
        for servo, slot in enumerate(mechanism.servo_slots):
            places = slot, half + slot, size + servo
            for row in range(3):
                gradient[places[row]] += model.joint_gradient[tick, servo, row] * factor
                for column in range(3):
                    hessian[places[row], places[column]] += model.joint_hessian[tick, servo, row, column] * factor
        for servo in range(servos):
            row = size + servo
            for column in range(size):
                mixed[servo, column] = gains[servo, column] = (hessian[row, column] + hessian[column, row]) / 2
            mixed[servo, size] = gains[servo, size] = gradient[row]
            for other in range(servos):
                of_control[servo, other] = (hessian[row, size + other] + hessian[size + other, row]) / 2
            of_control[servo, servo] += damping[servo]
        if not solve_in_place(of_control, gains):
            return -1.0
        saved = np.dot(mixed.T, gains)
        promised += saved[size, size]
        out.promised[tick] = saved[size, size]
        for row in range(size):
            slope[row] = out.slope[tick, row] = gradient[row] - saved[size, row]
            for column in range(row + 1):
                value = (hessian[row, column] + hessian[column, row]) / 2 - saved[row, column]
                curvature[row, column] = curvature[column, row] = value
                out.curvature[tick, row, column] = out.curvature[tick, column, row] = value
        for servo in range(servos):
            out.step[tick, servo] = -gains[servo, size]
            for column in range(size):
                out.feedback[tick, servo, column] = -gains[servo, column]
    return promised


@inlined
def _set_state(world: World, path: Trajectory, row: int, warm_row: int) -> None:
    for place in range(len(world.qpos)):
        world.qpos[place] = path.qpos[row, place]
    for dof in range(len(world.qvel)):
        world.qvel[dof], world.qacc_warmstart[dof] = path.qvel[row, dof], path.warm_start[warm_row, dof]


@inlined
def _set_control(mechanism: Mechanism, objective: Objective, world: World, frame: int, targets: Array) -> None:
    """As `write_control` does for a command of positions. The servos that are not planned follow the reference."""
    for servo in range(len(world.ctrl)):
        world.ctrl[servo] = objective.all_kp[servo] * objective.targets[min(frame, len(objective.targets) - 1), servo]
    for place, servo in enumerate(mechanism.servos):
        world.ctrl[servo] = objective.all_kp[servo] * targets[place]
