"""Reading images as textures."""

from pathlib import Path
from typing import Any

import numpy as np

from reenact.errors import InputError

MOST_PIXELS, DRAWN_SIDE = 8192 * 8192, 2048


def read_picture(path: Path) -> Any:
    """Read an image with Pillow, apply its EXIF orientation, and convert it with `as_texture`."""
    from PIL import Image, ImageOps

    try:
        with Image.open(path, formats=("PNG", "JPEG", "WEBP", "TIFF", "BMP", "TGA")) as file:
            if file.width * file.height > MOST_PIXELS:
                raise InputError(f"{path} has more pixels than 8192x8192, the limit for a picture. Shrink it.")
            return as_texture(ImageOps.exif_transpose(file))
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
        raise InputError(f"Cannot read the picture {path}: {error}. Save it as PNG or JPEG.") from error


def as_texture(picture: Any) -> Any:
    """Return the image in RGB, with no side longer than DRAWN_SIDE."""
    from PIL import Image

    if picture.mode.startswith("I"):  # Pillow would clip 16 bits to 8.
        picture = Image.fromarray((np.asarray(picture) >> 8).astype(np.uint8))
    picture = picture.convert("RGB")
    picture.thumbnail((DRAWN_SIDE, DRAWN_SIDE))
    return picture


def picture_of(material: Any) -> Any:
    """Return a trimesh material's image, or None. trimesh substitutes a 2 × 2 image for one that it cannot find."""
    picture = getattr(material, "image", None) or getattr(material, "baseColorTexture", None)
    return picture if picture and (max(picture.size) > 2 or picture.format) else None
