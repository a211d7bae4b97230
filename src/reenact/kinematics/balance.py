"""The IK cost that keeps a humanoid's centre of mass over its feet."""

from collections.abc import Sequence

import numpy as np

from reenact.data import Array
from reenact.kinematics.motion import Markers, Motion
from reenact.kinematics.solver import Rows
from reenact.kinematics.tree import Marker

# The part of the line from the heel to the toe that may carry the weight.
_ALONG_SOLE = 0.25, 0.75


class Balance:
    """Σ |weight × the horizontal distance of the centre of mass from the area between the middles of the soles|²."""

    def __init__(
        self, centres: Sequence[Marker], masses: Array, soles: Sequence[Marker], bears: Array, weights: Array
    ) -> None:
        """`centres` mark the centres of the link `masses`. `soles` are the heel and toe of one foot, then the other's.

        `bears` (T, 2) is the largest fraction of the weight that each foot may carry. `weights` is (T,).
        """
        self._markers, self._shares = Markers([*soles, *centres]), masses / masses.sum()
        self._bears, self._weights = bears, weights

    def linearise(self, motion: Motion) -> Rows:
        rows = np.flatnonzero(self._weights[motion.frames])
        points, frames = motion.points(self._markers)[rows], motion.frames[rows]
        centre, soles = self._shares @ points[:, 4:, :2], points[:, :4, :2].reshape(-1, 2, 2, 2)
        second = _along(soles.mean(axis=2), centre).clip(1 - self._bears[frames, 0], self._bears[frames, 1])
        feet = np.c_[1 - second, second]
        toe = _along(np.einsum("tf,tfex->tex", feet, soles), centre).clip(*_ALONG_SOLE)
        nearest = (feet[:, :, None] * np.c_[1 - toe, toe][:, None]).reshape(-1, 4)
        # The vector from the nearest point of the support to the centre of mass is this sum over the markers.
        factors = np.c_[-nearest, np.tile(self._shares, (len(rows), 1))] * self._weights[frames, None]
        bodies = np.outer(np.tile(self._markers.bodies, len(rows)), (0, 1))
        ends, gains = points.reshape(-1, 1, 3).repeat(2, axis=1), factors.reshape(-1, 1, 1) * np.eye(2, 3)
        jacobians = motion.jacobians(rows.repeat(factors.shape[1]), bodies, ends, gains)
        jacobians = jacobians.reshape(*factors.shape, *jacobians.shape[1:]).sum(axis=1)
        return Rows(rows, jacobians, -np.einsum("tk,tkx->tx", factors, points[..., :2]))


def _along(ends: Array, points: Array) -> Array:
    """Return (T,): where each point (T, 2) projects onto its line (T, 2, 2), from 0 at one end to 1 at the other."""
    line = ends[:, 1] - ends[:, 0]
    return np.asarray(((points - ends[:, 0]) * line).sum(axis=1) / np.maximum((line**2).sum(axis=1), 1e-12))
