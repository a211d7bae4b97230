"""Minimising Σ pose cost + smoothness |Δq|² over all frames at once, within the joint and step limits."""

import numpy as np

from reenact.data import Array
from reenact.kinematics.kernels.branches import POSTURE
from reenact.kinematics.kernels.compiled import compiled
from reenact.kinematics.kernels.pose import Problem, Slides, descend, invert, linearise, pose_cost

# The largest change of a joint in one iteration for which the linear model is trusted.
_TRUST = 0.3
_SETTLED = 1e-3
# The share of the step limit that the multipliers aim for, since they approach it from outside.
_INSIDE = 0.995
# A frame is held still while none this near to it moves, so that a hard stretch costs only its own length.
_MARGIN = 6


@compiled
def refine(problem: Problem, path: Array, targets: Array, iterations: int) -> int:
    """Gauss-Newton on `path` (T, N). The system is block tridiagonal, so an iteration is linear in T.

    Joint limits are an active set. A step that has once passed its limit gets a multiplier, updated as in ADMM.
    Gives the number of iterations used.
    """
    links, slides, weights = problem.links, problem.slides, (problem.position, problem.rotation)
    lower, upper, home, limit = problem.lower, problem.upper, problem.home, _INSIDE * problem.max_step
    frames, n = len(path), len(problem.slides)
    inverses, change, rows = np.empty((frames, n, n)), np.zeros((frames + 1, n)), np.empty((n + 1, 6))
    # Row t is of the step into frame t; the first and the last stay zero.
    stiffness, force, dual = np.zeros((frames + 1, n)), np.zeros((frames + 1, n)), np.zeros((frames + 1, n))
    descent, penalty = np.empty(n), problem.smoothness + 0.5 * problem.position
    awake_until, moved = np.zeros(frames, np.int64), np.empty(frames)
    for iteration in range(iterations):
        for t in range(1, frames):
            if max(awake_until[t - 1], awake_until[t]) < iteration:
                continue
            for i in range(n):
                step = path[t, i] - path[t - 1, i]
                held = abs(step) > limit or stiffness[t, i] > problem.smoothness
                allowed = min(max(step + dual[t, i], -limit), limit)
                dual[t, i] += step - allowed
                stiffness[t, i] = problem.smoothness + held * penalty
                force[t, i] = problem.smoothness * step + held * penalty * (step - allowed + dual[t, i])
        for t in range(frames):
            if awake_until[t] < iteration:
                for i in range(n):
                    change[t, i] = 0.0
                continue
            block, target, coupled = inverses[t], targets[t], t > 0 and awake_until[t - 1] >= iteration
            pose_cost(links, slides, weights, path[t], target, rows)
            damping = 0.5 * linearise(slides, weights, target, rows, block, descent) + POSTURE + 0.02
            for i in range(n):
                descent[i] += force[t + 1, i] - force[t, i] + POSTURE * (home[i] - path[t, i])
                block[i, i] += stiffness[t, i] + stiffness[t + 1, i] + damping
                if (path[t, i] <= lower[i] and descent[i] < 0) or (path[t, i] >= upper[i] and descent[i] > 0):
                    block[i, i] += 1e12
                if coupled:
                    descent[i] += stiffness[t, i] * change[t - 1, i]
                    for j in range(n):
                        block[i, j] -= stiffness[t, i] * inverses[t - 1, i, j] * stiffness[t, j]
            invert(slides, block)
            for i in range(n):
                value = 0.0
                for j in range(n):
                    value += block[i, j] * descent[j]
                change[t, i] = value
        settled = True
        for t in range(frames - 1, -1, -1):
            largest, moved[t] = _TRUST, 0.0
            if awake_until[t] < iteration:
                continue
            for i in range(n):
                value = change[t, i]
                for j in range(n):
                    value += inverses[t, i, j] * stiffness[t + 1, j] * change[t + 1, j]
                change[t, i], largest = value, max(largest, abs(value))
            for i in range(n):
                value = min(max(path[t, i] + change[t, i] * _TRUST / largest, lower[i]), upper[i])
                path[t, i], moved[t] = value, max(moved[t], abs(value - path[t, i]))
        for t in range(frames):
            if moved[t] > _SETTLED:
                settled = False
                for near in range(max(0, t - _MARGIN), min(frames, t + _MARGIN + 1)):
                    awake_until[near] = iteration + 1
        if settled:
            return iteration + 1
    return iterations


@compiled
def axes_and_errors(links: Array, slides: Slides, path: Array, targets: Array) -> Array:
    """(T, N + 1, 6) for each frame of `path`: each joint's anchor and axis, then the tool's Δp and Δθ."""
    rows = np.empty((len(path), len(slides) + 1, 6))
    for t in range(len(path)):
        pose_cost(links, slides, (1.0, 1.0), path[t], targets[t], rows[t])
    return rows


@compiled
def enforce_steps(problem: Problem, path: Array, targets: Array) -> None:
    """Multipliers meet a limit only in the end. Solve each frame still past it again, within what it can reach."""
    frames, n = len(path), len(problem.slides)
    lower, upper, limit = np.empty(n), np.empty(n), problem.max_step * (1 - 1e-12)
    for t in range(1, frames):
        outside = False
        for i in range(n):
            lower[i] = max(problem.lower[i], path[t - 1, i] - limit)
            upper[i] = min(problem.upper[i], path[t - 1, i] + limit)
            outside |= not lower[i] <= path[t, i] <= upper[i]
        if outside:
            # A strong pull keeps the frame on the ramp; a weak one would let it jump back to its target.
            descend(problem, path[t], targets[t], lower, upper, 30 * problem.position, 10)
