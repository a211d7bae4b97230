"""The studio renderer."""

from concurrent.futures import ThreadPoolExecutor
from functools import cache
from importlib.metadata import version
from typing import Any, NamedTuple, Self

import numpy as np
import PIL.Image
from numpy.typing import NDArray
from scipy.ndimage import gaussian_filter, maximum_filter

from reenact.data import Array
from reenact.errors import ReenactError, require
from reenact.progress import say
from reenact.render.description import Description, Floats, Frame, Image, View
from reenact.render.layers import Layers
from reenact.render.renderer import Drawn
from reenact.render.studio.edges import straightened
from reenact.render.studio.mitsuba_scene import MitsubaScene
from reenact.render.studio.variant import CPU, mitsuba
from reenact.render.surfaces import develop
from reenact.settings import RenderSettings


class Preset(NamedTuple):
    everywhere: int
    """Samples per pixel."""
    on_subject: int
    """Extra samples per pixel on moving shapes, where nearly all of the error is."""
    network: str
    straightens: bool = True


PRESETS = {
    "draft": Preset(1, 0, "fast"),
    "standard": Preset(4, 4, "fast"),
    "high": Preset(25, 0, "balanced"),
    "final": Preset(100, 0, "high", straightens=False),
}
# Not `hide_emitters`: in Mitsuba 3.9 it crashes on instances.
PATH = {"type": "path", "max_depth": 4}
_MARGIN, _TILE, _FRINGE = 4, 12, 3  # pixels
_GRAIN_SHAPE = 8


