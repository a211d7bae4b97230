"""Limits for the trajectory solver. Each weight multiplies the violation in metres or radians."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from reenact.data import Array
from reenact.geometry.rotations import Z
from reenact.kinematics.collisions import Contacts
from reenact.kinematics.costs import JointTerm
from reenact.kinematics.motion import Markers, Motion
from reenact.kinematics.solver import Rows
from reenact.kinematics.tree import Marker, Tree

# A deep overlap is resolved a little at a time, since its normal is valid only locally.
_LONGEST_PUSH_M = 0.03


class JointLimits(JointTerm):
    def __init__(self, tree: Tree, weight: float, margin_rad: float = 0.0) -> None:
        super().__init__(tree, 0, tree.lower + margin_rad, tree.upper - margin_rad, weight)


class SpeedLimit(JointTerm):
    def __init__(self, tree: Tree, rad_per_frame: float, weight: float) -> None:
        super().__init__(tree, 1, -rad_per_frame, rad_per_frame, weight)


class TrustRegion(JointTerm):
    """Bounds each joint's change from `path` (T, D)."""

    def __init__(self, tree: Tree, path: Array, radians: float, weight: float) -> None:
        super().__init__(tree, 0, -radians, radians, weight)
        self.about(path)


@dataclass(frozen=True)
class NonPenetration:
    """Keeps pairs of bodies apart, in the frames and between them."""

    contacts: Callable[[Motion], Contacts]
    """Returns the contacts to watch, by row of the motion. A distance is the margin beyond the pair's clearance."""
    weight: float

    def linearise(self, motion: Motion) -> Rows:
        near = self.contacts(motion)
        rows, points = near.frame.astype(np.int64), near.point[:, None].repeat(2, axis=1)
        normals, shares = self.weight * near.normal[:, None], near.frame % 1
        if shares.any():
            rows = np.minimum(rows, len(motion.q) - 2)
            shares = (near.frame - rows)[:, None, None]
            before = motion.jacobians(rows, near.bodies, points, (1 - shares) * normals)
            jacobians = np.concatenate(
                [before, motion.jacobians(rows + 1, near.bodies, points, shares * normals)], axis=2
            )
        else:
            jacobians = motion.jacobians(rows, near.bodies, points, normals)
        return Rows(rows, jacobians, self.weight * np.minimum(-near.distance, _LONGEST_PUSH_M)[:, None])


class AboveFloor:
    """Keeps spheres about markers above the plane z = 0. It watches those that are nearer to it than `within_m`."""

    def __init__(self, spheres: Sequence[Marker], weight: float, within_m: float) -> None:
        self._spheres, self._weight, self._within_m = Markers(spheres), weight, within_m

    def heights(self, motion: Motion) -> Array:
        """(T, K) of the spheres' lowest points."""
        return np.asarray(motion.points(self._spheres)[..., 2] - self._spheres.radii)

    def linearise(self, motion: Motion) -> Rows:
        centres = motion.points(self._spheres)
        heights = centres[..., 2] - self._spheres.radii
        rows, near = np.nonzero(heights < self._within_m)
        bodies, points = np.outer(self._spheres.bodies[near], (0, 1)), centres[rows, near, None].repeat(2, axis=1)
        jacobians = motion.jacobians(rows, bodies, points, np.tile(self._weight * Z, (len(rows), 1, 1)))
        return Rows(rows, jacobians, -self._weight * heights[rows, near, None])


@dataclass(frozen=True)
class Braked:
    """A limit that still damps a contact that was just cleared, so that a one-round solver does not undo the step."""

    limit: NonPenetration | AboveFloor
    share: float = 0.12
    """The fraction of the limit's weight that a cleared contact keeps."""

    def linearise(self, motion: Motion) -> Rows:
        frames, jacobians, errors, _ = self.limit.linearise(motion)
        return Rows(frames, jacobians * np.where(errors > 0, 1, self.share)[..., None], np.maximum(0, errors))
