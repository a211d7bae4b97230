"""The cost of one tick, and its Gauss-Newton model."""

import numpy as np

from reenact.planning.ilqr.kernels import inner
from reenact.planning.ilqr.kernels.native import (
    World,
    mj_collision,
    mj_com_pos,
    mj_com_vel,
    mj_kinematics,
)
from reenact.planning.ilqr.kernels.states import set_state
from reenact.planning.ilqr.kernels.structure import Mechanism, Objective, Quadratic, Trajectory
from reenact.planning.ilqr.kernels.terms import (
    capture_cost,
    clearance_cost,
    hold_cost,
    joint_cost,
    point_cost,
    slip_cost,
    state_cost,
)


@inner
def tick_cost(
    mechanism: Mechanism,
    objective: Objective,
    shapes: World,
    path: Trajectory,
    tick: int,
    frame: int,
    model: Quadratic,
    fills_model: bool | np.bool_,
) -> float:
    """Return the cost of the tick that ends at `frame`. `shapes` is a world in which all the robot's shapes collide."""
    fills = bool(fills_model)  # A literal True or False would compile one kernel for each.
    size, end = len(mechanism.dofs), (tick + 1) * mechanism.steps
    gradient, hessian = model.gradient[tick], model.hessian[tick]
    if fills:
        gradient[:], hessian[:], model.joint_gradient[tick], model.joint_hessian[tick] = 0.0, 0.0, 0.0, 0.0
    set_state(shapes, path, end, end)
    mj_kinematics(shapes.model, shapes.data)
    mj_com_pos(shapes.model, shapes.data)
    mj_com_vel(shapes.model, shapes.data)
    mj_collision(shapes.model, shapes.data)
    of_holds = 6 * len(objective.point_bodies)
    of_points = of_holds + 3 * len(objective.hold_bodies)
    moving = np.zeros(((2 + 2 * objective.slip_weights.shape[1]) * fills, 2 * size + 1))
    rows = np.zeros(((of_points + shapes.arena[0].ncon) * fills, size + 1))
    cost = state_cost(mechanism, objective, shapes, frame, gradient, hessian, fills)
    cost += joint_cost(mechanism, objective, path, tick, frame, model, fills)
    cost += point_cost(mechanism, objective, shapes, frame, rows)
    cost += hold_cost(mechanism, objective, shapes, frame, rows[of_holds:])
    cost += clearance_cost(mechanism, objective, shapes, rows[of_points:])
    cost += capture_cost(mechanism, objective, shapes, frame, moving[:2])
    cost += slip_cost(mechanism, objective, shapes, frame, moving[2:])
    for each in (rows, moving):
        if len(each):
            products, last = np.dot(each.T, each), each.shape[1] - 1
            for row in range(last):
                gradient[row] += products[row, last]
                for column in range(last):
                    hessian[row, column] += products[row, column]
    return cost
