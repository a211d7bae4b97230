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
    mj_differentiate_pos,
    mj_kinematics,
)
from reenact.planning.ilqr.kernels.structure import Indices, Mechanism, Quadratic, Trajectory
from reenact.planning.ilqr.kernels.vectors import Vector, add_to, at_point, dot, momentum, plus, spatial_of, unit_vector, vector_at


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
    acceleration_weight: float
    """Of the change of a joint's velocity in each half of a tick, beyond the reference's."""
    acceleration_linear_from: float
    """In rad/s. Beyond it the cost grows linearly, so that one impact does not outweigh a whole horizon."""
    target_weight: float
    effort_weight: float
    effort_bounds: Array
    """(M,) the weight multiplies the squared share by which an effort passes its bound."""
    point_bodies: Indices
    point_offsets: Array
    """(P, 3) in their bodies. The first point is the base's origin."""
    point_paths: Array
    """(T, P, 3)."""
    point_weights: Array
    """(P, 3) of the error in the world, of its height, and of the error less the base's."""
    linear_from_m: float
    """Of a point's error."""
    shift: Array
    """(3,) is added to every path. It brings the reference to a robot that has fallen behind."""
    capture_path: Array
    """(T, 3) of the capture point: the centre of mass plus its velocity times `capture_seconds`."""
    capture_seconds: float
    capture_weight: float
    clearance: Array
    """(nbody, nbody) how far apart two bodies should stay, in metres. Minus infinity if they may touch."""
    clearance_weight: float


@inlined
def set_state(world: World, path: Trajectory, row: int, warm_row: int) -> None:
    for place in range(len(world.qpos)):
        world.qpos[place] = path.qpos[row, place]
    for dof in range(len(world.qvel)):
        world.qvel[dof], world.qacc_warmstart[dof] = path.qvel[row, dof], path.warm_start[warm_row, dof]


@inlined
def set_control(mechanism: Mechanism, objective: Objective, world: World, frame: int, targets: Array) -> None:
    """As `write_control` does for a command of positions. The servos that are not planned follow the reference."""
    for servo in range(len(world.ctrl)):
        world.ctrl[servo] = objective.all_kp[servo] * objective.targets[frame, servo]
    for place, servo in enumerate(mechanism.servos):
        world.ctrl[servo] = objective.all_kp[servo] * targets[place]


@inlined
def state_error(
    mechanism: Mechanism, world: World, from_qpos: Array, from_qvel: Array, out: Array
) -> None:
    """Of the world's state, into the first 2N entries of `out` (2N + nv,)."""
    size = len(mechanism.dofs)
    moved = out[2 * size :]
    mj_differentiate_pos(world.model, moved.ctypes.data, 1.0, from_qpos.ctypes.data, world.qpos.ctypes.data)
    for slot, dof in enumerate(mechanism.dofs):
        out[slot], out[size + slot] = moved[dof], world.qvel[dof] - from_qvel[dof]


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
    size, end = len(mechanism.dofs), (tick + 1) * mechanism.steps
    gradient, hessian = model.gradient[tick], model.hessian[tick]
    if fills_model:
        gradient[:], hessian[:], model.joint_gradient[tick], model.joint_hessian[tick] = 0.0, 0.0, 0.0, 0.0
    set_state(shapes, path, end, end)
    mj_kinematics(shapes.model, shapes.data)
    mj_com_pos(shapes.model, shapes.data)
    mj_collision(shapes.model, shapes.data)
    # Each row has the slopes of one residual, by q or by (q, v), and then the residual, times the root of its weight.
    of_points, of_capture = 6 * len(objective.point_bodies), np.zeros((2 * fills_model, 2 * size + 1))
    rows = np.zeros(((of_points + shapes.arena[0].ncon) * fills_model, size + 1))
    cost = _state_cost(mechanism, objective, shapes, frame, gradient, hessian, fills_model)
    cost += _joint_cost(mechanism, objective, path, tick, frame, model, fills_model)
    cost += _point_cost(mechanism, objective, shapes, frame, rows)
    cost += _clearance_cost(mechanism, objective, shapes, rows[of_points:])
    cost += _capture_cost(mechanism, objective, shapes, frame, of_capture)
    for each in (rows, of_capture):
        if len(each):
            products, last = np.dot(each.T, each), each.shape[1] - 1
            for row in range(last):
                gradient[row] += products[row, last]
                for column in range(last):
                    hessian[row, column] += products[row, column]
    return cost


@compiled
def _state_cost(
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
def _joint_cost(
    mechanism: Mechanism, objective: Objective, path: Trajectory, tick: int, frame: int, model: Quadratic, fills: bool
) -> float:
    """Each term's slopes are by the joint's position and velocity at the tick's start, its target, and those at its end.

    The velocity at the ends alone would hide a jump in between, so each is compared with the tick's mean velocity.
    """
    start, end, cost = tick * mechanism.steps, (tick + 1) * mechanism.steps, 0.0
    rate, smooth, scale = 1 / (mechanism.steps * mechanism.step_seconds), objective.acceleration_weight, objective.acceleration_linear_from
    for servo, slot in enumerate(mechanism.servo_slots):
        dof, place, target = mechanism.dofs[slot], mechanism.servo_places[servo], path.targets[tick, servo]
        first, last, mean = path.qvel[start, dof], path.qvel[end, dof], (path.qpos[end, place] - path.qpos[start, place]) * rate
        half = (objective.qvel[frame, dof] - objective.qvel[frame - 1, dof]) / 2
        kp, kd = mechanism.kp[servo] / objective.effort_bounds[servo], mechanism.kd[servo] / objective.effort_bounds[servo]
        effort = kp * (target - (path.qpos[start, place] + path.qpos[end, place]) / 2) - kd * (first + last) / 2
        excess = effort - min(max(effort, -1.0), 1.0)
        for residual, full_weight, linear_from, slopes in (
            (mean - first - half, smooth, scale, (-rate, -1.0, 0.0, rate, 0.0)),
            (last - mean - half, smooth, scale, (rate, 0.0, 0.0, -rate, 1.0)),
            (target - objective.targets[frame - 1, mechanism.servos[servo]], objective.target_weight, 10.0, (0.0, 0.0, 1.0, 0.0, 0.0)),
            (excess, objective.effort_weight * (excess != 0), 1.0, (-kp / 2, -kd / 2, kp, -kp / 2, -kd / 2)),
        ):
            own, weight = _robust(residual**2, full_weight, linear_from)
            cost += own
            for row in range(5 * fills):
                model.joint_gradient[tick, servo, row] += weight * residual * slopes[row]
                for column in range(5):
                    model.joint_hessian[tick, servo, row, column] += weight * slopes[row] * slopes[column]
    return cost


@inlined
def _point_cost(mechanism: Mechanism, objective: Objective, world: World, frame: int, rows: Array) -> float:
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
            _add_row(mechanism, world, body, place, unit, miss[axis], math.sqrt(in_world + weights[1] * (axis == 2)), rows[row])
            _add_row(mechanism, world, body, place, unit, local[axis], root, rows[row + 1])
            _add_row(mechanism, world, base, base_place, unit, 0.0, -root, rows[row + 1])
    return cost


@compiled
def _clearance_cost(mechanism: Mechanism, objective: Objective, world: World, rows: Array) -> float:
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


@compiled
def _capture_cost(mechanism: Mechanism, objective: Objective, world: World, frame: int, rows: Array) -> float:
    """Over the floor. A robot whose capture point strays will stray after the horizon, whatever it does then."""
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
