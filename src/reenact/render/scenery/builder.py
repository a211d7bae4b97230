"""Furniture from boxes and cylinders, with one mesh for each surface."""

import copy
from collections.abc import Sequence
from dataclasses import replace
from itertools import product
from typing import Self

import numpy as np

from reenact.data import Array
from reenact.geometry.rotations import about_z, to_matrix
from reenact.render.describe import meshes
from reenact.render.description import Material, Mesh, Shape
from reenact.render.scenery.texturing import Texturer
from reenact.scenes.look import Surface

type Span = Sequence[float] | Array

STEEL = Surface(rgba=(0.24, 0.25, 0.27, 1), shininess=0.45)
_UNIT_BOX, _UNIT_CYLINDER = meshes.box(0.5), meshes.cylinder(1, 0.5, around=14)


def paint(rgb: Span, shininess: float = 0.25) -> Surface:
    red, green, blue = map(float, rgb)
    return Surface(rgba=(red, green, blue, 1), shininess=shininess)


class ShapeBuilder:
    def __init__(self) -> None:
        self._parts: dict[Surface, list[Mesh]] = {}
        self._turn, self._shift = np.eye(3), np.zeros(3)

    def at(self, x: float, y: float = 0, z: float = 0, yaw_deg: float = 0) -> Self:
        """Return a builder that adds to the same meshes, in a shifted and rotated frame."""
        inner = copy.copy(self)
        inner._shift = self._shift + self._turn @ (x, y, z)
        inner._turn = self._turn @ to_matrix(about_z(np.radians(yaw_deg)))
        return inner

    def box(self, surface: Surface, x: Span, y: Span, z: Span) -> None:
        spans = np.array([x, y, z], float)
        self.add(surface, replace(_UNIT_BOX, vertices=_UNIT_BOX.vertices * np.ptp(spans, axis=1) + spans.mean(axis=1)))

    def post(self, surface: Surface, x: float, y: float, radius: float, z: Span) -> None:
        vertices = _UNIT_CYLINDER.vertices * (radius, radius, z[1] - z[0]) + (x, y, (z[0] + z[1]) / 2)
        self.add(surface, replace(_UNIT_CYLINDER, vertices=vertices))

    def add(self, surface: Surface, mesh: Mesh) -> None:
        self._parts.setdefault(surface, []).append(meshes.placed(mesh, np.column_stack([self._turn, self._shift])))

    def frame(self, x: Span, y: Span, z: Span, side: float = 0.04) -> None:
        """Add steel legs and rails under a top with this outline."""
        inset = min(0.04, (x[1] - x[0]) / 10, (y[1] - y[0]) / 10)
        side = min(side, 2 * inset)
        xs, ys = ([(low + inset, low + inset + side), (high - inset - side, high - inset)] for low, high in (x, y))
        for leg in product(xs, ys):
            self.box(STEEL, *leg, z)
        rail = (max(z[0], z[1] - 0.05), z[1])
        for end, edge in zip(xs, ys, strict=True):
            self.box(STEEL, end, (ys[0][1], ys[1][0]), rail)
            self.box(STEEL, (xs[0][1], xs[1][0]), edge, rail)

    def table(self, top: Surface, x: Span, y: Span, z: Span, thickness: float = 0.03) -> None:
        self.box(top, x, y, (z[1] - thickness, z[1]))
        self.frame(x, y, (z[0], z[1] - thickness))

    def shapes(self, name: str, texturer: Texturer, *, is_backdrop: bool) -> list[Shape]:
        shapes = []
        for number, (surface, parts) in enumerate(self._parts.items()):
            plain = Material(rgba=(0.5, 0.5, 0.5, 1))
            mesh = meshes.joined(parts)
            shape = Shape(name=f"{name}/{number}", mesh=mesh, material=plain, moves=False, is_backdrop=is_backdrop)
            shapes.append(texturer.apply(shape, surface))
        return shapes
