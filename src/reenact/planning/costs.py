"""Cost terms. Each gives error vectors in metres, and the cost is the weighted sum of their lengths."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from reenact.data import Array
from reenact.geometry.rotations import lengths, rotate
from reenact.kinematics.collisions import CollisionModel

CORNERS = 0.1 * np.array([(1, 1, 1), (1, -1, -1), (-1, 1, -1), (-1, -1, 1)])
"""A pose error is measured at these points of the body's frame, in metres."""
LEAD_IN = 2
"""The number of earlier frames that a window includes, for finite differences."""


@dataclass(frozen=True, eq=False)
class Points:
    """P points that are fixed to bodies, each with the path that it should follow."""

    bodies: NDArray[np.intp]
    paths: Array
    """(T, P, 3) in the world."""
    in_body: Array | None = None
    """(P, 3); None for the bodies' origins."""


class Window:
    """F frames of N rollouts, from the frame `first` on."""

    def __init__(self, scene: CollisionModel, first: int, qpos: Array, lead_in: Array) -> None:
        """`qpos` is (N, F, nq), and `lead_in` (N, LEAD_IN, nbody, 7)."""
        self.scene, self.qpos, self.frames = scene, qpos, first + np.arange(qpos.shape[1])
        poses = np.empty((qpos.shape[0] * qpos.shape[1], scene.model.nbody, 7))
        self.contacts = scene.contacts(qpos.reshape(-1, qpos.shape[2]), Collision.margin_m, poses)
        self.poses = np.concatenate([lead_in, poses.reshape(*qpos.shape[:2], -1, 7)], axis=1)
        """(N, LEAD_IN + F, nbody, 7) of the bodies in the world."""
        self._misses: dict[Points, Array] = {}

    def misses(self, points: Points) -> Array:
        """Return (N, LEAD_IN + F, P, 3): each point's position minus its target."""
        if points not in self._misses:
            poses = self.poses[:, :, points.bodies]
            places = poses[..., :3]
            if points.in_body is not None:
                places = places + rotate(poses[..., 3:], points.in_body)
            frames = np.arange(self.frames[0] - LEAD_IN, self.frames[-1] + 1).clip(0)
            self._misses[points] = places - points.paths[frames]
        return self._misses[points]


class Errors(Protocol):
    @property
    def count(self) -> int: ...

    def __call__(self, window: Window) -> Array:
        """Return the error vectors (N, F, count, 3)."""


@dataclass(frozen=True)
class Position:
    """The position errors of points, in the world or relative to the single point `anchor`."""

    points: Points
    anchor: Points | None = None

    @property
    def count(self) -> int:
        return len(self.points.bodies)

    def __call__(self, window: Window) -> Array:
        misses = window.misses(self.points)
        return (misses - window.misses(self.anchor) if self.anchor else misses)[:, LEAD_IN:]


class Acceleration(Position):
    """The second difference, from frame to frame, of the points' errors."""

    def __call__(self, window: Window) -> Array:
        return np.diff(window.misses(self.points), 2, axis=1)


@dataclass(frozen=True)
class Drift:
    """The points' mean horizontal error, extrapolated at constant velocity by `frames_ahead`."""

    points: Points
    frames_ahead: float
    slack_m: float
    """Only the excess over this counts, since the sway of a gait is not drift."""
    count = 1

    def __call__(self, window: Window) -> Array:
        level = window.misses(self.points).mean(axis=2, keepdims=True) * (1.0, 1.0, 0.0)
        now, before = level[:, LEAD_IN:], level[:, :-LEAD_IN]
        later = now + self.frames_ahead * (now - before) / LEAD_IN
        return np.asarray(later * (1 - self.slack_m / np.maximum(lengths(later), self.slack_m))[..., None])


@dataclass(frozen=True)
class JointPosition:
    """Joint position errors. A radian counts as a metre, so the term's weight is a lever arm."""

    places: NDArray[np.intp]
    """The joints' qpos indices."""
    wanted_qpos: Array

    @property
    def count(self) -> int:
        return len(self.places)

    def __call__(self, window: Window) -> Array:
        return _as_vectors((window.qpos - self.wanted_qpos[window.frames])[..., self.places])


class Collision:
    """The summed depth of the robot in itself and in fixed objects. Feet may stand on anything."""

    count, margin_m = 1, 0.005
    """Two links count as overlapping from this distance on, which keeps them apart between frames too."""

    def __call__(self, window: Window) -> Array:
        scene, contacts, (rollouts, frames, _) = window.scene, window.contacts, window.qpos.shape
        link, other = contacts.bodies.T
        is_fixed = (scene.model.body_weldid[other] == 0) & ~scene.is_foot[link]
        depths = np.where(scene.is_link[other], self.margin_m - contacts.distance, -contacts.distance * is_fixed)
        sums = np.bincount(contacts.frame.astype(int), depths.clip(0), rollouts * frames)
        return _as_vectors(sums.reshape(rollouts, frames, 1))


@dataclass(frozen=True)
class Term:
    name: str
    errors: Errors
    weight: float
    """Multiplies the mean length of the term's errors."""
    gate: Array | None = field(default=None, repr=False)
    """(T,) a factor from 0 to 1 on the term in each frame."""
    limit_m: float = np.inf
    """The planner treats a larger error as a failure, and backtracks."""


class Cost:
    def __init__(self, terms: Sequence[Term]) -> None:
        self.terms = [term for term in terms if term.errors.count and term.weight]
        counts = [term.errors.count for term in self.terms]
        self.weights = np.repeat([term.weight / term.errors.count for term in self.terms], counts)
        self.limits = np.repeat([term.limit_m for term in self.terms], counts)
        self.names = np.repeat([term.name for term in self.terms], counts)
        """(P,) each, for the concatenated errors of all terms."""

    def errors(self, window: Window) -> Array:
        """Return the concatenated error vectors (N, F, P, 3) of all terms."""
        parts = [
            term.errors(window) * (1 if term.gate is None else term.gate[window.frames, None, None])
            for term in self.terms
        ]
        return np.concatenate(parts, axis=2)


def body_poses(scene: CollisionModel, qpos: Array) -> Array:
    """Return the bodies' world poses (T, nbody, 7) along a path (T, nq)."""
    scene.contacts(qpos, 0.0, poses := np.empty((len(qpos), scene.model.nbody, 7)))
    return poses


def _as_vectors(values: Array) -> Array:
    return values[..., None] * (1.0, 0.0, 0.0)
