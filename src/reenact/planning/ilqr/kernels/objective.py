"""The cost of one tick, and its Gauss-Newton model."""

import math
from typing import NamedTuple

import numpy as np

from reenact.data import Array
from reenact.planning.ilqr.kernels import compiled, inlined
from reenact.planning.ilqr.kernels.native import (
    World,
    contacts_of,
    mj_collision,
    mj_com_pos,
    mj_com_vel,
    mj_differentiate_pos,
    mj_kinematics,
)
from reenact.planning.ilqr.kernels.structure import Indices, Mechanism, Quadratic, Trajectory
from reenact.planning.ilqr.kernels.vectors import Vector, at_point, dot, plus, spatial_of, unit_vector, vector_at


class Objective(NamedTuple):
    """What T frames ask for. A weight multiplies a squared error."""

    qpos: Array
    qvel: Array
    """(T, ·) of the reference."""
    targets: Array
    """(T, nu) with which each servo would follow the reference if it had no load."""
    all_kp: Array
    """(nu,)."""
    state_weights: Array
    """(2N,)."""
    state_bounds: Array
    """(2N, 3) the lower and upper bound of a position or a velocity, and the weight of its excess."""
    bound_places: Indices
    """(N,) in qpos, of each bounded position."""
    joint_weights: Array
    """(M, 4) of the error in the change of velocity, of the target's distance, and of the effort's excess; and the
    effort from which that counts."""
    point_bodies: Indices
    point_offsets: Array
    """(P, 3) in their bodies. The first point is the base's origin."""
    point_paths: Array
    """(T, P, 3)."""
    point_weights: Array
    """(P, 3) of the error in the world, of its height, and of the error less the base's."""
    linear_from_m: Array
    """(2,) the length from which the cost of an error in the world, and of a local one, grows linearly."""
    sole_points: Indices
    sole_heights: Array
    clearance: Array
    """(nbody, nbody) how far apart two bodies should stay, in metres. Minus infinity if they may touch."""
    clearance_weight: float


@inlined
def state_error(
    mechanism: Mechanism, world: World, qpos: Array, qvel: Array, from_qpos: Array, from_qvel: Array, out: Array
) -> None:
    """Into the first 2N entries of `out` (2N + nv,)."""
    size = len(mechanism.dofs)
    moved = out[2 * size :]
    mj_differentiate_pos(world.model, moved.ctypes.data, 1.0, from_qpos.ctypes.data, qpos.ctypes.data)
    for slot, dof in enumerate(mechanism.dofs):
        out[slot], out[size + slot] = moved[dof], qvel[dof] - from_qvel[dof]


