"""A furnished laboratory. It has no ceiling: the sky serves as a luminous one."""

import itertools

import numpy as np

from reenact.data import Array
from reenact.render.scenery.builder import STEEL, ShapeBuilder, paint
from reenact.scenes.look import Surface

FLOOR = Surface(texture="tiles", rgba=(1, 0.93, 0.82, 1), shininess=0.3)
HEIGHT_M, DEEPEST_M = 2.7, 0.7
_WHITE, _BLACK, _GREY = paint((0.96, 0.96, 0.95)), paint((0.08, 0.085, 0.09), 0.6), paint((0.56, 0.58, 0.6), 0.5)
_SLATE = paint((0.36, 0.42, 0.5))
_WOOD, _CARTON = Surface(texture="wood", shininess=0.25), Surface(texture="cardboard", shininess=0.05)
_ACCENTS = ((0.33, 0.52, 0.65), (0.38, 0.58, 0.5), (0.68, 0.42, 0.32), (0.46, 0.48, 0.53), (0.72, 0.58, 0.26))
_BINS = (paint((0.16, 0.36, 0.68)), paint((0.9, 0.7, 0.16)), paint((0.74, 0.2, 0.16)))


def build_lab(room: ShapeBuilder, half: Array, seed: int) -> None:
    """Add walls and furniture, leaving the floor within ±`half` (2,) of the origin clear."""
    rng, outer = np.random.default_rng(seed), half + DEEPEST_M
    furniture = _Furniture(rng, paint(_ACCENTS[seed % len(_ACCENTS)], 0.35))
    walls = paint(rng.uniform(0.7, 0.9) + rng.uniform(-0.06, 0.06, 3) if seed else (0.91, 0.9, 0.86), 0.1)
    kinds = [furniture.counter, furniture.shelves, furniture.desk, furniture.door, furniture.tool_bench]
    kinds += [furniture.lockers, furniture.counter, furniture.whiteboard]
    units = itertools.cycle([kinds[k] for k in rng.permutation(len(kinds))] if seed else kinds)
    for turn in range(4):
        length, distance = outer[::-1] if turn % 2 else outer
        # X runs along the wall, and Y from it into the room.
        wall = room.at(0, yaw_deg=90 * turn).at(0, -distance)
        wall.box(walls, (-length - 0.1, length + 0.1), (-0.1, 0), (0, HEIGHT_M))
        wall.box(_GREY, (-length, length), (0, 0.012), (0, 0.09))
        count = int((2 * length - DEEPEST_M) // 1.5)
        width = (2 * length - DEEPEST_M) / count
        for place in range(count):
            next(units)(wall.at(-length + DEEPEST_M + place * width + 0.04), width - 0.08)


class _Furniture:
    """Each piece stands against a wall at y = 0, from x = 0 to its width."""

    def __init__(self, rng: np.random.Generator, accent: Surface) -> None:
        self._rng, self._accent = rng, accent

    def counter(self, at: ShapeBuilder, width: float) -> None:
        at.box(STEEL, (0.02, width - 0.02), (0, 0.52), (0, 0.1))
        self._cupboards(at, self._accent, width, 0.58, (0.1, 0.86), 0.7)
        at.box(_WOOD, (-0.01, width + 0.01), (0, 0.62), (0.86, 0.9))
        self._cupboards(at, _WHITE, width, 0.34, (1.5, 2.15), 1.55)
        self._clutter(at.at(0.1, 0.12, 0.9), width - 0.2, 0.3, 0.45)

    def lockers(self, at: ShapeBuilder, width: float) -> None:
        self._cupboards(at, _SLATE, width, 0.48, (0, 1.9), 1.0)
        self._clutter(at.at(0.05, 0.05, 1.9), width - 0.1, 0.35, 0.5)

    def shelves(self, at: ShapeBuilder, width: float) -> None:
        for x, y in itertools.product((0, width - 0.035), (0.02, 0.465)):
            at.box(STEEL, (x, x + 0.035), (y, y + 0.035), (0, 2))
        for height in np.linspace(0.12, 1.88, 5):
            at.box(_GREY, (0.005, width - 0.005), (0.025, 0.495), (height - 0.03, height))
            self._clutter(at.at(0.06, 0.08, height), width - 0.12, 0.36, 0.85)

    def desk(self, at: ShapeBuilder, width: float) -> None:
        at.table(_WHITE, (0, width), (0.02, 0.68), (0, 0.74))
        at.box(_BLACK, (width - 0.34, width - 0.14), (0.12, 0.58), (0.01, 0.46))
        on = at.at(width / 2, 0, 0.74)
        on.box(_BLACK, (-0.11, 0.11), (0.12, 0.28), (0, 0.012))
        on.box(_BLACK, (-0.025, 0.025), (0.15, 0.18), (0, 0.3))
        on.box(_BLACK, (-0.31, 0.31), (0.18, 0.2), (0.12, 0.48))
        on.box(paint((0.2, 0.3, 0.42), 0.8), (-0.298, 0.298), (0.2, 0.202), (0.135, 0.468))
        on.box(STEEL, (-0.22, 0.2), (0.42, 0.56), (0, 0.018))
        on.post(_BINS[2], 0.45, 0.4, 0.04, (0, 0.095))
        self._stool(at.at(0.45, 0.5))

    def tool_bench(self, at: ShapeBuilder, width: float) -> None:
        at.table(_WOOD, (0, width), (0.02, 0.68), (0, 0.88), 0.05)
        at.box(self._accent, (0.02, width - 0.02), (0, 0.02), (1.02, 1.85))
        for x, top in itertools.product(np.arange(0.14, width - 0.1, 0.11), (1.38, 1.76)):
            if self._rng.uniform() < 0.75:
                length = self._rng.uniform(0.14, 0.28)
                at.box(_GREY, (x - 0.006, x + 0.006), (0.02, 0.032), (top - length, top - 0.08))
                at.box(_BINS[self._rng.integers(3)], (x - 0.014, x + 0.014), (0.02, 0.045), (top - 0.09, top))
        at.box(_BINS[2], (0.14, 0.72), (0.12, 0.6), (0.03, 0.72))
        for height in np.linspace(0.16, 0.64, 5):
            at.box(_GREY, (0.18, 0.68), (0.6, 0.615), (height, height + 0.018))
        self._clutter(at.at(0.1, 0.1, 0.88), width - 0.2, 0.16, 0.5)

    def whiteboard(self, at: ShapeBuilder, width: float) -> None:
        at.box(_GREY, (0.05, width - 0.05), (0, 0.02), (0.95, 2.0))
        at.box(paint((0.97, 0.97, 0.97), 0.7), (0.07, width - 0.07), (0.02, 0.023), (0.97, 1.98))
        for line, height in enumerate(np.arange(1.85, 1.15, -0.09)):
            ink, x = (_BINS[0], _BLACK)[line % 3 > 0], 0.18
            while (end := x + self._rng.uniform(0.05, 0.2)) < width * self._rng.uniform(0.5, 0.9):
                at.box(ink, (x, end), (0.023, 0.024), (height, height + 0.012))
                x = end + 0.035
        self._clutter(at.at(0.1, 0.1), width / 2, 0.5, 1)
        self._stool(at.at(width - 0.3, 0.4))

    def door(self, at: ShapeBuilder, width: float) -> None:
        at.box(_GREY, (0.1, 1.12), (0, 0.03), (0, 2.12))
        at.box(_WOOD, (0.16, 1.06), (0.03, 0.04), (0.01, 2.06))
        at.box(STEEL, (0.88, 1.01), (0.04, 0.09), (1.02, 1.04))
        at.post(STEEL, width - 0.13, 0.2, 0.13, (0, 0.42))

    def _cupboards(
        self, at: ShapeBuilder, doors: Surface, width: float, depth: float, z: tuple[float, float], handle: float
    ) -> None:
        at.box(_WHITE, (0, width), (0, depth - 0.021), z)
        at.box(STEEL, (0.01, width - 0.01), (depth - 0.021, depth - 0.002), (z[0] + 0.01, z[1] - 0.01))
        edges = np.linspace(0, width, round(width / 0.45) + 1)
        for number, (left, right) in enumerate(itertools.pairwise(edges)):
            at.box(doors, (left + 0.005, right - 0.005), (depth - 0.02, depth), (z[0] + 0.005, z[1] - 0.005))
            x = left + 0.04 if number % 2 else right - 0.052
            at.box(STEEL, (x, x + 0.012), (depth, depth + 0.025), (handle, handle + 0.12))

    def _stool(self, at: ShapeBuilder) -> None:
        at.post(self._accent, 0, 0, 0.17, (0.47, 0.52))
        at.post(_GREY, 0, 0, 0.022, (0.03, 0.47))
        at.post(STEEL, 0, 0, 0.19, (0, 0.03))

    def _clutter(self, at: ShapeBuilder, width: float, highest: float, share: float) -> None:
        """Add a row of cartons, bins and tins that fills about the fraction `share` of the width."""
        x, rng = 0.0, self._rng
        while x + (size := rng.uniform(0.5, 1.1) * highest) < width:
            kind, height = rng.uniform() / share, rng.uniform(0.5, 0.95) * highest
            if kind < 0.55:
                at.box(_CARTON, (x, x + size), (0, rng.uniform(0.25, 0.38)), (0, height))
            elif kind < 0.85:
                at.box((*_BINS, _WHITE)[rng.integers(4)], (x, x + size), (0.04, 0.34), (0, 0.55 * height))
            elif kind < 1:
                at.post(_WHITE, x + size / 2, 0.25, size / 5, (0, 0.7 * height))
            x += size + rng.uniform(0.015, 0.06)
