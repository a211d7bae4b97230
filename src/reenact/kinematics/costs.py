"""Cost terms for the trajectory solver. Each weight multiplies a residual in metres or radians before squaring."""

from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from reenact.data import Array
from reenact.kinematics.kernels.forward import weigh_vectors
from reenact.kinematics.kernels.pose import PoseWeights, tool_rows
from reenact.kinematics.motion import Markers, Motion
from reenact.kinematics.solver import Differences, Rows
from reenact.kinematics.tree import Marker, Tool, Tree

ORIGIN = Marker(0, np.zeros(3))


@dataclass(frozen=True)
class ToolPose:
    """|position weight × Δp|² + |rotation weight × Δθ|² between a tool and its targets (T, 7) in the world."""

    tool: Tool
    targets: Array
    weights: PoseWeights
    caution: float = 0.3
    """The fraction of the curvature ignored by Gauss-Newton that is added as damping. It grows with the error."""

    def linearise(self, motion: Motion) -> Rows:
        count = len(motion.q)
        jacobians, errors = np.empty((count, 6, len(motion.tree.lower))), np.empty((count, 6))
        targets, curvatures = self.targets.take(motion.frames, axis=0), np.empty(count)
        tool_rows(motion.tree, self.tool, self.weights, motion.poses, targets, (jacobians, errors, curvatures))
        return Rows(np.arange(count), jacobians, errors, self.caution * curvatures)


class VectorTarget(NamedTuple):
    tip: Marker
    tail: Marker
    target: Array
    """(T, 3) the target for the vector from the tail to the tip."""
    weight: Array | float
    """Anything that broadcasts to (T, 3), by the world's axes."""
    is_direction: bool = False
    """Whether the vector is normalised."""


class MarkerVectors:
    """Σ |weight × (a vector between two markers − its target)|². From `ORIGIN`, that is a marker's position."""

    def __init__(self, vectors: Sequence[VectorTarget]) -> None:
        self._ends = Markers([end for each in vectors for end in (each.tail, each.tip)])
        self._is_direction = np.array([each.is_direction for each in vectors])
        self._targets = np.stack([each.target for each in vectors], axis=1, dtype=float)
        self._weights = np.stack([np.broadcast_to(each.weight, each.target.shape) for each in vectors], axis=1)
        self._most_weight = np.inf

    def softened(self, most_weight: float) -> "MarkerVectors":
        """Return this cost with its weights capped at `most_weight`. The two share their arrays."""
        soft = copy(self)
        soft._most_weight = most_weight
        return soft

    def linearise(self, motion: Motion) -> Rows:
        ends = motion.points(self._ends).reshape(len(motion.q), -1, 2, 3)
        weights = np.minimum(self._weights[motion.frames], self._most_weight)
        gains, errors = np.empty((*weights.shape, 3)), self._targets[motion.frames]
        weigh_vectors(ends, self._is_direction, weights, gains, errors)
        rows, pairs = np.arange(len(ends)).repeat(ends.shape[1]), np.tile(self._ends.bodies, len(ends))
        jacobians = motion.jacobians(rows, pairs.reshape(-1, 2), ends.reshape(-1, 2, 3), gains.reshape(-1, 3, 3))
        return Rows(rows, jacobians, errors.reshape(-1, 3))


class PlaneTarget(NamedTuple):
    marker: Marker
    point: Array
    normal: Array
    """(T, 3) each, defining the plane in the world frame."""
    weight: Array
    """(T,)."""


class OnPlanes:
    """Σ (weight × a marker's distance from a plane)²."""

    def __init__(self, planes: Sequence[PlaneTarget]) -> None:
        self._markers = Markers([each.marker for each in planes])
        self._normals = np.stack([each.weight[:, None] * each.normal for each in planes], axis=1)
        self._levels = np.stack([each.weight * (each.normal * each.point).sum(axis=1) for each in planes], axis=1)

    def linearise(self, motion: Motion) -> Rows:
        rows, markers = np.nonzero(self._normals[motion.frames].any(axis=2))
        points, normals = motion.points(self._markers)[rows, markers], self._normals[motion.frames[rows], markers]
        bodies = np.outer(self._markers.bodies[markers], (0, 1))
        jacobians = motion.jacobians(rows, bodies, points[:, None].repeat(2, axis=1), normals[:, None])
        return Rows(
            rows, jacobians, (self._levels[motion.frames[rows], markers] - (normals * points).sum(axis=1))[:, None]
        )


class NoSliding:
    """Σ |weight × a marker's horizontal move from one frame to the next|². Each marker has its weights (T - 1,)."""

    def __init__(self, planted: Sequence[tuple[Marker, Array]]) -> None:
        self._markers = Markers([marker for marker, _ in planted])
        self._weights = np.stack([weights for _, weights in planted], axis=1)

    def linearise(self, motion: Motion) -> Rows:
        points, weights = motion.points(self._markers), self._weights[motion.frames[:-1]]
        rows, markers = np.nonzero(weights)
        weights, bodies = weights[rows, markers, None], np.outer(self._markers.bodies[markers], (0, 1))
        before, after = (
            motion.jacobians(at, bodies, points[at, markers, None].repeat(2, axis=1), weights[..., None] * np.eye(2, 3))
            for at in (rows, rows + 1)
        )
        moves = points[rows + 1, markers, :2] - points[rows, markers, :2]
        return Rows(rows, np.concatenate([-before, after], axis=2), -weights * moves)


@dataclass(frozen=True)
class NearPath:
    """|weights (N,) × (joints − `joint_pos` (T, N))|². It ignores a floating base."""

    joint_pos: Array
    weights: Array

    def linearise(self, motion: Motion) -> Rows:
        count, size = len(motion.q), len(self.weights)
        jacobian = np.hstack([np.zeros((size, motion.tree.base)), np.diag(self.weights)])
        errors = self.weights * (self.joint_pos[motion.frames] - motion.q[:, -size:])
        return Rows(np.arange(count), np.tile(jacobian, (count, 1, 1)), errors)


class JointTerm:
    """A term on each unknown's differences of some order, from frame to frame. Order 0 is the unknown itself."""

    def __init__(
        self, tree: Tree, order: int, lower: Array | float, upper: Array | float, weight: Array | float
    ) -> None:
        """A scalar `weight` applies to the joints only, and not to a floating base."""
        weights = weight if np.ndim(weight) else weight * (np.arange(len(tree.lower)) >= tree.base)
        stencil = tuple(np.diff(np.eye(order + 1), order)[:, 0].tolist())
        ones = np.ones(len(tree.lower))
        self._differences = Differences(stencil, lower * ones, upper * ones, weights * ones)

    def about(self, path: Array) -> Self:
        """Apply the term to the deviation from `path` (T, D)."""
        self._differences = self._differences._replace(origin=path)
        return self

    def linearise(self, motion: Motion) -> Differences:
        return self._differences


class Posture(JointTerm):
    """|weight × (joints − home)|². With a small weight, it only resolves redundancy."""

    def __init__(self, tree: Tree, home: Array, weight: float) -> None:
        rest = np.concatenate([np.zeros(tree.base), home])
        super().__init__(tree, 0, rest, rest, weight)


class Smoothness(JointTerm):
    """|weight × the first or the second difference of each unknown|²."""

    def __init__(self, tree: Tree, weight: Array | float, order: int = 1) -> None:
        super().__init__(tree, order, 0.0, 0.0, weight)
