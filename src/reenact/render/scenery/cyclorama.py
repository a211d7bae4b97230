"""A photographer's studio: a pale floor that curves up seamlessly into a round wall."""

import numpy as np

from reenact.data import Array
from reenact.render.describe import meshes
from reenact.render.description import Mesh
from reenact.render.scenery.builder import ShapeBuilder, paint
from reenact.scenes.look import Surface

_COVE_M, _HEIGHT_M = 2.5, 3.5


def cyclorama_paint(seed: int) -> Surface:
    rng = np.random.default_rng(seed)
    return paint((rng.uniform(0.45, 0.85) + rng.uniform(-0.1, 0.1, 3) if seed else (0.78, 0.785, 0.8)), 0)


def build_cyclorama(room: ShapeBuilder, half: Array, seed: int) -> None:
    """Add the wall, which rises from the floor at the corners of the rectangle ±`half` (2,)."""
    angle, radius = np.linspace(0, np.pi / 2, 13), float(np.hypot(*half))
    cove = np.column_stack([radius + _COVE_M * np.sin(angle), _COVE_M * (1 - np.cos(angle))])
    profile = np.vstack([cove, (radius + _COVE_M, _HEIGHT_M)])
    turn = np.linspace(0, 2 * np.pi, 49)
    ring = np.column_stack([np.cos(turn), np.sin(turn), np.zeros_like(turn)])
    slope = np.append(angle, np.pi / 2)[:, None, None]
    vertices = profile[:, :1, None] * ring + profile[:, 1:, None] * (0, 0, 1)
    normals = np.cos(slope) * (0, 0, 1) - np.sin(slope) * ring
    faces = meshes.grid_faces(np.arange(len(profile) * len(turn)).reshape(len(profile), -1))[:, ::-1]
    room.add(cyclorama_paint(seed), Mesh(vertices.reshape(-1, 3), normals.reshape(-1, 3), faces.astype(np.int32)))
