"""Small JPEGs of one moment of an episode."""

import contextlib
import io
import threading

from reenact.data import Origin, State
from reenact.datasets.video import videos_of
from reenact.errors import InputError
from reenact.render.description import Image
from reenact.render.variation import VariedCameras
from reenact.scenes import Scene
from reenact.settings import RenderSettings

THUMBNAIL = (256, 144)
_local = threading.local()


def simulated_picture(scene: Scene, state: State) -> bytes:
    """Setting a renderer up takes far longer than an episode does, so it is kept for the next."""
    if getattr(_local, "scene", None) != scene:
        close_renderer()
        settings = RenderSettings(size="{}x{}".format(*THUMBNAIL), camera="".join(scene.cameras[:1]))
        _local.cameras, _local.scene = VariedCameras(scene, (), settings, None), scene
    return _jpeg(_local.cameras.draw_still(state)[_local.cameras.names[0]])


def close_renderer() -> None:
    if getattr(_local, "scene", None):
        _local.scene = None
        _local.cameras.close()


def recorded_picture(origin: Origin, time: float) -> bytes:
    """Of the first video that can be read; empty if there is none."""
    for video in videos_of(origin):
        with contextlib.suppress(InputError), contextlib.closing(video):
            return _jpeg(video.picture(time, THUMBNAIL))
    return b""


def _jpeg(rgb: Image) -> bytes:
    import PIL.Image

    PIL.Image.fromarray(rgb).save(picture := io.BytesIO(), "JPEG", quality=75)
    return picture.getvalue()
