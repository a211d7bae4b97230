"""A line of text on a band across a picture."""

from functools import cache
from typing import Any

import numpy as np

from reenact.render.description import Image

_BAND, _INK = (22, 26, 33), (236, 239, 244)


def captioned(rgb: Image, text: str, *, top: bool = False) -> Image:
    import PIL.Image
    import PIL.ImageDraw

    (height, width, _), picture = rgb.shape, PIL.Image.fromarray(rgb)
    band = max(12, height // 14)
    start, pen = 0 if top else height - band, PIL.ImageDraw.Draw(picture)
    size = int(0.62 * band)
    while size > 5 and pen.textlength(text, _font(size)) > width - band:
        size -= 1
    pen.rectangle((0, start, width, start + band - 1), _BAND)
    pen.text((band // 2, start + band // 2), text, _INK, _font(size), anchor="lm")
    return np.array(picture)


@cache
def _font(size: int) -> Any:
    import PIL.ImageFont

    return PIL.ImageFont.load_default(size)
