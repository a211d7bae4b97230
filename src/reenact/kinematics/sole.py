"""The sole of a foot: how it lies when it is flat, and where its toe and its heel are."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from reenact.data import Array
from reenact.geometry.rotations import X, Y, Z, from_rotation_vector, multiply, rotate
from reenact.kinematics.tree import Marker

_SOLE_M, _EDGE_M = 0.005, 0.01
# A smaller pitch is only unevenness of the shapes, and a larger one cannot be a sole's.
_LEAST_PITCH, _MOST_PITCH = np.radians(3), np.radians(40)


class Sole(NamedTuple):
    rotation: Array
    """(4,) the foot's rotation in the zero pose, relative to a flat foot that faces +X."""
    toe: Marker
    heel: Marker
    """The middles of its front and back edges."""


def sole_of(outline: Sequence[Marker], facing: Array) -> Sole:
    """Find the sole of a foot from its `outline` in the zero pose, in which the robot is rotated by `facing` (4,)."""
    places, radii = np.array([each.place for each in outline]), np.array([each.radius for each in outline])
    pitch = _pitch(places @ rotate(facing, X), places[:, 2] - radii)
    rotation = multiply(facing, from_rotation_vector(pitch * Y)) if _LEAST_PITCH < abs(pitch) < _MOST_PITCH else facing
    heights = places @ rotate(rotation, Z)
    is_low = heights - radii < (heights - radii).min() + _SOLE_M

    def edge(direction: Array) -> Marker:
        reach = np.where(is_low, places @ rotate(rotation, direction), -np.inf)
        on_edge = reach > reach.max() - _EDGE_M
        radius = heights[on_edge].mean() - (heights - radii)[on_edge].min()
        return Marker(outline[0].body, places[on_edge].mean(axis=0), float(radius))

    return Sole(rotation, edge(X), edge(-X))


def _pitch(along: Array, bottoms: Array) -> float:
    """Return the pitch of the hull's edge under the middle of the foot, seen from the side. Toe down is positive."""
    middle = (along.min() + along.max()) / 2
    back, front = np.nonzero(np.outer(along < middle, along > middle))
    slopes = (bottoms[front] - bottoms[back]) / (along[front] - along[back])
    heights = bottoms[back] + slopes * (middle - along[back])
    return float(-np.arctan(slopes[heights.argmin()])) if len(slopes) else 0.0
