"""Inverse kinematics of one arm. Targets are world poses of its tool."""

import dataclasses
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from reenact.data import Array
from reenact.geometry.poses import compose, invert
from reenact.geometry.rotations import rotate
from reenact.kinematics.arms import Arm, arms_of
from reenact.kinematics.costs import MarkerVectors, Posture, Smoothness, ToolPose, VectorTarget
from reenact.kinematics.kernels.branches import KEPT, POSTURE, cheapest_route, find_solutions
from reenact.kinematics.kernels.pose import PoseWeights, Problem, descend, workspace
from reenact.kinematics.kernels.steps import clip_steps, widened
from reenact.kinematics.limits import JointLimits, SpeedLimit
from reenact.kinematics.solver import Convergence, Term, TrajectorySolver
from reenact.kinematics.tree import Indices, Marker, Tree
from reenact.robots import IkConfig, Robot

# Even, so that there is a frame halfway.
KEY_SPACING = 8
STIFFNESS = 30.0
"""A limit's weight relative to the tool position's. A target 10 cm inside an obstacle then gives 0.1 mm of overlap."""
# Aim for this fraction of the step limit, since a stiff cost approaches the limit from outside.
_STEP_SHARE = 0.995
_QUICK = Convergence(settled_rad=1e-2, margin_frames=3, iterations=20, trust_rad=0.5, damping=0.02)
# Where a step is still too long, the frames this near to it are solved again in several rounds.
_EXACT, _ROUNDS, _RAMP_FRAMES = dataclasses.replace(_QUICK, iterations=10), 4, 12
_CLOSE, _GIVEN_UP = dataclasses.replace(_QUICK, settled_rad=2e-3), 0.2


def pose_weights(config: IkConfig) -> PoseWeights:
    return PoseWeights(float(config.position_weight), float(config.rotation_weight))


def arm_limits(tree: Tree, config: IkConfig) -> list[Term]:
    weight = STIFFNESS * config.position_weight
    return [JointLimits(tree, weight), SpeedLimit(tree, _STEP_SHARE * config.max_joint_delta, weight)]


