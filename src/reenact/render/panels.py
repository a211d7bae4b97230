"""Several videos side by side, on one clock."""

import math
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import PIL.Image
import PIL.ImageDraw
import PIL.ImageFont

from reenact.data.text import printable
from reenact.render.captions import captioned
from reenact.render.description import Image
from reenact.render.video import VideoWriter


def grid(count: int) -> tuple[int, int]:
    """Return the columns and rows for `count` panels."""
    columns = count if count <= 3 else math.ceil(math.sqrt(count))
    return columns, math.ceil(count / columns)


def decoded(video: Path) -> Iterator[Image]:
    import av

    with av.open(str(video)) as file:
        yield from (frame.to_ndarray(format="rgb24").astype(np.uint8) for frame in file.decode(video=0))


def join_videos(
    sources: Sequence[Iterator[Image]], labels: Sequence[str], size: tuple[int, int], fps: float, out: Path
) -> int:
    """Tile videos into panels of `size`, and return the frame count. A video that ends early holds its last frame."""
    (columns, rows), (width, height) = grid(len(sources)), size
    shown, count = dict[int, tuple[Image, str]](), 0
    with VideoWriter(out, (columns * width, rows * height), fps) as video:
        while fresh := {n: image for n, source in enumerate(sources) if (image := next(source, None)) is not None}:
            sheet = np.zeros((rows * height, columns * width, 3), np.uint8)
            shown |= {index: (centred(image, size), f"{count / fps:.2f} s") for index, image in fresh.items()}
            for index, (image, time) in shown.items():
                row, column = divmod(index, columns)
                text = f"{labels[index]}   {time if index in fresh else f'ended at {time}'}"
                sheet[row * height :, column * width :][:height, :width] = captioned(image, text, top=True)
            video.write(sheet)
            count += 1
        video.finish()
    return count


def join_pictures(files: Sequence[Path], labels: Sequence[str], out: Path) -> int:
    """Tile pictures of one size, each above its label. Return 1, the frame count, like `join_videos`."""
    pictures = [PIL.Image.open(file) for file in files]
    (columns, rows), (width, height) = grid(len(files)), pictures[0].size
    font = PIL.ImageFont.load_default(max(10, height // 22))
    cell = height + 2 * max(10, height // 22)
    sheet = PIL.Image.new(pictures[0].mode, (columns * width, rows * cell), (255, 255, 255, 0)[: len(pictures[0].mode)])
    for index, (picture, label) in enumerate(zip(pictures, labels, strict=True)):
        row, column = divmod(index, columns)
        sheet.paste(picture, (column * width, row * cell))
        middle = (column + 0.5) * width, row * cell + (height + cell) / 2
        PIL.ImageDraw.Draw(sheet).text(middle, printable(label), "black", font, "mm")
    sheet.save(out)
    return 1


def centred(image: Image, size: tuple[int, int]) -> Image:
    """Return `image` centred on a black picture of this width and height."""
    spare = np.subtract(size[::-1], image.shape[:2])
    return np.pad(image, [*zip(spare // 2, spare - spare // 2, strict=True), (0, 0)]) if spare.any() else image
