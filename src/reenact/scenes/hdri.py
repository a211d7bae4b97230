"""Reading an HDRI, a panorama that lights the scene."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from reenact.errors import InputError
from reenact.robots.pictures import DRAWN_SIDE

SUFFIXES = (".hdr", ".exr")
MAX_BYTES, WIDEST = 512 << 20, 8192


def read_hdri(path: Path) -> NDArray[np.float32]:
    """Return linear RGB (H, 2 H, 3), at most DRAWN_SIDE wide. The top row is straight up."""
    import av
    from PIL import Image

    if path.suffix.lower() not in SUFFIXES:
        raise InputError(f"{path} is not in a supported HDRI format. Convert it to {' or '.join(SUFFIXES)}.")
    if not path.is_file():
        raise InputError(f"The HDRI {path} does not exist. Check the path.")
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path} is larger than {MAX_BYTES >> 20} MiB, the limit for an HDRI. Take a smaller one.")
    decoder: Any = av.CodecContext.create(path.suffix.lower()[1:], "r")
    decoder.options = {"max_pixels": str(WIDEST * WIDEST // 2)}
    try:
        [frame] = decoder.decode(av.Packet(path.read_bytes()))
    except (av.FFmpegError, ValueError) as error:
        raise InputError(
            f"Cannot read the HDRI {path}: it is damaged, or wider than {WIDEST} pixels. Export it again."
        ) from error
    if frame.width != 2 * frame.height:
        raise InputError(f"{path} is {frame.width}x{frame.height}. An HDRI is a panorama twice as wide as it is high.")
    # FFmpeg's conversions between pixel formats would clip at 1.
    kind = np.dtype(f"{'>' if frame.format.is_big_endian else '<'}f{frame.format.components[0].bits // 8}")
    planes = [np.frombuffer(plane, kind).reshape(frame.height, -1)[:, : frame.width] for plane in frame.planes]
    channels = [planes[2], planes[0], planes[1]] if frame.format.is_rgb else planes[:1] * 3
    step = -(-frame.width // DRAWN_SIDE)
    finite = (np.nan_to_num(each.astype(np.float32), posinf=65504).clip(0) for each in channels)
    return np.dstack([np.asarray(Image.fromarray(each).reduce(step)) for each in finite])
