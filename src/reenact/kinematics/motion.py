"""Some frames of a path with their forward kinematics: what a cost or a limit is evaluated on."""

from collections.abc import Sequence

import numpy as np

from reenact.data import Array
from reenact.geometry.rotations import conjugate, multiply, to_rotation_vector
from reenact.kinematics.kernels.forward import add_jacobians, place_path, place_points
from reenact.kinematics.tree import Indices, Marker, Tree


class Motion:
    def __init__(self, tree: Tree, q: Array, frames: Indices | None = None) -> None:
        self.tree, self.q = tree, np.array(q, float, order="C")
        self.frames = np.arange(len(q)) if frames is None else frames
        """(T,) the frame number in the whole path of each row of `q`. Costs use it to select their targets."""
        self.poses = np.empty((len(q), len(tree.parents) + 1, 10))
        """Each node's position, quaternion and axis in the world."""
        place_path(tree, self.q, self.poses)

    def coordinates(self) -> Array:
        """Return (T, D) coordinates of the unknowns.

        A floating base's rotation is the running sum of its increments.
        """
        if not self.tree.base:
            return self.q
        turns = to_rotation_vector(multiply(self.q[1:, 3:7], conjugate(self.q[:-1, 3:7])))
        return np.hstack([self.q[:, :3], np.vstack([np.zeros(3), turns.cumsum(axis=0)]), self.q[:, 7:]])

    def points(self, markers: "Markers") -> Array:
        """Return the markers' world positions (T, K, 3)."""
        points = np.empty((len(self.q), len(markers.bodies), 3))
        place_points(self.tree, self.poses, markers.bodies, markers.places, points)
        return points

    def jacobians(self, rows: Indices, bodies: Indices, points: Array, weights: Array) -> Array:
        """Return the Jacobians (R, M, D) of `weights` (R, M, 3) times the vector between two points, at `rows` (R,).

        The `points` (R, 2, 3) are in the world frame, and fixed to `bodies` (R, 2). Body 0 is the world.
        """
        jacobians = np.zeros((*weights.shape[:2], len(self.tree.lower)))
        rows, group = np.ascontiguousarray(rows), (0,) * weights.shape[1]
        add_jacobians(self.tree, self.poses, rows, bodies, points, weights, jacobians, group)
        return jacobians


class Markers:
    """K markers as arrays."""

    def __init__(self, markers: Sequence[Marker]) -> None:
        self.bodies, self.places, self.radii = map(np.array, zip(*markers, strict=True))
