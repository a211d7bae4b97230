"""Several videos side by side, on one clock."""

import math
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path

import numpy as np

from reenact.render.captions import captioned
from reenact.render.description import Image
from reenact.render.video import VideoWriter


def grid(count: int) -> tuple[int, int]:
    """Columns and rows."""
    columns = count if count <= 3 else math.ceil(math.sqrt(count))
    return columns, math.ceil(count / columns)


def join_videos(videos: Sequence[Path], labels: Sequence[str], size: tuple[int, int], fps: float, out: Path) -> int:
    """`size` is one panel's. A video that ends early holds its last frame, and says so. Gives the number of frames."""
    import av

    (columns, rows), (width, height) = grid(len(videos)), size
    with ExitStack() as stack:
        sources: list[Iterator[av.VideoFrame]] = [stack.enter_context(av.open(str(v))).decode(video=0) for v in videos]
        video, shown, count = VideoWriter(out, (columns * width, rows * height), fps), dict[int, tuple[Image, str]](), 0
        stack.callback(video.abandon)
        while any(fresh := [next(source, None) for source in sources]):
            sheet = np.zeros((rows * height, columns * width, 3), np.uint8)
            for index, frame in enumerate(fresh):
                if frame:
                    shown[index] = frame.to_ndarray(format="rgb24").astype(np.uint8), f"{count / fps:.2f} s"
                (image, time), (row, column) = shown[index], divmod(index, columns)
                text = f"{labels[index]}   {time if frame else f'ended at {time}'}"
                sheet[row * height :, column * width :][:height, :width] = captioned(image, text, top=True)
            video.write(sheet)
            count += 1
        video.finish()
    return count
