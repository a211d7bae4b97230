"""The simulated robot laid over the pictures of a real camera whose pose and intrinsics are known."""

import contextlib
import itertools
from collections.abc import Generator, Iterator, Sequence

import numpy as np
from scipy.ndimage import binary_erosion

from reenact.render.describe import Poser
from reenact.render.description import Image
from reenact.render.layers import FIRST_SHAPE, Layers
from reenact.render.preview.preview import Preview
from reenact.render.schedule import has_blown_up
from reenact.scenes.stance import robot_bodies
from reenact.trace import Trace

_OPACITY, _OUTLINE = 0.5, (0, 255, 160)


def is_calibrated(trace: Trace, camera: str) -> bool:
    """Whether the scene has a camera of this name with intrinsics."""
    scene = trace.drawn_scene
    if camera in scene.follow:
        return scene.follow[camera].intrinsics is not None
    spec = scene.parse()  # Held in a name, since a spec's elements do not keep it alive.
    return camera in scene.cameras and bool(spec.camera(camera).sensor_size.all())


def laid_over(
    trace: Trace, camera: str, ticks: Sequence[int], pictures: Iterator[Image]
) -> Generator[Image, None, None]:
    """Yield each picture with a translucent, outlined overlay of the robot at that tick."""
    first, states = next(pictures), trace.states()
    size, state = (first.shape[1], first.shape[0]), next(states)
    poser = Poser(trace.drawn_scene.without_room(), trace.asset_folders, [camera], size[0] / size[1], light=True)
    of_robot = FIRST_SHAPE + np.flatnonzero(robot_bodies(poser.model)[poser.model.geom_bodyid[poser.geoms]])
    with (
        contextlib.closing(Preview(poser.description, size)) as preview,
        contextlib.closing(Layers(poser.description, size)) as layers,
    ):
        for tick, real in zip(ticks, itertools.chain([first], pictures), strict=False):
            while state.tick < tick:
                state = next(states)
            frame = poser.frame(state.time, poser.qpos if has_blown_up(state.qpos) else state.qpos)
            covered = np.isin(layers.geometry(frame, frame.views[camera])[1], of_robot)
            picture = real.copy()
            picture[covered] = _OPACITY * preview.draw(frame)[camera][covered] + (1 - _OPACITY) * real[covered]
            picture[covered & ~binary_erosion(covered, border_value=1)] = _OUTLINE
            yield picture