class Studio:
    """A path tracer whose pictures depend only on their frame: no motion blur, no history and a fixed seed."""

    default_fps = 20.0
    light_meshes = False
    traces_paths = True

    @classmethod
    def check(cls, settings: RenderSettings) -> None:
        require("The studio renderer", "studio", "mitsuba", "pyoidn", "pxr")

    @classmethod
    def open(cls, description: Description, size: tuple[int, int], settings: RenderSettings) -> Self:
        return cls(description, size, settings.quality, is_still=settings.is_figure)

    def __init__(
        self, description: Description, size: tuple[int, int], quality: str = "standard", *, is_still: bool = False
    ) -> None:
        self._mi, self._size = mitsuba(), size
        is_empty = description.sky.is_default and all(shape.moves for shape in description.shapes)
        self._is_bare = is_empty and not is_still
        """Whether the floor may be rendered at half resolution. A still keeps its sharp contact shadows."""
        self._integrator, self._in_tiles = (self._mi.load_dict(PATH | more) for more in ({}, {"block_size": 4}))
        self._layers: Layers | None = None
        try:
            self._layers = Layers(description, size, fine=not self._is_bare)
        except ReenactError as error:
            say(f"The denoiser works without guides, so textures come out softer. {error}")
        self._world = MitsubaScene(description, ghosts=not self._layers)
        self._preset = preset = PRESETS[quality]
        if preset.on_subject and self._is_bare:  # The floor's samples do not count on the subject.
            self._preset = preset._replace(on_subject=preset.everywhere + preset.on_subject)
        if preset.on_subject and (not self._layers or self._mi.variant() != CPU):  # A GPU gains nothing by tiles.
            self._preset = preset._replace(everywhere=9, on_subject=0)
        self._tracer = ThreadPoolExecutor(1)
        self._cameras: dict[str, Array] = {}

    def draw(self, frame: Frame) -> dict[str, Image]:
        scene, pictures = self._world.scene(frame), {}
        for name, view in frame.views.items():
            picture = develop(self._light(scene, frame, name))
            pictures[name] = self._layers.with_ghosts(picture, frame, view) if self._layers else picture
        return pictures

    def _light(self, scene: Any, frame: Frame, camera: str) -> Floats:
        view, preset = frame.views[camera], self._preset
        sensor = self._world.sensor(view, self._size, _sampler(preset.everywhere))
        self._cameras[camera] = self._world.camera_pose(sensor)
        if not self._layers:
            return self._denoised(self._traced(scene, sensor))
        is_halved, (width, height) = self._is_bare and preset.on_subject > 0, self._size
        if is_halved:  # A bare floor has no detail but soft shadows.
            sensor = self._world.sensor(view, (width // 2, height // 2), _sampler(preset.everywhere))
        # The guides and the straightening are mostly one thread's work, so rays are traced meanwhile.
        tracing = self._tracer.submit(self._traced, scene, sensor)
        colours, normals, subject = self._layers.guides(frame, view)
        guides = colours, normals
        is_near, noisy = maximum_filter(subject, 2 * _FRINGE + 1) & (preset.on_subject > 0), tracing.result()
        light = _doubled(self._denoised(noisy, *map(_halved, guides))) if is_halved else self._denoised(noisy, *guides)
        noisy, had = (light * _grain(self._size), 0) if is_halved else (noisy, preset.everywhere)
        adding = self._tracer.submit(self._add_samples, scene, view, noisy, had, is_near) if is_near.any() else None
        if preset.straightens and not is_halved:
            light = straightened(light, colours, normals, ~subject)
        if area := adding and adding.result():
            # The subject is denoised separately, since the network leaves blotches where the noise level changes.
            share = gaussian_filter(is_near[area].astype(np.float32), _FRINGE / 4)[..., None]
            light[area] += share * (self._denoised(*(each[area] for each in (noisy, *guides))) - light[area])
        return light

    def _add_samples(
        self, scene: Any, view: View, noisy: Floats, had: int, where: NDArray[np.bool_]
    ) -> tuple[slice, slice]:
        """Add samples to each tile that overlaps `where`, and return the area that contains those tiles."""
        more, (width, height), side = self._preset.on_subject, self._size, _TILE * max(1, self._size[1] // 360)
        tiles = np.unique(np.argwhere(where) // side, axis=0) * side
        for top, left in tiles.tolist():
            crop = left, top, min(side, width - left), min(side, height - top)
            sensor, tile = self._world.sensor(view, self._size, _sampler(more), crop), noisy[top:, left:][:side, :side]
            # Each tile has its own seed, so that what stands still keeps its noise.
            seed = 1 + top // side * (width // side + 1) + left // side
            tile += (self._traced(scene, sensor, seed) - tile) * more / (had + more)
        (top, left), (bottom, right) = tiles.min(axis=0), tiles.max(axis=0) + side
        return slice(top, bottom), slice(left, right)

    def _traced(self, scene: Any, sensor: Any, seed: int = 0) -> Floats:
        integrator = self._in_tiles if seed else self._integrator
        return np.nan_to_num(np.array(integrator.render(scene, sensor, seed=seed)))

    def _denoised(self, light: Floats, *guides: Floats) -> Floats:
        import pyoidn

        # The network leaves artefacts along the border, so the picture is padded and then cropped.
        padded = (np.pad(a, ((_MARGIN,) * 2, (_MARGIN,) * 2, (0, 0)), "symmetric") for a in (light, *guides))
        clean: Floats = pyoidn.denoise(*padded, hdr=True, clean_aux=bool(guides), quality=self._preset.network)
        return clean[_MARGIN:-_MARGIN, _MARGIN:-_MARGIN]

    def read_back(self) -> Drawn:
        return Drawn(self._world.shape_poses(), self._cameras)

    def about(self) -> dict[str, str]:
        return {
            "device": f"{'CPU' if self._mi.variant() == CPU else 'GPU'} ({self._mi.variant()})",
            "samples": str(self._preset.everywhere),
            "samples_on_subject": str(self._preset.on_subject),
            "denoiser": f"Open Image Denoise, {self._preset.network}, {'guided' if self._layers else 'unguided'}",
            **{name: version(name) for name in ("mitsuba", "pyoidn")},
        }

    def close(self) -> None:
        self._tracer.shutdown()
        if self._layers:
            self._layers.close()


def _sampler(samples: int) -> dict[str, Any]:
    return {"type": "multijitter", "sample_count": samples}


def _halved(picture: Floats) -> Floats:
    return np.asarray((picture[::2, ::2] + picture[::2, 1::2] + picture[1::2, ::2] + picture[1::2, 1::2]) / 4)


def _doubled(picture: Floats) -> Floats:
    size, planes = (2 * picture.shape[1], 2 * picture.shape[0]), map(PIL.Image.fromarray, picture.transpose(2, 0, 1))
    return np.dstack([np.asarray(plane.resize(size, PIL.Image.Resampling.BILINEAR)) for plane in planes])


@cache
def _grain(size: tuple[int, int]) -> Floats:
    """Return noise to put around the tiles. Against a clean background, the denoiser keeps a thin arm's noise."""
    return np.random.default_rng(0).gamma(_GRAIN_SHAPE, 1 / _GRAIN_SHAPE, (size[1], size[0], 1)).astype(np.float32)
