"""A picture half-way between two rendered ones, by optical flow."""

from typing import Any

import cv2
import numpy as np

from reenact.render.description import Image

_SHRINK = 2
_CUT_LEVELS, _CUT_SHARE = 30, 0.25


def between(first: Image, second: Image) -> Image | None:
    """Return the middle frame, or None at a cut. Pass only rendered frames, or the errors accumulate."""
    small = [
        cv2.cvtColor(cv2.resize(image, None, fx=1 / _SHRINK, fy=1 / _SHRINK), cv2.COLOR_RGB2GRAY)
        for image in (first, second)
    ]
    if min(small[0].shape) < 16 or (cv2.absdiff(small[0], small[1]) > _CUT_LEVELS).mean() > _CUT_SHARE:
        return None
    halves = _half_way(first, small[0], small[1]), _half_way(second, small[1], small[0])
    return np.asarray(cv2.addWeighted(halves[0], 0.5, halves[1], 0.5, 0), np.uint8)


def _half_way(image: Image, start: Any, end: Any) -> Any:
    height, width, _ = image.shape
    estimator: Any = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_FAST)
    flow = cv2.resize(estimator.calc(start, end, None), (width, height)) * _SHRINK
    grid = np.dstack(np.meshgrid(np.arange(width, dtype=np.float32), np.arange(height, dtype=np.float32)))
    places: Any = grid - flow / 2
    return cv2.remap(image, places[..., 0], places[..., 1], cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
