"""A tool's pose error and its Jacobian, and a bounded local IK solver for one arm."""

import math
from typing import NamedTuple

import numpy as np

from reenact.data import Array
from reenact.kinematics.kernels.compiled import compiled, inlined, unsigned
from reenact.kinematics.kernels.forward import place, point_on, product, quaternion, velocities
from reenact.kinematics.tree import WORLD, Tool, Tree

type Workspace = tuple[Array, Array, Array]
_TYPICAL_LEVER_M = 0.3
# An error this small ends the search for one pose.
_TOLERANCE_M = 3e-5


class PoseWeights(NamedTuple):
    position: float
    """The weight per metre."""
    rotation: float
    """The weight per radian."""


class Problem(NamedTuple):
    """An arm of N joints."""

    tree: Tree
    tool: Tool
    weights: PoseWeights
    home: Array
    smoothness: float
    """The square of the weight of a joint's step."""
    max_step: float


@inlined
def tool_errors(tree: Tree, tool: Tool, weights: PoseWeights, poses: Array, target: Array, errors: Array) -> float:
    """Fill `errors` (6,) with the weighted Δp and Δθ to the target in world axes. Return their squared norm."""
    node = tree.nodes[tool.body]
    point = point_on(tree, poses, node, tool.pose)
    w, x, y, z = product(quaternion(poses[node]), quaternion(tool.pose))
    turn = product(quaternion(target), (w, -x, -y, -z))
    sine = math.sqrt(turn[1] ** 2 + turn[2] ** 2 + turn[3] ** 2)
    scale, cost = math.copysign(2 * math.atan2(sine, abs(turn[0])) / max(sine, 1e-300), turn[0]), 0.0
    for i in range(3):
        errors[i], errors[3 + i] = weights.position * (target[i] - point[i]), weights.rotation * scale * turn[1 + i]
        cost += errors[i] ** 2 + errors[3 + i] ** 2
    return cost


@inlined
def tool_jacobian(tree: Tree, tool: Tool, weights: PoseWeights, poses: Array, errors: Array, jacobian: Array) -> float:
    """Fill the weighted `jacobian` (6, D). Return the size of the curvature that JᵀJ ignores at these errors."""
    node = tree.nodes[tool.body]
    point = point_on(tree, poses, node, tool.pose)
    for i in range(jacobian.size):
        jacobian.flat[i] = 0.0
    while node != WORLD:
        (linear, angular), column = velocities(tree, poses, unsigned(node), point), unsigned(tree.columns[node])
        for i in range(3):
            jacobian[i, column] += weights.position * linear[i]
            jacobian[3 + i, column] += weights.rotation * angular[i]
        node = tree.parents[node]
    position = weights.position * math.sqrt(errors[0] ** 2 + errors[1] ** 2 + errors[2] ** 2)
    rotation = weights.rotation * math.sqrt(errors[3] ** 2 + errors[4] ** 2 + errors[5] ** 2)
    return _TYPICAL_LEVER_M * (position + rotation)


@inlined
def tool_rows(
    tree: Tree, tool: Tool, weights: PoseWeights, poses: Array, targets: Array, rows: tuple[Array, Array, Array]
) -> None:
    """Fill the Jacobians (T, 6, D), the errors (T, 6) and the curvatures (T,) of T frames."""
    jacobians, errors, curvatures = rows
    for t in range(len(poses)):
        tool_errors(tree, tool, weights, poses[t], targets[t], errors[t])
        curvatures[t] = tool_jacobian(tree, tool, weights, poses[t], errors[t], jacobians[t])


@inlined
def pose_cost(problem: Problem, q: Array, target: Array, poses: Array, errors: Array) -> float:
    place(problem.tree, q, poses)
    return tool_errors(problem.tree, problem.tool, problem.weights, poses, target, errors)


@compiled
def workspace(joints: int) -> Workspace:
    """Allocate the scratch arrays of `descend`, which is called too often to allocate its own."""
    return np.empty((joints + 1, 10)), np.empty((8, joints)), np.empty((9, 6))


@inlined
def descend(
    problem: Problem, q: Array, target: Array, lower: Array, upper: Array, pull: float, steps: int, work: Workspace
) -> float:
    """Minimise the pose cost + pull |q - initial q|² in place by bounded Levenberg-Marquardt. Return the pose cost."""
    n = len(q)
    poses, by_joint, by_error = work
    jacobian, trial, start = by_joint[:6], by_joint[6], by_joint[7]
    system, dual, errors, trial_errors = by_error[:6], by_error[6], by_error[7], by_error[8]
    for i in range(n):
        start[i] = q[i]
    cost = total = pose_cost(problem, q, target, poses, errors)
    caution, curvature, moved = 0.3, 0.0, True
    for _ in range(steps):
        if moved:
            curvature = tool_jacobian(problem.tree, problem.tool, problem.weights, poses, errors, jacobian)
        # With δ = δ₀ + Jᵀy, the system (JJᵀ + damping) y = errors − Jδ₀ has six unknowns for any number of joints.
        damping = pull + caution * curvature + 1e-6
        for m in range(6):
            dual[m] = errors[m]
            for k in range(6):
                system[m, k] = damping if k == 0 else 0.0
        for i in range(n):
            column = jacobian[0, i], jacobian[1, i], jacobian[2, i], jacobian[3, i], jacobian[4, i], jacobian[5, i]
            descent = pull * (start[i] - q[i])
            trial[i] = descent / damping
            for m in range(6):
                descent += column[m] * errors[m]
            is_stopped = (q[i] <= lower[i] and descent < 0) or (q[i] >= upper[i] and descent > 0)
            if is_stopped:
                for m in range(6):
                    jacobian[m, i] = trial[i] = 0.0
                continue
            for m in range(6):
                dual[m] -= column[m] * trial[i]
                for k in range(6 - m):
                    system[m, k] += column[m] * column[m + k]
        _solve(system, dual)
        for i in range(n):
            for m in range(6):
                trial[i] += jacobian[m, i] * dual[m]
            trial[i] = min(max(q[i] + trial[i], lower[i]), upper[i])
        trial_cost = pose_cost(problem, trial, target, poses, trial_errors)
        gain = total - trial_cost - pull * squared_distance(trial, start)
        moved = gain >= 0
        caution *= 0.4 if moved else 6.0
        if moved:
            cost, total, errors, trial_errors = trial_cost, total - gain, trial_errors, errors
            for i in range(n):
                q[i] = trial[i]
        if abs(gain) < 1e-2 * total or total < (_TOLERANCE_M * problem.weights.position) ** 2:
            break
    return cost


@inlined
def squared_distance(a: Array, b: Array) -> float:
    total = 0.0
    for i in range(len(a)):
        total += (a[i] - b[i]) * (a[i] - b[i])
    return total


@inlined
def _solve(band: Array, right: Array) -> None:
    """As `banded.solve`, for six unknowns. The compiler unrolls it in full."""
    for i in range(6):
        band[i, 0] = 1 / band[i, 0]
        for k in range(1, 6 - i):
            factor = band[i, k] * band[i, 0]
            right[i + k] -= factor * right[i]
            for j in range(6 - i - k):
                band[i + k, j] -= factor * band[i, j + k]
    for i in range(5, -1, -1):
        for k in range(1, 6 - i):
            right[i] -= band[i, k] * right[i + k]
        right[i] *= band[i, 0]
