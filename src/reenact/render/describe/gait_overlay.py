"""Fading footprints and the centre of mass's trail, as an overlay."""

from collections.abc import Iterable, Mapping, Sequence

import mujoco
import numpy as np

from reenact.data import Array
from reenact.geometry.rotations import about_z, to_matrix
from reenact.render.describe.gait import FADE_SECONDS, FOOT_COLOURS, PRINT_HALF_SIZE, TRAIL_COLOUR, Footprint, Gait
from reenact.render.describe.meshes import box
from reenact.render.describe.overlays import NOTHING, tube
from reenact.render.description import Material, Mesh, Shape

SHADES = 4
_FADED = 0.8
_TRAIL_RADIUS = 0.005


class GaitOverlay:
    def __init__(self, base: str | None) -> None:
        self._base = base
        self._gait: Gait | None = None
        colours = {
            f"footprints/{side}_{shade}": np.add(colour, np.subtract(_FADED, colour) * shade / SHADES).tolist()
            for side, colour in FOOT_COLOURS.items()
            for shade in range(SHADES)
        }
        self.shapes: Sequence[Shape] = [
            Shape(name=name, mesh=NOTHING, material=Material(rgba=(*colour, 1.0), specular=0.0), moves=False)
            for name, colour in (colours | {"centre_of_mass": TRAIL_COLOUR}).items()
        ]

    def meshes(self, time: float, data: mujoco.MjData) -> Mapping[int, Mesh]:
        self._gait = gait = self._gait or Gait(data.model, self._base)
        gait.add(time, data)
        return mark_meshes(gait.prints, gait.trail, time)


def mark_meshes(prints: Iterable[Footprint], trail: Iterable[tuple[float, Array]], time: float) -> dict[int, Mesh]:
    """Return the meshes of the footprints and the trail, by index in `GaitOverlay.shapes`."""
    line = tube(np.array([point for _, point in trail]).reshape(-1, 3), _TRAIL_RADIUS)
    return dict(enumerate([*map(cuboids, by_shade(prints, time).values()), line]))


def by_shade(prints: Iterable[Footprint], time: float) -> dict[tuple[str, int], list[Footprint]]:
    """Group footprints by side and shade. Shade 0 is the most recent."""
    groups: dict[tuple[str, int], list[Footprint]] = {(side, n): [] for side in FOOT_COLOURS for n in range(SHADES)}
    for mark in prints:
        shade = int((time - mark.time) / FADE_SECONDS * SHADES)
        groups[mark.side, min(max(shade, 0), SHADES - 1)].append(mark)
    return groups


def cuboids(marks: Sequence[Footprint]) -> Mesh:
    if not marks:
        return NOTHING
    one, turns = box(PRINT_HALF_SIZE), [to_matrix(about_z(mark.yaw)).T for mark in marks]
    vertices = np.vstack([one.vertices @ turn + mark.position for turn, mark in zip(turns, marks, strict=True)])
    normals = np.vstack([one.normals @ turn for turn in turns])
    faces = np.vstack([one.faces + index * len(one.vertices) for index in range(len(marks))])
    return Mesh(vertices.astype(np.float32), normals.astype(np.float32), faces.astype(np.int32))
