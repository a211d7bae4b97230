"""The built-in procedural textures. Each is a tileable sRGB image (H, W, 3)."""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from reenact.data import Array

_SIDE = 512
_V, _U = np.mgrid[:_SIDE, :_SIDE] / _SIDE


def _noise(seed: int, along: float, across: float) -> Array:
    """Return noise of unit variance, with about `along` features along u and `across` features along v."""
    waves = np.fft.fftfreq(_SIDE, 1 / _SIDE)
    spectrum = np.exp(-np.hypot(waves / along, waves[:, None] / across))
    field = np.fft.ifft2(np.fft.fft2(np.random.default_rng(seed).normal(size=(_SIDE, _SIDE))) * spectrum).real
    return (field - field.mean()) / field.std()


def _joint(place: Array, half_width: float) -> Array:
    """Return 1 at whole numbers, falling to 0 at `half_width` from them."""
    return np.clip(2 - 2 * np.abs(place - np.round(place)) / half_width, 0, 1)


def _grain() -> Array:
    return 0.025 * np.sin(9 * _noise(1, 0.6, 3)) + 0.022 * _noise(2, 3, 70) + 0.025 * _noise(3, 1, 5)


def _planks() -> Array:
    rng, row = np.random.default_rng(4), (_V * 12).astype(int)
    along = 2 * _U + rng.uniform(size=12)[row]
    tone = rng.normal(size=(12, 2))[row, along.astype(int) % 2]
    grain = _grain()[np.arange(_SIDE)[:, None] * 2 % _SIDE, (along * _SIDE / 2).astype(int) % _SIDE]
    return np.asarray(0.05 * tone + grain - 0.22 * np.maximum(_joint(_V * 12, 0.035), _joint(along, 0.005)))


def _tiles() -> Array:
    tone = np.random.default_rng(5).normal(size=(4, 4))[(_V * 4).astype(int), (_U * 4).astype(int)]
    joints = np.maximum(_joint(_U * 4, 0.014), _joint(_V * 4, 0.014))
    return np.asarray(0.012 * tone + 0.012 * _noise(6, 12, 12) + 0.012 * _noise(7, 150, 150) - 0.2 * joints)


class Procedural(NamedTuple):
    colour: tuple[float, float, float]
    metres: float
    """The side of one repeat."""
    relief: Callable[[], Array]
    """How much brighter each pixel is than `colour`, as a fraction of it."""


TEXTURES = {
    "wood": Procedural((0.78, 0.63, 0.44), 0.9, _grain),
    "planks": Procedural((0.66, 0.5, 0.34), 2.0, _planks),
    "tiles": Procedural((0.68, 0.69, 0.69), 2.0, _tiles),
    "concrete": Procedural((0.6, 0.6, 0.58), 3.0, lambda: 0.03 * _noise(8, 5, 5) + 0.02 * _noise(9, 90, 90)),
    "carpet": Procedural((0.33, 0.38, 0.46), 1.0, lambda: 0.02 * _noise(10, 6, 6) + 0.09 * _noise(11, 160, 160)),
    "plaster": Procedural((0.9, 0.89, 0.86), 2.0, lambda: 0.006 * _noise(12, 8, 8) + 0.008 * _noise(13, 90, 90)),
    "metal": Procedural((0.7, 0.71, 0.73), 0.5, lambda: 0.025 * _noise(14, 2, 160) + 0.01 * _noise(15, 2, 4)),
    "cardboard": Procedural(
        (0.72, 0.56, 0.38), 0.4, lambda: 0.012 * np.sin(100 * np.pi * _U) + 0.018 * _noise(16, 40, 40)
    ),
    "checker": Procedural((0.6, 0.6, 0.6), 1.0, lambda: np.where((_U < 0.5) ^ (_V < 0.5), 0.25, -0.25)),
}


@cache
def procedural_texture(name: str) -> NDArray[np.uint8]:
    kind = TEXTURES[name]
    return np.rint(255 * np.clip((1 + kind.relief()[..., None]) * kind.colour, 0, 1)).astype(np.uint8)
