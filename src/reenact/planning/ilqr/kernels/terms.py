"""The terms of a tick's cost. Each returns its cost, and adds its Gauss-Newton model if given arrays to fill.

A row of `rows` has one residual's derivatives, with respect to q or (q, v), and then the residual itself, all
multiplied by the square root of its weight.
"""

import math

import numpy as np

from reenact.data import Array
from reenact.planning.ilqr.kernels import inlined, inner
from reenact.planning.ilqr.kernels.native import (
    World,
    contacts_of,
)
from reenact.planning.ilqr.kernels.states import state_error
from reenact.planning.ilqr.kernels.structure import Mechanism, Objective, Quadratic, Trajectory
from reenact.planning.ilqr.kernels.vectors import (
    Vector,
    add_to,
    at_point,
    dot,
    momentum,
    plus,
    spatial_of,
    unit_vector,
    vector_at,
)


@inner
def state_cost(
    mechanism: Mechanism, objective: Objective, world: World, frame: int, gradient: Array, hessian: Array, fills: bool
) -> float:
    size, cost = len(mechanism.dofs), 0.0
    error = np.empty(2 * size + len(world.qvel))
    state_error(mechanism, world, objective.qpos[frame], objective.qvel[frame], error)
    for slot in range(2 * size):
        lower, upper, bound_weight = vector_at(objective.state_bounds[slot], 0)
        value = world.qpos[objective.bound_places[slot]] if slot < size else world.qvel[mechanism.dofs[slot - size]]
        weight, excess = objective.state_weights[slot], value - min(max(value, lower), upper)
        cost += weight * error[slot] ** 2 + bound_weight * excess**2
        if fills:
            gradient[slot] += weight * error[slot] + bound_weight * excess
            hessian[slot, slot] += weight + bound_weight * (excess != 0)
    return cost


@inlined
def joint_cost(
    mechanism: Mechanism, objective: Objective, path: Trajectory, tick: int, frame: int, model: Quadratic, fills: bool
) -> float:
    """Return the joints' costs, with derivatives by start position and velocity, target, and end position and velocity.

    The end velocities alone would hide a jump in between, so each is compared with the tick's mean velocity.
    """
    start, end, cost = tick * mechanism.steps, (tick + 1) * mechanism.steps, 0.0
    rate, smooth, scale = (
        1 / (mechanism.steps * mechanism.step_seconds),
        objective.acceleration_weight,
        objective.acceleration_linear_from,
    )
    for servo, slot in enumerate(mechanism.servo_slots):
        dof, place, target = mechanism.dofs[slot], mechanism.servo_places[servo], path.targets[tick, servo]
        first, last, mean = (
            path.qvel[start, dof],
            path.qvel[end, dof],
            (path.qpos[end, place] - path.qpos[start, place]) * rate,
        )
        half = (objective.qvel[frame, dof] - objective.qvel[frame - 1, dof]) / 2
        kp, kd = (
            mechanism.kp[servo] / objective.effort_bounds[servo],
            mechanism.kd[servo] / objective.effort_bounds[servo],
        )
        effort = kp * (target - (path.qpos[start, place] + path.qpos[end, place]) / 2) - kd * (first + last) / 2
        excess = effort - min(max(effort, -1.0), 1.0)
        of_effort = (-kp / 2, -kd / 2, kp, -kp / 2, -kd / 2)
        for residual, full_weight, linear_from, slopes in (
            (mean - first - half, smooth, scale, (-rate, -1.0, 0.0, rate, 0.0)),
            (last - mean - half, smooth, scale, (rate, 0.0, 0.0, -rate, 1.0)),
            (
                target - objective.targets[frame - 1, mechanism.servos[servo]],
                objective.target_weight,
                10.0,
                (0.0, 0.0, 1.0, 0.0, 0.0),
            ),
            (excess, objective.effort_weight * (excess != 0), 1.0, of_effort),
            (effort - objective.efforts[frame, servo], objective.effort_weights[frame, servo], 1.0, of_effort),
        ):
            own, weight = _robust(residual**2, full_weight, linear_from)
            cost += own
            for row in range(5 * fills):
                model.joint_gradient[tick, servo, row] += weight * residual * slopes[row]
                for column in range(5):
                    model.joint_hessian[tick, servo, row, column] += weight * slopes[row] * slopes[column]
    return cost


