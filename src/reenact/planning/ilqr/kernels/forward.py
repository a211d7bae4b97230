"""The forward pass of iLQR: following a policy through MuJoCo, and choosing the length of its step."""

import numpy as np

from reenact.data import Array
from reenact.planning.ilqr.kernels import compiled, inlined
from reenact.planning.ilqr.kernels.cost import tick_cost
from reenact.planning.ilqr.kernels.native import World, mj_step
from reenact.planning.ilqr.kernels.states import set_control, set_push, set_state, state_error
from reenact.planning.ilqr.kernels.structure import Mechanism, Objective, Policy, Quadratic, Trajectory

_BLOWN_UP = 1e3
"""The speed, in rad/s or m/s, above which a rollout has diverged."""
_BLOCK_TICKS, _SHARES = 2, (1.0, 0.5, 0.2, 0.0)
# A block's step is accepted if it achieves this fraction of its predicted gain, less a fraction of the horizon's.
_KEPT_PROMISE, _TOLERANCE = 0.6, 0.06
_HOPELESS = 2.0
"""A pass stops once it falls short of its predicted gain by this many times that gain."""


@compiled
def follow(
    mechanism: Mechanism, world: World, nominal: Trajectory, policy: Policy, share: float, tick: int, out: Array
) -> None:
    """Write the policy's servo targets for the world's state into `out` (M,)."""
    size, row = 2 * len(mechanism.dofs), tick * mechanism.steps
    error = np.empty(size + len(world.qvel))
    state_error(mechanism, world, nominal.qpos[row], nominal.qvel[row], error)
    for servo in range(len(out)):
        target = nominal.targets[tick, servo] + share * policy.step[tick, servo]
        for slot in range(size):
            target += policy.feedback[tick, servo, slot] * error[slot]
        out[servo] = target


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
    end: int,
    model: Quadratic,
    out: Trajectory,
) -> bool:
    """Roll out ticks `first` to `end` from the state that `out` has there. Return False if the physics diverges.

    `nominal` starts at `frame`. `model` is not written; it only lets one kernel serve for the cost and its model.
    """
    steps = mechanism.steps
    set_state(world, out, first * steps, first * steps)
    for tick in range(first, end):
        follow(mechanism, world, nominal, policy, share, tick, out.targets[tick])
        set_control(mechanism, objective, world, frame + tick, out.targets[tick])
        for row in range(tick * steps + 1, (tick + 1) * steps + 1):
            set_push(mechanism, world, frame * steps + row - 1)
            mj_step(world.model, world.data)
            for place in range(len(world.qpos)):
                out.qpos[row, place] = world.qpos[place]
            for dof in range(len(world.qvel)):
                if not abs(world.qvel[dof]) < _BLOWN_UP:
                    return False
                out.qvel[row, dof], out.warm_start[row, dof] = world.qvel[dof], world.qacc_warmstart[dof]
        out.costs[tick] = tick_cost(mechanism, objective, shapes, out, tick, frame + tick + 1, model, np.bool_(False))
    return True


@compiled
def search_line(
    mechanism: Mechanism,
    objective: Objective,
    world: World,
    shapes: World,
    frame: int,
    nominal: Trajectory,
    policy: Policy,
    longest: float,
    factors: Array,
    model: Quadratic,
    spare: Trajectory,
    out: Trajectory,
) -> bool:
    """Write into `out` a step of at most `longest` from `nominal`. Return False if the search gives up.

    A contact that begins one step early makes the cost jump, and over a whole horizon some contact nearly always does.
    So each block of ticks gets its own step length, judged by its cost plus the policy's value of its last state.
    """
    ticks, size, whole = len(factors), 2 * len(mechanism.dofs), 0.0
    error, value_before, lost = np.empty(size + len(world.qvel)), 0.0, 0.0
    for tick in range(ticks):
        whole += policy.promised[tick]
    _copy(nominal, out, 0, 0, mechanism.steps)
    for first in range(0, ticks, _BLOCK_TICKS):
        end, least, best_value, promised = min(first + _BLOCK_TICKS, ticks), np.inf, 0.0, 0.0
        for tick in range(first, end):
            promised += policy.promised[tick]
        _copy(out, spare, first, first, mechanism.steps)
        for part in _SHARES:
            share, value, row = longest * part, 0.0, end * mechanism.steps
            if not roll_out(
                mechanism, objective, world, shapes, frame, nominal, policy, share, first, end, model, spare
            ):
                continue
            state_error(mechanism, world, nominal.qpos[row], nominal.qvel[row], error)
            for slot in range(size * (end < ticks)):
                value += error[slot] * (2 * policy.slope[end, slot] + np.dot(policy.curvature[end, slot], error[:size]))
            loss = value - value_before + promised
            for tick in range(first, end):
                loss += factors[tick] * (spare.costs[tick] - nominal.costs[tick])
            if loss < least:
                least, best_value = loss, value
                _copy(spare, out, first, end, mechanism.steps)
            if least < (1 - _KEPT_PROMISE * share * (2 - share)) * promised + _TOLERANCE * whole:
                break
        value_before, lost = best_value, lost + least
        if not lost < _HOPELESS * whole:
            return False
    return True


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