@compiled
def tick_cost(
    mechanism: Mechanism,
    objective: Objective,
    shapes: World,
    path: Trajectory,
    tick: int,
    frame: int,
    model: Quadratic,
    fills_model: bool,
) -> float:
    """Of the tick that ends at `frame`. `shapes` is a world in which all of the robot's shapes collide."""
    size, last = len(mechanism.dofs), len(objective.qpos) - 1
    before, frame = min(frame - 1, last), min(frame, last)
    start, end = tick * mechanism.steps, (tick + 1) * mechanism.steps
    qpos, qvel, cost = path.qpos[end], path.qvel[end], 0.0
    gradient, hessian = model.gradient[tick], model.hessian[tick]
    if fills_model:
        gradient[:], hessian[:], model.joint_gradient[tick], model.joint_hessian[tick] = 0.0, 0.0, 0.0, 0.0

    error = np.empty(2 * size + len(qvel))
    state_error(mechanism, shapes, qpos, qvel, objective.qpos[frame], objective.qvel[frame], error)
    for slot in range(2 * size):
        lower, upper, bound_weight = vector_at(objective.state_bounds[slot], 0)
        value = qpos[objective.bound_places[slot]] if slot < size else qvel[mechanism.dofs[slot - size]]
        weight, excess = objective.state_weights[slot], value - min(max(value, lower), upper)
        cost += weight * error[slot] ** 2 + bound_weight * excess**2
        if fills_model:
            gradient[slot] += weight * error[slot] + bound_weight * excess
            hessian[slot, slot] += weight + bound_weight * (excess != 0)

    for servo, slot in enumerate(mechanism.servo_slots):
        dof, place, kp, kd = mechanism.dofs[slot], mechanism.servo_places[servo], mechanism.kp[servo], mechanism.kd[servo]
        weights, target, was = objective.joint_weights[servo], path.targets[tick, servo], path.qvel[start, dof]
        rate = 1 / (mechanism.steps * mechanism.step_seconds)
        mean = (qpos[place] - path.qpos[start, place]) * rate
        half = (objective.qvel[frame, dof] - objective.qvel[before, dof]) / 2
        distance = target - objective.targets[before, mechanism.servos[servo]]
        effort = kp * (target - (path.qpos[start, place] + qpos[place]) / 2) - kd * (was + qvel[dof]) / 2
        excess = effort - min(max(effort, -weights[3]), weights[3])
        for residual, weight, scale, slopes in (
            (mean - was - half, weights[0], mechanism.tune[8], (-rate, -1.0, 0.0, rate, 0.0)),
            (qvel[dof] - mean - half, weights[0], mechanism.tune[8], (rate, 0.0, 0.0, -rate, 1.0)),
            (distance, weights[1], 100.0, (0.0, 0.0, 1.0, 0.0, 0.0)),
            (excess, weights[2] * (excess != 0), weights[3], (-kp / 2, -kd / 2, kp, -kp / 2, -kd / 2)),
        ):
            own, weight = _robust(residual**2, weight, scale)
            cost += own
            for row in range(5 * fills_model):
                model.joint_gradient[tick, servo, row] += weight * residual * slopes[row]
                for column in range(5):
                    model.joint_hessian[tick, servo, row, column] += weight * slopes[row] * slopes[column]

    for place in range(len(qpos)):
        shapes.qpos[place] = qpos[place]
    for dof in range(len(qvel)):
        shapes.qvel[dof] = qvel[dof]
    mj_kinematics(shapes.model, shapes.data)
    mj_com_pos(shapes.model, shapes.data)
    mj_com_vel(shapes.model, shapes.data)
    mj_collision(shapes.model, shapes.data)
    contacts, points = contacts_of(shapes), len(objective.point_bodies)
    # Each row has the slopes of one residual, and then the residual, all times the root of its weight.
    by_position = np.zeros(((6 * points + len(contacts)) * fills_model, size + 1))
    by_state = np.zeros((3 * len(objective.sole_points) * fills_model, 2 * size + 1))
    tune = mechanism.tune
    base = objective.point_bodies[0]
    base_place = vector_at(shapes.xpos[base], 0)
    base_miss = plus(base_place, vector_at(objective.point_paths[frame, 0], 0), -1.0)
    for point, body in enumerate(objective.point_bodies):
        place = _place(shapes, body, objective.point_offsets[point])
        miss = plus(place, vector_at(objective.point_paths[frame, point], 0), -1.0)
        local, (in_world, of_height, of_local) = plus(miss, base_miss, -1.0), vector_at(objective.point_weights[point], 0)
        world_cost, in_world = _robust(dot(miss, miss), in_world, objective.linear_from_m[0])
        local_cost, of_local = _robust(dot(local, local), of_local, objective.linear_from_m[1])
        cost += world_cost + local_cost + of_height * miss[2] ** 2
        for axis in range(3 * fills_model):
            row, unit = 3 * point + axis, unit_vector(axis)
            _add_row(mechanism, shapes, body, place, unit, miss[axis], math.sqrt(in_world + of_height * (axis == 2)), by_position[2 * row])
            if of_local:
                _add_row(mechanism, shapes, body, place, unit, local[axis], math.sqrt(of_local), by_position[2 * row + 1])
                _add_row(mechanism, shapes, base, base_place, unit, 0.0, -math.sqrt(of_local), by_position[2 * row + 1])
    for number, point in enumerate(objective.sole_points):
        body = objective.point_bodies[point]
        place = _place(shapes, body, objective.point_offsets[point])
        centre = vector_at(shapes.subtree_com[mechanism.body_root[body]], 0)
        velocity = at_point(spatial_of(shapes.cvel[body]), plus(place, centre, -1.0))
        height = max(0.0, place[2] - objective.sole_heights[number])
        nearness = math.exp(-height / tune[3])
        for axis in range(3):
            root = nearness * math.sqrt(tune[5] if axis < 2 else tune[4] if velocity[2] < 0 else tune[6])
            cost += (root * velocity[axis]) ** 2
            if fills_model:
                row = by_state[3 * number + axis]
                _add_row(mechanism, shapes, body, place, unit_vector(axis), velocity[axis], root, row[size:])
                if height > tune[7]:
                    _add_row(mechanism, shapes, body, place, unit_vector(2), 0.0, -root * velocity[axis] / tune[3], row)
        if fills_model:
            _add_row(mechanism, shapes, body, place, unit_vector(2), 0.0, math.sqrt(tune[2] * nearness), by_position[6 * point + 1])
    for number, contact in enumerate(contacts):
        first, second = mechanism.geom_body[contact.geom[0]], mechanism.geom_body[contact.geom[1]]
        gap = contact.dist - objective.clearance[first, second]
        if gap < 0:
            cost += objective.clearance_weight * gap**2
            if fills_model:
                place, normal, root = vector_at(contact.pos, 0), vector_at(contact.frame, 0), math.sqrt(objective.clearance_weight)
                _add_row(mechanism, shapes, second, place, normal, gap, root, by_position[6 * points + number])
                _add_row(mechanism, shapes, first, place, normal, 0.0, -root, by_position[6 * points + number])
    if fills_model:
        for rows in (by_position, by_state):
            products, last = np.dot(rows.T, rows), rows.shape[1] - 1
            for row in range(last):
                gradient[row] += products[row, last]
                for column in range(last):
                    hessian[row, column] += products[row, column]
    return cost


@inlined
def _place(world: World, body: int, offset: Array) -> Vector:
    turn, inside = world.xmat[body], vector_at(offset, 0)
    turned = dot(vector_at(turn, 0), inside), dot(vector_at(turn, 3), inside), dot(vector_at(turn, 6), inside)
    return plus(vector_at(world.xpos[body], 0), turned, 1.0)


@inlined
def _robust(square: float, weight: float, scale: float) -> tuple[float, float]:
    """The pseudo-Huber cost of an error with this squared length, and the weight with which a square has its slope."""
    root = math.sqrt(1 + square / scale**2)
    return 2 * weight * scale**2 * (root - 1), weight / root


@inlined
def _add_row(
    mechanism: Mechanism, world: World, body: int, place: Vector, axis: Vector, residual: float, factor: float, row: Array
) -> None:
    """For a residual that grows as a point of a body moves along an axis."""
    offset, dof = plus(place, vector_at(world.subtree_com[mechanism.body_root[body]], 0), -1.0), mechanism.body_dof[body]
    row[-1] += factor * residual
    while dof >= 0:
        slot = mechanism.slots[dof]
        if slot >= 0:
            row[slot] += factor * dot(axis, at_point(spatial_of(world.cdof[dof]), offset))
        dof = mechanism.dof_parent[dof]
