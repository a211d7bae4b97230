"""Shapes that are rendered with a scene but are not part of its model."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Protocol

import mujoco
import numpy as np

from reenact.data import Array, Reference
from reenact.errors import InputError
from reenact.npz import NpzArchive
from reenact.render.describe.meshes import grid_faces, shaded
from reenact.render.describe.skeleton_overlay import SkeletonOverlay
from reenact.render.description import Material, Mesh, Shape

NOTHING = Mesh(np.zeros((3, 3), np.float32), np.eye(3, dtype=np.float32), np.array([[0, 1, 2]], np.int32))
"""The mesh of a shape that has nothing to show in a frame."""

PATH_COLOURS = {"target": (1.0, 0.52, 0.08, 1.0), "achieved": (0.05, 0.6, 0.95, 1.0)}
# The target is the thinner, so where the robot is on it, only the achieved path shows.
_PATH_RADII = {"target": 0.0018, "achieved": 0.0024}
_SIDES, _MOST_RINGS = 8, 4000


class Overlay(Protocol):
    shapes: Sequence[Shape]
    """Shapes in the world frame. Their number and materials are fixed, so a mark fades by moving between shapes."""

    def meshes(self, time: float, data: mujoco.MjData) -> Mapping[int, Mesh]:
        """Return this frame's replacement meshes, by index in `shapes`. Calls come in time order, with `data` posed."""


def overlays_of(reference: Reference | None, *, skeleton: bool = True) -> list[Overlay]:
    if not reference:
        return []
    return [SkeletonOverlay(reference)] if skeleton and reference.skeleton_points else [PathOverlay(reference)]


def tool_paths_of(reference: Reference) -> list[tuple[str, str, Array]]:
    """Return the kind, the side and the world positions (T, 3) of each tool path."""
    paths = {"target": reference.targets, "achieved": reference.achieved}
    return [(kind, side, poses[:, :3]) for kind, sides in paths.items() for side, poses in sides.items()]


class PathOverlay:
    """A tube along each tool's target path and achieved path."""

    def __init__(self, reference: Reference) -> None:
        paths = tool_paths_of(reference)
        tubes = [(f"{kind}/{side}", tube(path, _PATH_RADII[kind]), PATH_COLOURS[kind]) for kind, side, path in paths]
        self.shapes: Sequence[Shape] = [
            Shape(name=name, mesh=mesh, material=Material(rgba=rgba), moves=False) for name, mesh, rgba in tubes
        ]

    def meshes(self, time: float, data: mujoco.MjData) -> Mapping[int, Mesh]:
        return {}


class MeshSequenceOverlay:
    """A recorded mesh sequence: an npz with `time`, and `vertices_K` and `faces_K` (or one `faces`) for frame K."""

    def __init__(self, name: str, file: Path) -> None:
        self._saved = NpzArchive(file, str(file))
        self._times = self._saved["time"]
        cloth = Material(rgba=(0.82, 0.33, 0.24, 1.0), specular=0.2, shininess=0.1)
        self.shapes: Sequence[Shape] = [Shape(name=name, mesh=self._mesh(0), material=cloth, two_sided=True)]

    def meshes(self, time: float, data: mujoco.MjData) -> Mapping[int, Mesh]:
        return {0: self._mesh(max(0, int(np.searchsorted(self._times, time, side="right")) - 1))}

    def _mesh(self, frame: int) -> Mesh:
        saved = self._saved
        try:
            faces = saved["faces"] if "faces" in saved else saved[f"faces_{frame}"]
            return shaded(saved[f"vertices_{frame}"], faces) if len(faces) else NOTHING
        except (KeyError, IndexError, ValueError) as error:
            raise InputError(f"Frame {frame} of the scene's mesh sequence is damaged. Import it again.") from error


def tube(path: Array, radius: float) -> Mesh:
    """Return a tube along `path` (T, 3), skipping points that are not finite or closer than the tube's diameter."""
    path = path[np.isfinite(path).all(axis=1)]
    spacing = max(2 * radius, float(np.linalg.norm(np.diff(path, axis=0), axis=1).sum()) / _MOST_RINGS)
    kept = list(path[:1])
    for point in path[1:]:
        if np.linalg.norm(point - kept[-1]) >= spacing:
            kept.append(point)
    if len(kept) < 2:
        return NOTHING
    points = np.array(kept)
    steps = np.diff(points, axis=0, append=[2 * points[-1] - points[-2]])
    angle = np.linspace(0, 2 * np.pi, _SIDES + 1)[:, None]
    normals, across = np.empty((len(points), _SIDES + 1, 3)), np.array([0.6, 0.0, 0.8])
    for ring, along in zip(normals, steps / np.linalg.norm(steps, axis=1, keepdims=True), strict=True):
        # Each ring starts from the last one's axis, so that the tube does not twist.
        across = across - (across @ along) * along
        across = across / length if (length := np.linalg.norm(across)) > 1e-6 else np.linalg.svd(along[None])[2][1]
        ring[:] = np.cos(angle) * across + np.sin(angle) * np.cross(along, across)
    vertices = (points[:, None] + radius * normals).reshape(-1, 3)
    faces = grid_faces(np.arange(len(vertices)).reshape(normals.shape[:2]))
    return Mesh(vertices.astype(np.float32), normals.reshape(-1, 3).astype(np.float32), faces.astype(np.int32))
