"""The key light's shadows, worked out once a frame for all cameras."""

from collections.abc import Sequence
from typing import Any

import moderngl
import numpy as np

from reenact.data import Array
from reenact.render.preview import shaders
from reenact.render.preview.drawable import SHADOW_UNIT, Drawable, gl_matrix

DARKNESS_UNIT = 3
_SURROUNDINGS = 1.5  # metres round what moves, within which fixed shapes cast shadows too
_SOFTNESS = 0.014  # metres
_TAPS = [(0, 0), (-0.9, -0.35), (0.9, 0.35), (-0.35, 0.9), (0.35, -0.9)]
_TAP = """{{
    float gap = (own - texture(depth, place + vec2({}, {}) * spread).r) * metres_deep;
    sum += gap > -0.02 ? 0.62 + 0.38 / (1 + 6 * gap * gap) : 0.0;
    weight += 1;
}}"""


class Shadow:
    def __init__(self, context: moderngl.Context, side: int, ground: float | None) -> None:
        self._context, self._side, self._ground = context, side, ground
        self._depth = context.depth_texture((side, side))
        self._depth.repeat_x = self._depth.repeat_y = False
        self._target = context.framebuffer(depth_attachment=self._depth)
        self._darkness = context.texture((side // 2, side // 2), 1, bytes((side // 2) ** 2))
        self._darkness.repeat_x = self._darkness.repeat_y = False
        self._soft_target = context.framebuffer(self._darkness)
        taps = "".join(_TAP.format(*tap) for tap in _TAPS)
        self._soften: Any = context.program(shaders.SCREEN_VERTEX, shaders.SOFTEN_FRAGMENT.replace("TAPS", taps))
        self._soften["depth"] = SHADOW_UNIT
        self._screen = context.vertex_array(self._soften, [])
        self._half = 0.0
        self.from_world, self.texel = np.eye(4), 0.0

    def cast(self, drawables: Sequence[Drawable], poses: Array, corners: Array, subject: Array, key: Array) -> None:
        """`corners` (shapes, 8, 3) bound the shapes, and `subject` (N, 3) what matters. `key` points at the light."""
        self._fit(corners, subject, key)
        clip_from_world = 2 * self.from_world
        clip_from_world[:3, 3] -= 1
        clip_from_world[3, 3] = 1
        self._target.use()
        self._target.clear()
        self._context.enable_only(moderngl.DEPTH_TEST)
        for drawable, matrix in zip(drawables, gl_matrix(clip_from_world @ poses), strict=True):
            if drawable.shape.material.rgba[3] > 0.5:
                drawable.draw_depth(matrix)
        self._depth.use(SHADOW_UNIT)
        if self._ground is not None:
            self._darken_ground(self._ground)
        self._depth.compare_func, self._depth.filter = "<=", (moderngl.LINEAR, moderngl.LINEAR)
        self._darkness.use(DARKNESS_UNIT)

    def _fit(self, corners: Array, subject: Array, key: Array) -> None:
        right = np.cross((0, 0, 1), key) / np.hypot(*key[:2])
        axes = np.array([right, np.cross(key, right), -key])
        local, focus = corners @ axes.T, subject @ axes[:2].T
        low, high = focus.min(axis=0), focus.max(axis=0)
        if len(local):
            reach = np.clip(local[..., :2], low - _SURROUNDINGS, high + _SURROUNDINGS)
            reach = reach[(np.ptp(reach, axis=1) > 0).all(axis=1)].reshape(-1, 2)
            low, high = np.vstack([reach, low]).min(axis=0), np.vstack([reach, high]).max(axis=0)
        # The map's size changes seldom and its place by whole texels, or else shadows' edges would crawl.
        needed = (high - low).max() / 2 * 1.05 + 3 * _SOFTNESS
        if not needed <= self._half <= 2 * needed:
            self._half = 1.2 * needed
        self.texel = 2 * self._half / self._side
        corner = np.round((low + high) / 4 / self.texel) * 2 * self.texel - self._half
        depth = (subject @ axes[2]).mean()
        self._deep = 16 * self._half + 20
        scale = 1 / np.array([2 * self._half, 2 * self._half, self._deep])
        self.from_world[:3, :3] = axes * scale[:, None]
        self.from_world[:3, 3] = -np.append(corner, depth - self._deep / 2) * scale

    def _darken_ground(self, ground: float) -> None:
        x, y, depth, constant = np.array([0, 0, 1, -ground]) @ np.linalg.inv(self.from_world)
        self._soften["ground_depth"] = (-x / depth, -y / depth, -constant / depth)
        self._soften["metres_deep"], self._soften["spread"] = self._deep, _SOFTNESS / (2 * self._half)
        self._depth.compare_func, self._depth.filter = "", (moderngl.NEAREST, moderngl.NEAREST)
        # The rim stays clear, since it is what all ground beyond the map reads.
        self._soft_target.scissor = (1, 1, self._side // 2 - 2, self._side // 2 - 2)
        self._soft_target.use()
        self._context.enable_only(moderngl.NOTHING)
        self._screen.render(vertices=3)
