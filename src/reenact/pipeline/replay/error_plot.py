"""Both arms' errors over time. Drawn with Pillow, as importing Matplotlib would take longer than solving."""

import math
from collections.abc import Mapping

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from reenact.data import Array

ARMS = {"left": "#0072b2", "right": "#e69f00"}
_WIDTH, _PANEL = 1200, 320
_LEFT, _RIGHT, _TOP, _BOTTOM = 70, 30, 45, 40


def plot_errors(time: Array, panels: Mapping[str, tuple[Array, float]]) -> Image.Image:
    """Each panel is a title, with errors (T, 2) and their threshold."""
    image = Image.new("RGB", (_WIDTH, _PANEL * len(panels)), "white")
    draw, font = ImageDraw.Draw(image), ImageFont.load_default(16)
    left, right = _LEFT, _WIDTH - _RIGHT
    for number, (title, (errors, threshold)) in enumerate(panels.items()):
        top, bottom = number * _PANEL + _TOP, (number + 1) * _PANEL - _BOTTOM
        highest = 1.1 * max(errors.max(), threshold)
        across, up = (right - left) / time[-1], (top - bottom) / highest
        for value in _ticks(highest, 5):
            draw.line([(left, bottom + value * up), (right, bottom + value * up)], "#dddddd")
            draw.text((left - 8, bottom + value * up), f"{value:g}", "black", font, "rm")
        for second in _ticks(time[-1], 12):
            draw.line([(left + second * across, top), (left + second * across, bottom)], "#dddddd")
            draw.text((left + second * across, bottom + 8), f"{second:g} s", "black", font, "mt")
        draw.line([(left, bottom + threshold * up), (right, bottom + threshold * up)], "#cc0000")
        for series, colour in zip(errors.T, ARMS.values(), strict=True):
            draw.line(np.column_stack([left + time * across, bottom + series * up]).ravel().tolist(), colour, 2)
        draw.text((left, top - 10), title, "black", font, "ls")
        for place, (label, colour) in enumerate((ARMS | {"threshold": "#cc0000"}).items()):
            draw.text((right - 200 + 60 * place, top - 10), label, colour, font, "ls")
    return image


def _ticks(highest: float, most: int) -> Array:
    decade = 10.0 ** math.floor(math.log10(highest / most))
    return np.arange(0, highest, next(step * decade for step in (1, 2, 5, 10, 20) if step * decade * most >= highest))
