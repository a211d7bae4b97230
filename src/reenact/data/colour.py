"""The sRGB transfer curve."""

from typing import Any

import numpy as np
from numpy.typing import NDArray


def srgb_from_linear(light: NDArray[Any]) -> NDArray[Any]:
    """Convert linear values from 0 to 1 to sRGB."""
    return np.where(light < 0.0031308, 12.92 * light, 1.055 * light ** (1 / 2.4) - 0.055)
