"""Fading footprints and the centre of mass's trail, as an overlay."""

from collections.abc import Mapping, Sequence

import mujoco
import numpy as np

from reenact.geometry.quaternions import about_z, to_matrix
from reenact.render.describe.gait import FADE_SECONDS, FOOT_COLOURS, PRINT_HALF_SIZE, TRAIL_COLOUR, Footprint, Gait
from reenact.render.describe.meshes import box
from reenact.render.describe.overlays import NOTHING, tube
from reenact.render.description import Material, Mesh, Shape

_SHADES = 4
_FADED = 0.8
_TRAIL_RADIUS = 0.005


class Marks:
    def __init__(self, base: str | None) -> None:
        self._base = base
        self.gait: Gait | None = None
        colours = {
            f"footprints/{side}_{shade}": np.add(colour, np.subtract(_FADED, colour) * shade / _SHADES).tolist()
            for side, colour in FOOT_COLOURS.items()
            for shade in range(_SHADES)
        }
        self.shapes: Sequence[Shape] = [
            Shape(name=name, mesh=NOTHING, material=Material(rgba=(*colour, 1.0), specular=0.0), moves=False)
            for name, colour in (colours | {"centre_of_mass": TRAIL_COLOUR}).items()
        ]

    def meshes(self, time: float, data: mujoco.MjData) -> Mapping[int, Mesh]:
        self.gait = gait = self.gait or Gait(data.model, self._base)
        gait.add(time, data)
        groups: dict[tuple[str, int], list[Footprint]] = {(s, n): [] for s in FOOT_COLOURS for n in range(_SHADES)}
        for mark in gait.prints:
            shade = int((time - mark.time) / FADE_SECONDS * _SHADES)
            groups[mark.side, min(max(shade, 0), _SHADES - 1)].append(mark)
        trail = tube(np.array([point for _, point in gait.trail]).reshape(-1, 3), _TRAIL_RADIUS)
        return dict(enumerate([*map(_cuboids, groups.values()), trail]))


def _cuboids(marks: Sequence[Footprint]) -> Mesh:
    if not marks:
        return NOTHING
    one, turns = box(PRINT_HALF_SIZE), [to_matrix(about_z(mark.yaw)).T for mark in marks]
    vertices = np.vstack([one.vertices @ turn + mark.position for turn, mark in zip(turns, marks, strict=True)])
    normals = np.vstack([one.normals @ turn for turn in turns])
    faces = np.vstack([one.faces + index * len(one.vertices) for index in range(len(marks))])
    return Mesh(vertices.astype(np.float32), normals.astype(np.float32), faces.astype(np.int32))
