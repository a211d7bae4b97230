"""The backward pass of iLQR: from a quadratic model to a policy."""

import numpy as np

from reenact.data import Array
from reenact.planning.ilqr.kernels import compiled
from reenact.planning.ilqr.kernels.cholesky import solve_in_place
from reenact.planning.ilqr.kernels.structure import Mechanism, Policy, Quadratic


@compiled
def solve_backward(mechanism: Mechanism, model: Quadratic, factors: Array, damping: float, out: Policy) -> float:
    """Run the Riccati recursion. `factors` (H,) weigh the ticks' costs, and `damping` penalises target changes.

    Return the predicted cost reduction of a full step, or -1 if the model has no minimum.
    """
    size, width = model.transition.shape[1:]
    half, servos, promised = size // 2, width - size, 0.0
    slope, curvature = np.zeros(size), np.zeros((size, size))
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
                    curvature[slot + row * half, slot + column * half] += (
                        model.joint_hessian[tick, servo, 3 + row, 3 + column] * factor
                    )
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
            of_control[servo, servo] += damping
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
