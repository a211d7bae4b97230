"""Small JPEGs of one moment of an episode."""

import contextlib
import threading

from reenact.data import Origin, State
from reenact.datasets.video import videos_of
from reenact.errors import InputError
from reenact.pipeline.jpeg import jpeg_of
from reenact.render.variation import VariedCameras
from reenact.scenes import Scene
from reenact.settings import RenderSettings

THUMBNAIL = (256, 144)
_QUALITY = 75
_local = threading.local()


def simulated_picture(scene: Scene, state: State) -> bytes:
    """Render a thumbnail of `state`. The renderer is reused, since creating one takes longer than an episode."""
    if getattr(_local, "scene", None) != scene:
        close_renderer()
        settings = RenderSettings(size="{}x{}".format(*THUMBNAIL), camera="".join(scene.cameras[:1]))
        _local.cameras, _local.scene = VariedCameras(scene, (), settings, None), scene
    return jpeg_of(_local.cameras.draw_still(state)[_local.cameras.names[0]], _QUALITY)


def close_renderer() -> None:
    if getattr(_local, "scene", None):
        _local.scene = None
        _local.cameras.close()


def recorded_picture(origin: Origin, time: float) -> bytes:
    """Return a thumbnail from the first readable video, or b"" if there is none."""
    for video in videos_of(origin):
        with contextlib.suppress(InputError), contextlib.closing(video):
            return jpeg_of(video.picture(time, THUMBNAIL), _QUALITY)
    return b""