@inlined
def point_cost(mechanism: Mechanism, objective: Objective, world: World, frame: int, rows: Array) -> float:
    base, cost = objective.point_bodies[0], 0.0
    base_place = vector_at(world.xpos[base], 0)
    base_miss = plus(base_place, _shifted(objective, objective.point_paths[frame, 0]), -1.0)
    for point, body in enumerate(objective.point_bodies):
        place, weights = _place(world, body, objective.point_offsets[point]), objective.point_weights[point]
        miss = plus(place, _shifted(objective, objective.point_paths[frame, point]), -1.0)
        local = plus(miss, base_miss, -1.0)
        world_cost, in_world = _robust(dot(miss, miss), weights[0], objective.linear_from_m)
        local_cost, of_local = _robust(dot(local, local), weights[2], objective.linear_from_m)
        cost += world_cost + local_cost + weights[1] * miss[2] ** 2
        for axis in range(3 * (len(rows) > 0)):
            row, unit, root = 6 * point + 2 * axis, unit_vector(axis), math.sqrt(of_local)
            _add_row(
                mechanism,
                world,
                body,
                place,
                unit,
                miss[axis],
                math.sqrt(in_world + weights[1] * (axis == 2)),
                rows[row],
            )
            _add_row(mechanism, world, body, place, unit, local[axis], root, rows[row + 1])
            _add_row(mechanism, world, base, base_place, unit, 0.0, -root, rows[row + 1])
    return cost


@inner
def hold_cost(mechanism: Mechanism, objective: Objective, world: World, frame: int, rows: Array) -> float:
    cost = 0.0
    for number, weight in enumerate(objective.hold_weights[frame]):
        hand, held = objective.hold_bodies[number, 0], objective.hold_bodies[number, 1]
        palm, grip = (
            _place(world, hand, objective.hold_places[number, 0]),
            _place(world, held, objective.hold_places[number, 1]),
        )
        miss = plus(palm, grip, -1.0)
        own, weight = _robust(dot(miss, miss), weight, objective.linear_from_m / 2)
        cost += own
        for axis in range(3 * (len(rows) > 0 and weight > 0)):
            row, root = rows[3 * number + axis], math.sqrt(weight)
            _add_row(mechanism, world, hand, palm, unit_vector(axis), miss[axis], root, row)
            _add_row(mechanism, world, held, grip, unit_vector(axis), 0.0, -root, row)
    return cost


@inlined
def slip_cost(mechanism: Mechanism, objective: Objective, world: World, frame: int, rows: Array) -> float:
    cost, first = 0.0, len(objective.point_bodies) - objective.slip_weights.shape[1]
    for number, weight in enumerate(objective.slip_weights[frame]):
        body = objective.point_bodies[first + number]
        place = _place(world, body, objective.point_offsets[first + number])
        velocity = at_point(spatial_of(world.cvel[body]), _from_centre(mechanism, world, body, place))
        own, weight = _robust(velocity[0] ** 2 + velocity[1] ** 2, weight, objective.slip_linear_from)
        cost += own
        for axis in range(2 * (len(rows) > 0)):
            row = rows[2 * number + axis, len(mechanism.dofs) :]
            _add_row(mechanism, world, body, place, unit_vector(axis), velocity[axis], math.sqrt(weight), row)
    return cost


