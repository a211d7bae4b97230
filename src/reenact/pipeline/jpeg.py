"""Pictures for web pages."""

import io

from reenact.render.description import Image


def jpeg_of(rgb: Image, quality: int) -> bytes:
    import PIL.Image

    PIL.Image.fromarray(rgb).save(file := io.BytesIO(), "JPEG", quality=quality)
    return file.getvalue()
