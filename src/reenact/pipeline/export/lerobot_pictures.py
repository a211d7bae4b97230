"""The pixels from which a camera's statistics are made: colours from 0 to 1, and depths in the feature's own unit."""

import io
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from reenact.data import Array

_SAMPLED_PICTURES = 24
_STRIDE = 8
_HIGHEST_DEPTH_CODE = 4095
# LeRobot's defaults. Lengths are in metres.
_QUANTISER = {"depth_min": 0.01, "depth_max": 10.0, "shift": 3.5, "use_log": True}


def is_depth_map(feature: Mapping[str, Any]) -> bool:
    info = video_info(feature)
    return bool(info.get("is_depth_map") or info.get("video.is_depth_map"))


def sampled_rows(count: int) -> NDArray[np.intp]:
    """Return the rows of an episode whose images count towards the statistics."""
    return np.unique(np.linspace(0, count - 1, _SAMPLED_PICTURES).astype(int))


def sample_of_colours(rgb: NDArray[np.uint8]) -> Array:
    """Return subsampled pixels (N, 3, 1, 1), from 0 to 1."""
    return rgb[::_STRIDE, ::_STRIDE].reshape(-1, 3, 1, 1) / 255


def sample_of_frame(frame: Any, feature: Mapping[str, Any]) -> Array:
    """Return subsampled pixels (N, channels, 1, 1) of a PyAV frame."""
    if not is_depth_map(feature):
        return sample_of_colours(frame.to_ndarray(format="rgb24"))
    info = video_info(feature)
    share = frame.to_ndarray(format="gray12le")[::_STRIDE, ::_STRIDE].reshape(-1, 1, 1, 1) / _HIGHEST_DEPTH_CODE
    near, far, shift, is_log = (info.get(f"video.{name}", usual) for name, usual in _QUANTISER.items())
    metres = (
        (near + shift) * ((far + shift) / (near + shift)) ** share - shift if is_log else near + share * (far - near)
    )
    return np.asarray(metres if info.get("depth_unit") == "m" else np.rint(1000 * metres))


def samples_of_images(column: Any, feature: Mapping[str, Any]) -> Iterator[Array]:
    """Yield pixel samples from some rows of an Arrow column of encoded images, skipping unreadable ones."""
    from PIL import Image

    for row in sampled_rows(len(column)):
        try:
            image = Image.open(io.BytesIO(column[int(row)].as_py()["bytes"]))
            pixels = np.asarray(image if is_depth_map(feature) else image.convert("RGB"))
        except (OSError, TypeError, KeyError, ValueError, Image.DecompressionBombError):
            continue
        yield pixels[::_STRIDE, ::_STRIDE].reshape(-1, 1, 1, 1) if is_depth_map(feature) else sample_of_colours(pixels)


def video_info(feature: Mapping[str, Any]) -> dict[str, Any]:
    """Return a feature's `info`, which v2.0 datasets call `video_info`."""
    parts = (feature.get(name) for name in ("video_info", "info"))
    return {key: value for part in parts if isinstance(part, dict) for key, value in part.items() if value is not None}