@inner
def clearance_cost(mechanism: Mechanism, objective: Objective, world: World, rows: Array) -> float:
    cost, root = 0.0, math.sqrt(objective.clearance_weight)
    for number, contact in enumerate(contacts_of(world)):
        first, second = mechanism.geom_body[contact.geom[0]], mechanism.geom_body[contact.geom[1]]
        gap = contact.dist - objective.clearance[first, second]
        if gap < 0:
            cost += (root * gap) ** 2
            if len(rows):
                place, normal = vector_at(contact.pos, 0), vector_at(contact.frame, 0)
                _add_row(mechanism, world, second, place, normal, gap, root, rows[number])
                _add_row(mechanism, world, first, place, normal, 0.0, -root, rows[number])
    return cost


@inner
def capture_cost(mechanism: Mechanism, objective: Objective, world: World, frame: int, rows: Array) -> float:
    """Return the cost of the capture point's horizontal error, which predicts drift beyond the horizon."""
    base, size, inertias = objective.point_bodies[0], len(mechanism.dofs), world.cinert.copy()
    for body in range(len(inertias) - 1, 0, -1):
        for entry in range(6, 10):
            inertias[mechanism.body_parent[body], entry] += inertias[body, entry]
    miss = plus(vector_at(world.subtree_com[base], 0), _shifted(objective, objective.capture_path[frame]), -1.0)
    slopes, seconds = np.zeros((len(world.qvel), 3)), objective.capture_seconds
    for dof, body in enumerate(mechanism.dof_body):
        if mechanism.body_root[body] == base:
            add_to(slopes[dof], 0, momentum(inertias[body], spatial_of(world.cdof[dof]))[1], 1 / inertias[base, 9])
            miss = plus(miss, vector_at(slopes[dof], 0), seconds * world.qvel[dof])
    cost, weight = _robust(miss[0] ** 2 + miss[1] ** 2, objective.capture_weight, objective.linear_from_m)
    for axis in range(len(rows)):
        rows[axis, -1] = math.sqrt(weight) * miss[axis]
        for slot, dof in enumerate(mechanism.dofs):
            rows[axis, slot] = math.sqrt(weight) * slopes[dof, axis]
            rows[axis, size + slot] = seconds * rows[axis, slot]
    return cost


@inlined
def _shifted(objective: Objective, place: Array) -> Vector:
    return plus(vector_at(place, 0), vector_at(objective.shift, 0), 1.0)


@inlined
def _from_centre(mechanism: Mechanism, world: World, body: int, place: Vector) -> Vector:
    """MuJoCo's spatial vectors have their origin at the centre of mass of the body's tree."""
    return plus(place, vector_at(world.subtree_com[mechanism.body_root[body]], 0), -1.0)


@inlined
def _place(world: World, body: int, offset: Array) -> Vector:
    turn, inside = world.xmat[body], vector_at(offset, 0)
    turned = dot(vector_at(turn, 0), inside), dot(vector_at(turn, 3), inside), dot(vector_at(turn, 6), inside)
    return plus(vector_at(world.xpos[body], 0), turned, 1.0)


@inlined
def _robust(square: float, weight: float, scale: float) -> tuple[float, float]:
    """Return the pseudo-Huber cost of a squared error, and the weight of a quadratic cost with the same slope."""
    root = math.sqrt(1 + square / scale**2)
    return 2 * weight * scale**2 * (root - 1), weight / root


@inlined
def _add_row(
    mechanism: Mechanism,
    world: World,
    body: int,
    place: Vector,
    axis: Vector,
    residual: float,
    factor: float,
    row: Array,
) -> None:
    """Add to `row` a residual that grows as a point of a body moves along `axis`."""
    offset, dof = _from_centre(mechanism, world, body, place), mechanism.body_dof[body]
    row[-1] += factor * residual
    while dof >= 0:
        slot = mechanism.slots[dof]
        if slot >= 0:
            row[slot] += factor * dot(axis, at_point(spatial_of(world.cdof[dof]), offset))
        dof = mechanism.dof_parent[dof]
