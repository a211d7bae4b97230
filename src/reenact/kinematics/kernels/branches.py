"""Choosing the IK branch: several solutions at each key frame, and the cheapest way through them."""

import numpy as np

from reenact.data import Array
from reenact.kinematics.kernels.compiled import compiled
from reenact.kinematics.kernels.pose import Problem, descend, pose_cost, squared_distance, workspace
from reenact.kinematics.tree import Indices

KEPT = 6
"""Solutions kept at a key frame by each of the two passes."""
FRESH = 2
"""New starts tried at a key frame by each pass."""
# Squared joint distance within which two solutions count as one.
_SAME = 0.1
# The same between the two passes, but stricter, since each pass needs its own solutions to continue.
_IDENTICAL = 0.003
# The cost per frame and rad² from home. It only breaks ties between equally accurate solutions.
POSTURE = 0.003


@compiled
def find_solutions(problem: Problem, targets: Array, seeds: Array, found: Array, costs: Array) -> None:
    """Solve K `targets` in turn, starting from the previous target's solutions and from new `seeds`.

    Fill `found` (K, KEPT, N) and `costs` (K, KEPT). The costs must start as infinite. `seeds[0]` is tried first.
    """
    n = len(problem.home)
    q, merit = np.empty(n), np.empty(KEPT)
    drawn, work = 0, workspace(n)
    for key in range(len(targets)):
        for slot in range(KEPT):
            merit[slot] = np.inf
        for attempt in range(KEPT + FRESH if key else 4 * KEPT):
            follows = key > 0 and attempt < KEPT and costs[key - 1, attempt] < np.inf
            if key and attempt < KEPT and not follows:
                continue
            for i in range(n):
                q[i] = found[key - 1, attempt, i] if follows else seeds[drawn % len(seeds), i]
            drawn += not follows
            cost = descend(
                problem, q, targets[key], problem.tree.lower, problem.tree.upper, 0.0, 10 if follows else 16, work
            )
            # A newcomer must be clearly better, or equal solutions of a redundant arm would keep displacing each other.
            score = cost + POSTURE * squared_distance(q, problem.home) + (0.0 if follows or not key else 0.05)
            place = 0
            for slot in range(KEPT):
                if merit[slot] < np.inf and squared_distance(q, found[key, slot]) < _SAME:
                    place = slot
                    break
                if merit[slot] > merit[place]:
                    place = slot
            if score < merit[place]:
                merit[place], costs[key, place] = score, cost
                for i in range(n):
                    found[key, place, i] = q[i]


@compiled
def cheapest_route(problem: Problem, targets: Array, keys: Indices, found: Array, costs: Array) -> Array:
    """Return one solution (K, N) for each key frame, chosen by dynamic programming."""
    count, width, n = len(keys), found.shape[1], len(problem.home)
    total, came_from = np.empty((count, width)), np.empty((count, width), np.int64)
    q, poses, errors = np.empty(n), np.empty((n + 1, 10)), np.empty(6)
    for key in range(count):
        gap = keys[key] - keys[key - 1] if key else 1
        for b in range(width):
            total[key, b], came_from[key, b] = np.inf, 0
            end, wanted = found[key, b], costs[key, b] < np.inf
            for a in range(b):
                wanted = wanted and (total[key, a] == np.inf or squared_distance(found[key, a], end) > _IDENTICAL)
            if not wanted:
                continue
            best = np.inf if key else 30 * POSTURE * squared_distance(end, problem.home)
            # Try the nearest first, since its cost prunes most of the others.
            nearest, least = 0, np.inf
            for a in range(width if key else 0):
                apart = squared_distance(found[key - 1, a], end)
                if apart < least and total[key - 1, a] < np.inf:
                    nearest, least = a, apart
            for turn in range(width if key else 0):
                a = (nearest + turn) % width
                if total[key - 1, a] >= best:
                    continue
                start = found[key - 1, a]
                frames = float(gap)
                for i in range(n):
                    frames = max(frames, abs(end[i] - start[i]) / problem.max_step)
                cost = total[key - 1, a] + problem.smoothness * squared_distance(start, end) / frames
                if cost >= best:
                    continue
                # While it changes branch the tool is off its path, for as many frames as the step limit needs.
                for i in range(n):
                    q[i] = (start[i] + end[i]) / 2
                cost += 0.5 * frames * pose_cost(problem, q, targets[keys[key] - gap // 2], poses, errors)
                if frames > gap and cost < best:
                    for i in range(n):
                        q[i] = start[i] + (end[i] - start[i]) * gap / frames
                    cost += 0.25 * frames * pose_cost(problem, q, targets[keys[key]], poses, errors)
                if cost < best:
                    best, came_from[key, b] = cost, a
            total[key, b] = best + 0.5 * gap * costs[key, b] + gap * POSTURE * squared_distance(end, problem.home)
    route, slot = np.empty((count, n)), 0
    for b in range(width):
        if total[-1, b] < total[-1, slot]:
            slot = b
    for key in range(count - 1, -1, -1):
        for i in range(n):
            route[key, i] = found[key, slot, i]
        slot = came_from[key, slot]
    return route
