"""The derivative of one tick's next state with respect to its state and the servo targets."""

import numpy as np

from reenact.data import Array
from reenact.planning.ilqr.kernels import inner
from reenact.planning.ilqr.kernels.cholesky import solve_in_place
from reenact.planning.ilqr.kernels.constraints import add_constraint_derivatives
from reenact.planning.ilqr.kernels.native import World
from reenact.planning.ilqr.kernels.rigid_body import add_rigid_body_derivatives
from reenact.planning.ilqr.kernels.structure import Mechanism

_SATURATED_SHARE = 0.3
"""The fraction of its gains that a saturated servo keeps in the linear model. With 0, it could never recover."""


@inner
def acceleration_derivative(mechanism: Mechanism, world: World, out: Array) -> None:
    """Write into `out` (N, 2N + M) the acceleration's derivative for one `implicitfast` step, after `mj_forward`.

    The constraint solver finds an acceleration a. The integrator then takes (M + h B)⁻¹ M a, with B the damping.
    """
    dofs, size, count = mechanism.dofs, len(mechanism.dofs), len(world.qvel)
    forces = np.zeros((count, 3, count))
    add_rigid_body_derivatives(mechanism, world, forces)
    mass, damped, constrained = np.empty((size, size)), np.empty((size, size)), np.empty((size, size))
    for row in range(size):
        for column in range(size):
            mass[row, column] = damped[row, column] = forces[dofs[row], 2, dofs[column]]
        damped[row, row] += mechanism.step_seconds * mechanism.damping[dofs[row]]
    add_constraint_derivatives(mechanism, world, forces)
    sides = np.zeros(out.shape)
    for row in range(size):
        for column in range(size):
            sides[row, column] = -forces[dofs[row], 0, dofs[column]]
            sides[row, size + column] = -forces[dofs[row], 1, dofs[column]]
            constrained[row, column] = forces[dofs[row], 2, dofs[column]]
    for servo, slot in enumerate(mechanism.servo_slots):
        is_saturated = abs(world.actuator_force[mechanism.servos[servo]]) >= mechanism.effort_limit[servo]
        share = _SATURATED_SHARE if is_saturated else 1.0
        sides[slot, slot] -= share * mechanism.kp[servo]
        sides[slot, size + slot] -= share * mechanism.kd[servo]
        sides[slot, 2 * size + servo] = share * mechanism.kp[servo]
        damped[slot, slot] += share * mechanism.step_seconds * mechanism.kd[servo]
    solve_in_place(constrained, mass)
    response = np.empty((size, size))
    for row in range(size):
        for column in range(size):
            response[row, column] = mass[column, row]
    solve_in_place(damped, response)
    np.dot(response, sides, out)


@inner
def integrate(mechanism: Mechanism, acceleration: Array, qvel: Array, is_first: bool, transition: Array) -> None:
    """Advance `transition` (2N, 2N + M) by one MuJoCo step, given the derivative of that step's `acceleration`."""
    (size, width), seconds = acceleration.shape, mechanism.step_seconds
    if is_first:
        transition[:] = 0.0
        for row in range(2 * size):
            transition[row, row] = 1.0
        change = acceleration
    else:
        of_state = np.empty((size, 2 * size))
        for row in range(size):
            for column in range(2 * size):
                of_state[row, column] = acceleration[row, column]
        change = np.dot(of_state, transition)
        for row in range(size):
            for column in range(2 * size, width):
                change[row, column] += acceleration[row, column]
    for row, dof in enumerate(mechanism.dofs):
        if mechanism.dof_last[dof] == dof + 2:  # The frame in which a rotation's error is measured turns.
            x, y, z = seconds * qvel[dof], seconds * qvel[dof + 1], seconds * qvel[dof + 2]
            for column in range(width):
                a, b, c = transition[row, column], transition[row + 1, column], transition[row + 2, column]
                transition[row, column] -= y * c - z * b
                transition[row + 1, column] -= z * a - x * c
                transition[row + 2, column] -= x * b - y * a
    for row in range(size):
        for column in range(width):
            transition[size + row, column] += seconds * change[row, column]
            transition[row, column] += seconds * transition[size + row, column]
