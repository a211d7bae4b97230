"""Putting a white or transparent background behind any renderer's pictures, while keeping the shadows.

The frame is rendered a second time with an empty floor. Shadow is wherever the first picture is darker.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import distance_transform_edt, gaussian_filter, maximum_filter

from reenact.data import Array
from reenact.render.description import Description, Frame, Image
from reenact.render.layers import FIRST_SHAPE, Layers

_SINKING_M = 30.0
# Fainter shadow is dropped: it is path-tracing noise, or a wide penumbra that the border would cut off.
_FAINT = 0.06


class Matte:
    def __init__(self, description: Description, size: tuple[int, int], background: str) -> None:
        self._background, self._fineness = background, max(1, min(3, 4096 // max(size)))
        self._layers = Layers(description, (self._fineness * size[0], self._fineness * size[1]))
        # A ray through a transparent shape meets at least two surfaces.
        self._opacity = np.array(
            [0.0] * FIRST_SHAPE + [1 - (1 - each.material.rgba[3]) ** 2 for each in description.shapes]
        )

    def close(self) -> None:
        self._layers.close()

    def draw(self, draw: Callable[[Frame], dict[str, Image]], frame: Frame) -> dict[str, Image]:
        """Render `frame` with `draw`, and return each picture as RGB on white or as RGBA."""
        is_clear = self._opacity[FIRST_SHAPE:] < 1
        pictures, plates = draw(frame), draw(_without(frame, np.ones_like(is_clear)))
        for name, view in frame.views.items():
            cover = self._opacity[self._layers.geometry(frame, view)[1]]
            if is_clear.any():
                cover = np.maximum(cover, self._opacity[self._layers.geometry(_without(frame, is_clear), view)[1]])
            height, width, _ = pictures[name].shape
            cover = cover.reshape(height, self._fineness, width, self._fineness).mean(axis=(1, 3))
            pictures[name] = self._composed(pictures[name] / 255, plates[name] / 255, cover)
        return pictures

    def _composed(self, picture: Array, plate: Array, cover: Array) -> Image:
        light = picture.sum(axis=2) / np.maximum(plate.sum(axis=2), 1e-3)
        if (is_hidden := maximum_filter(cover, 3) > 0).any() and not is_hidden.all():
            light = light[tuple(distance_transform_edt(is_hidden, return_distances=False, return_indices=True))]
        light, cover = gaussian_filter(light, 0.7)[..., None], cover[..., None]
        shapes = np.clip(picture - (1 - cover) * light * plate, 0, cover)
        alpha = cover + (1 - cover) * np.clip((1 - light - _FAINT) / (1 - _FAINT), 0, 1)
        if self._background == "white":
            return np.rint(255 * (shapes + 1 - alpha)).astype(np.uint8)
        return np.rint(255 * np.dstack([shapes / np.maximum(alpha, 1e-6), alpha])).astype(np.uint8)


def _without(frame: Frame, shapes: NDArray[np.bool_]) -> Frame:
    """Hide `shapes` by moving them straight down, since a renderer may centre its floor lighting on them."""
    poses = frame.world_from_shape.copy()
    poses[shapes, 2, 3] -= _SINKING_M
    return replace(frame, world_from_shape=poses)