class ArmSolver:
    def __init__(self, arm: Arm, config: IkConfig) -> None:
        self.iterations = 0
        """The number of iterations that the last trajectory took."""
        self._lower, self._upper = arm.tree.lower, arm.tree.upper
        smoothness, max_step = float(config.smoothness_weight), float(config.max_joint_delta)
        self._problem = Problem(arm.tree, arm.tool, pose_weights(config), arm.home, smoothness**2, max_step)
        self._costs = [Smoothness(arm.tree, smoothness), Posture(arm.tree, arm.home, POSTURE**0.5)]
        self._limits = arm_limits(arm.tree, config)
        self._seeds = np.vstack([arm.home, arm.spread(996)]).clip(self._lower, self._upper)

    def nearest(self, target: Array, start: Array, *, pull: float = 0.0, max_step: float = np.inf) -> Array:
        """Return the local solution (N,) within `max_step` of `start`. `pull` weighs the distance from `start`."""
        lower, upper = self._lower, self._upper
        q = np.minimum(np.maximum(start, lower), upper)
        if max_step < np.inf:
            lower, upper = np.maximum(lower, q - max_step), np.minimum(upper, q + max_step)
        descend(self._problem, q, np.array(target, float), lower, upper, float(pull) ** 2, 30, workspace(len(q)))
        return q

    def best_each(self, targets: Array) -> tuple[Array, Array]:
        """Return the best solution (K, N) on any branch, and its cost (K,), for independent targets (K, 7)."""
        found, costs = self._solutions(targets)
        best = np.arange(len(targets)), costs.argmin(axis=1)
        return found[best], costs[best]

    def trajectory(self, targets: Array, penalty: Callable[[Array, Indices], Array] | None = None) -> Array:
        """Return a path (T, N) for targets (T, 7), within the joint limits and `max_joint_delta`.

        `penalty` returns an extra cost (K,) for solutions (K, N) at frames (K,), which helps to choose the IK branch.
        """
        targets, frames = np.array(targets, float, order="C"), np.arange(len(targets))
        keys = np.union1d(frames[::KEY_SPACING], frames[-1:])
        # Backwards as well, so that a branch which is first needed late is known from the start.
        forward, backward = self._solutions(targets[keys]), self._solutions(targets[keys[::-1]])
        found, costs = (np.concatenate([a, b[::-1]], axis=1) for a, b in zip(forward, backward, strict=True))
        if penalty:
            key, slot = np.nonzero(np.isfinite(costs))
            costs[key, slot] += penalty(found[key, slot], keys[key])
        route = cheapest_route(self._problem, targets, keys, found, costs)
        path = np.stack([np.interp(frames, keys, joint) for joint in route.T], axis=1)
        terms: list[Term] = [ToolPose(self._problem.tool, targets, self._problem.weights), *self._costs]
        self.iterations = TrajectorySolver(self._problem.tree, terms, self._limits).solve(path, _QUICK)
        # One round lengthens a ramp at the speed limit by only a frame in each iteration, which may be too slow.
        is_too_fast = np.abs(np.diff(path, axis=0, prepend=path[:1])).max(axis=1) > self._problem.max_step
        if is_too_fast.any():
            exact = TrajectorySolver(self._problem.tree, terms, self._limits, _ROUNDS)
            self.iterations += exact.solve(path, _EXACT, may_move=widened(is_too_fast, _RAMP_FRAMES))
        clip_steps(path, self._problem.max_step, False, False)
        return path

    def improved(self, path: Array, targets: Array, keeps_axis: int | None = None) -> Array:
        """Refine a `path` (T, N) that is already near the targets, staying on its IK branch.

        With `keeps_axis`, an arm that cannot reach an orientation gives up the rotation about that axis of its tool.
        """
        tool, weights, path = self._problem.tool, self._problem.weights, np.array(path, float, order="C")
        terms: list[Term] = [*self._costs]
        if keeps_axis is not None:
            axis, origin = np.eye(3)[keeps_axis], Marker(tool.body, tool.pose[:3])
            tip = Marker(tool.body, tool.pose[:3] + rotate(tool.pose[3:], axis))
            terms.append(MarkerVectors([VectorTarget(tip, origin, rotate(targets[:, 3:], axis), weights.rotation)]))
            weights = weights._replace(rotation=_GIVEN_UP * weights.rotation)
        terms.append(ToolPose(tool, np.array(targets, float, order="C"), weights))
        TrajectorySolver(self._problem.tree, terms, self._limits).solve(path, _CLOSE)
        clip_steps(path, self._problem.max_step, False, False)
        return path

    def _solutions(self, targets: Array) -> tuple[Array, Array]:
        found, costs = np.zeros((len(targets), KEPT, len(self._lower))), np.full((len(targets), KEPT), np.inf)
        find_solutions(self._problem, np.array(targets, float, order="C"), self._seeds, found, costs)
        return found, costs


def trajectories(solvers: dict[str, ArmSolver], targets: dict[str, Array]) -> dict[str, Array]:
    """Solve each arm's trajectory on its own thread. The arms share no state, so the result is deterministic."""
    with ThreadPoolExecutor(len(solvers)) as pool:
        paths = pool.map(lambda side: solvers[side].trajectory(targets[side]), solvers)
        return dict(zip(solvers, paths, strict=True))


class PointSolver:
    def __init__(self, robot: Robot, side: str, point: Array) -> None:
        """`point` is (3,) in the frame of the tool's link, whose axes it shares."""
        arm = arms_of(robot)[side]
        tool_from_point = compose(invert(robot.arms[side].link_from_tool), np.array([*point, 1, 0, 0, 0]))
        self.arm = dataclasses.replace(arm, tool=arm.tool._replace(pose=compose(arm.tool.pose, tool_from_point)))
        self.joints, self.solver = arm.joints, ArmSolver(self.arm, robot.config.ik)

    def each(self, points: Array, starts: Array) -> Array:
        """Return joint positions (N, 7) for poses (N, 7), each near its own start."""
        return np.array([self.solver.nearest(*pair, pull=1.0) for pair in zip(points, starts, strict=True)])
