"""The body that a motion was retargeted from, as a stick figure beside the robot."""

from collections.abc import Mapping, Sequence

import mujoco
import numpy as np

from reenact.data import CONTROL_HZ, Array, Reference
from reenact.data.skeleton import BONES, middle
from reenact.geometry.rotations import about_z, from_z_to, heading, rotate, to_matrix, unit
from reenact.render.describe.meshes import grid_faces
from reenact.render.description import Material, Mesh, Shape

SKELETON_COLOUR = (1.0, 0.52, 0.08)
# Offset from the robot in its initial heading frame, chosen to run across the view of the built-in cameras.
_BESIDE = np.array([-0.4, 0.8, 0.0])
_RADIUS, _HEAD_RADIUS, _RINGS, _SIDES = 0.018, 0.07, 4, 12


def bones_at(reference: Reference, time: float, qpos: Array, offset: Array | None = None) -> Array:
    """Return the ends (B, 2, 3) of each bone, beside the robot at `qpos`. The neck is last, if there is a head.

    `offset` (3,) leads from the robot to the figure, in the world frame. The default suits the built-in cameras.
    """
    assert reference.root_pose is not None
    frame = min(max(round(time * CONTROL_HZ), 0), reference.frames - 1)
    points = {name: path[frame] for name, path in reference.skeleton_points.items()}
    bones = [(points[a], points[b]) for a, b in BONES] + [(middle(points, "hip"), middle(points, "shoulder"))]
    bones += [(middle(points, "shoulder"), points["head"])] if "head" in points else []
    onto_robot = (qpos[:3] - middle(points, "hip")) * (1, 1, 0)
    if offset is None:
        offset = rotate(about_z(heading(reference.root_pose[0, 3:])), _BESIDE)
    return np.array(bones) + onto_robot + offset


class SkeletonOverlay:
    def __init__(self, reference: Reference) -> None:
        self._reference = reference
        self.shapes: Sequence[Shape] = [
            Shape(
                name="skeleton",
                mesh=_figure(reference, 0.0, np.zeros(3)),
                material=Material(rgba=(*SKELETON_COLOUR, 1.0)),
            )
        ]

    def meshes(self, time: float, data: mujoco.MjData) -> Mapping[int, Mesh]:
        return {0: _figure(self._reference, time, data.qpos)}


def _figure(reference: Reference, time: float, qpos: Array) -> Mesh:
    bones = bones_at(reference, time, qpos)
    capsules = [_capsule(start, end, _RADIUS) for start, end in bones]
    if "head" in reference.skeleton_points:
        centre = bones[-1, 1] + _HEAD_RADIUS / 2 * unit(bones[-1, 1] - bones[-1, 0])
        capsules.append(_capsule(centre, centre, _HEAD_RADIUS))
    vertices, normals = (np.stack(each) for each in zip(*capsules, strict=True))
    faces = np.vstack([grid_faces(grid) for grid in np.arange(vertices.size // 3).reshape(vertices.shape[:3])])
    vertices, normals = (each.reshape(-1, 3).astype(np.float32) for each in (vertices, normals))
    return Mesh(vertices, normals, faces.astype(np.int32))


def _capsule(start: Array, end: Array, radius: float) -> tuple[Array, Array]:
    """Return the vertices and normals, each (rings, sides, 3)."""
    up = np.r_[np.linspace(-np.pi / 2, 0, _RINGS), np.linspace(0, np.pi / 2, _RINGS)][:, None]
    around = np.linspace(0, 2 * np.pi, _SIDES + 1)
    normals = np.stack(np.broadcast_arrays(np.cos(up) * np.cos(around), np.cos(up) * np.sin(around), np.sin(up)), -1)
    normals = normals @ to_matrix(from_z_to(end - start)).T
    return np.repeat([start, end], _RINGS, axis=0)[:, None] + radius * normals, normals
