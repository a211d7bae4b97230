"""The distance from patches of a hand's skin to an object and to planes."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from reenact.data import Array
from reenact.kinematics.kernels.compiled import inlined
from reenact.kinematics.kernels.forward import Vector, point_on, vector
from reenact.kinematics.tree import Indices, Tree


class Field(NamedTuple):
    """Points on an object's surface, and a grid that has the nearest of them for each cell."""

    origin: Array
    spacing: float
    cells: NDArray[np.int32]
    points: Array
    normals: Array


class Skin(NamedTuple):
    """L patches, each on one link. Positions are in the tree's zero pose."""

    bodies: Indices
    centres: Array
    radii: Array
    starts: Indices
    """(L + 1,) where each patch begins among the points."""
    points: Array


@inlined
def probe_field(field: Field, points: Array, found: Array) -> None:
    """Fill `found` (N, 4) with the signed distance and the outward direction at `points` (N, 3)."""
    for n in range(len(points)):
        row = found[n]
        row[0], (row[1], row[2], row[3]) = _distance(field, vector(points[n]))


@inlined
def probe_skin(tree: Tree, poses: Array, skin: Skin, field: Field, planes: Array, within: float, found: Array) -> None:
    """Fill `found` (T, L, 2, 7), for the object and then for the nearest of each frame's `planes` (T, K, 4).

    A row is a distance, the patch's nearest point and the direction away. Beyond `within`, it is only a lower bound.
    """
    for t in range(len(poses)):
        pose = poses[t]
        for patch in range(len(skin.bodies)):
            node = tree.nodes[skin.bodies[patch]]
            centre = point_on(tree, pose, node, skin.centres[patch])
            for kind in range(2):
                best, normal = _height(planes[t], centre) if kind else _distance(field, centre)
                best, nearest = best - skin.radii[patch], centre
                if best < within:
                    best = math.inf
                    for each in range(skin.starts[patch], skin.starts[patch + 1]):
                        point = point_on(tree, pose, node, skin.points[each])
                        distance, away = _height(planes[t], point) if kind else _distance(field, point)
                        if distance < best:
                            best, nearest, normal = distance, point, away
                row = found[t, patch, kind]
                row[0], (row[1], row[2], row[3]), (row[4], row[5], row[6]) = best, nearest, normal


@inlined
def _height(planes: Array, point: Vector) -> tuple[float, Vector]:
    """Return the least height of `point` above the `planes` (K, 4), each a normal and an offset, and that normal."""
    best, normal = math.inf, (0.0, 0.0, 1.0)
    for k in range(len(planes)):
        height = planes[k, 0] * point[0] + planes[k, 1] * point[1] + planes[k, 2] * point[2] - planes[k, 3]
        if height < best:
            best, normal = height, vector(planes[k])
    return best, normal


@inlined
def _distance(field: Field, point: Vector) -> tuple[float, Vector]:
    """Return the distance and direction from the nearest sample's tangent plane, or from the sample near an edge."""
    size = field.cells.shape
    i = min(max(int((point[0] - field.origin[0]) / field.spacing), 0), size[0] - 1)
    j = min(max(int((point[1] - field.origin[1]) / field.spacing), 0), size[1] - 1)
    k = min(max(int((point[2] - field.origin[2]) / field.spacing), 0), size[2] - 1)
    sample = field.cells[i, j, k]
    on, normal = vector(field.points[sample]), vector(field.normals[sample])
    x, y, z = point[0] - on[0], point[1] - on[1], point[2] - on[2]
    height, square = x * normal[0] + y * normal[1] + z * normal[2], x * x + y * y + z * z
    if square - height * height > (1.5 * field.spacing) ** 2 and height > -field.spacing:
        length = math.sqrt(square)
        return math.sqrt(square - (1.5 * field.spacing) ** 2), (x / length, y / length, z / length)
    return height, normal
