"""The key light's shadows, computed once per frame for all cameras."""

from collections.abc import Sequence
from typing import Any

import moderngl
import numpy as np
from numpy.typing import NDArray

from reenact.data import Array
from reenact.render.preview import shaders
from reenact.render.preview.drawable import NO_GROUND, SHADOW_UNIT, Drawable, GpuResources, clipped_at_ground, gl_matrix

DARKNESS_UNIT = 3
_CLIP_FROM_MAP = np.array([[2, 0, 0, -1], [0, 2, 0, -1], [0, 0, 2, -1], [0, 0, 0, 1]])
_BLUR_TEXELS = 6
_SURROUNDINGS = 1.5  # metres around the moving shapes, within which fixed shapes cast shadows too


class Shadow:
    """A depth map for the shapes, and a softened map of darkness for the ground."""

    def __init__(self, resources: GpuResources, side: int, ground: float | None) -> None:
        context = resources.context
        self._context, self._program, self._side, self._has_ground = context, resources.depth, side, ground is not None
        self._program["ground"] = NO_GROUND if ground is None else ground
        self._depth, self._sharp = context.depth_texture((side, side)), context.texture((side, side), 4)
        self._soft = context.texture((side // 2, side // 2), 4, bytes(side * side))
        for texture in (self._depth, self._sharp, self._soft):
            texture.repeat_x = texture.repeat_y = False
        self._target, self._soft_target = context.framebuffer(self._sharp, self._depth), context.framebuffer(self._soft)
        soften: Any = context.program(shaders.SCREEN_VERTEX, shaders.SOFTEN_FRAGMENT)
        soften["sharp"], soften["step"] = DARKNESS_UNIT, 1.3 / side
        self._soften = context.vertex_array(soften, [])
        self._half = 0.0
        self.from_world, self.texel = np.eye(4), 0.0
        self._drawn: tuple[Array, Array, Array] | None = None
        """The map's matrix, and the shapes' poses and corners, from the last update."""

    def cast(self, drawables: Sequence[Drawable], poses: Array, corners: Array, subject: Array, key: Array) -> None:
        """Update the maps.

        `corners` (shapes, 8, 3) bound the shapes, `subject` (N, 3) the region of interest, and `key` points at the
        light.
        """
        self._fit(corners, subject, key)
        self._program["clip_from_world"].write(gl_matrix(_CLIP_FROM_MAP @ self.from_world))
        low, high = self._changed_area(drawables, poses, corners)
        self._target.scissor = area = (*low.tolist(), *(high - low).tolist())
        # The rim stays clear, since it is what all ground beyond the map reads.
        low, high = np.clip([low // 2, high // 2], 1, self._side // 2 - 1)
        self._soft_target.scissor = (*low.tolist(), *(high - low).tolist())
        self._target.use()
        self._target.clear(viewport=area)
        self._context.enable_only(moderngl.DEPTH_TEST)
        with clipped_at_ground(self._context):
            for drawable, pose in zip(drawables, gl_matrix(poses), strict=True):
                if drawable.shape.material.rgba[3] > 0.5:
                    drawable.draw_depth(pose, self.texel)
        if self._has_ground:
            self._sharp.use(DARKNESS_UNIT)
            self._soft_target.use()
            self._context.enable_only(moderngl.NOTHING)
            self._soften.render(vertices=3)
        self._depth.use(SHADOW_UNIT)
        self._soft.use(DARKNESS_UNIT)

    def _changed_area(self, drawables: Sequence[Drawable], poses: Array, corners: Array) -> NDArray[np.int_]:
        """Return the lowest and highest texel (2, 2) of the area to redraw: where shapes moved from and to."""
        before, self._drawn = self._drawn, (self.from_world.copy(), poses, corners)
        if before is None or (before[0] != self.from_world).any():
            return np.array([(0, 0), (self._side, self._side)])
        moved = (before[1] != poses).any(axis=(1, 2)) | np.array([each.is_deformed for each in drawables], bool)
        points = np.vstack([before[2][moved], corners[moved]]).reshape(-1, 3)
        if not len(points):
            return np.zeros((2, 2), int)
        texels = np.nan_to_num(self._side * (points @ self.from_world[:2, :3].T + self.from_world[:2, 3]))
        return np.clip([texels.min(axis=0) - _BLUR_TEXELS, texels.max(axis=0) + _BLUR_TEXELS], 0, self._side).astype(
            int
        )

    def _fit(self, corners: Array, subject: Array, key: Array) -> None:
        right = np.array([-np.sin(azimuth := np.arctan2(key[1], key[0])), np.cos(azimuth), 0])
        axes = np.array([right, np.cross(key, right), -key])
        local, focus = corners @ axes.T, subject @ axes[:2].T
        low, high = focus.min(axis=0), focus.max(axis=0)
        if len(local):
            reach = np.clip(local[..., :2], low - _SURROUNDINGS, high + _SURROUNDINGS)
            reach = reach[(np.ptp(reach, axis=1) > 0).all(axis=1)].reshape(-1, 2)
            low, high = np.vstack([reach, low]).min(axis=0), np.vstack([reach, high]).max(axis=0)
        # The map is rarely resized and moves by whole texels, so that shadow edges do not crawl.
        needed = (high - low).max() / 2 * 1.05 + 0.01
        if not needed <= self._half <= 2 * needed:
            self._half = 1.2 * needed
        self.texel = 2 * self._half / self._side
        corner = np.round((low + high) / 4 / self.texel) * 2 * self.texel - self._half
        depth = np.round((subject @ axes[2]).mean() / 2) * 2
        deep = 16 * self._half + 20
        scale = 1 / np.array([2 * self._half, 2 * self._half, deep])
        self.from_world[:3, :3] = axes * scale[:, None]
        self.from_world[:3, 3] = -np.append(corner, depth - deep / 2) * scale
