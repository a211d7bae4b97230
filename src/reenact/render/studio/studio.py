"""The studio renderer."""

from importlib.metadata import version
from typing import Self

import numpy as np

from reenact.data import Array
from reenact.errors import ReenactError, require
from reenact.progress import say
from reenact.render.description import Description, Frame, Image
from reenact.render.layers import Layers
from reenact.render.renderer import Drawn
from reenact.render.studio.mitsuba_scene import MitsubaScene
from reenact.render.studio.variant import CPU, mitsuba
from reenact.render.surfaces import develop
from reenact.settings import RenderSettings

PRESETS = {"draft": (1, "fast"), "standard": (4, "fast"), "high": (25, "balanced"), "final": (100, "high")}
"""Samples a pixel, and the denoiser's network."""
# Not `hide_emitters`: in Mitsuba 3.9 it crashes on instances.
PATH = {"type": "path", "max_depth": 4}
_MARGIN = 4


class Studio:
    """A picture depends on its frame alone: there is no blur, no history, and the same seed each time."""

    default_fps = 20.0
    light_meshes = False
    traces_paths = True

    @classmethod
    def check(cls, settings: RenderSettings) -> None:
        require("The studio renderer", "studio", "mitsuba", "pyoidn", "pxr")

    @classmethod
    def open(cls, description: Description, size: tuple[int, int], settings: RenderSettings) -> Self:
        return cls(description, size, settings.quality)

    def __init__(self, description: Description, size: tuple[int, int], quality: str = "standard") -> None:
        self._mi, self._size, self._world = mitsuba(), size, MitsubaScene(description)
        self._samples, self._network = PRESETS[quality]
        self._integrator = self._mi.load_dict(PATH)
        self._layers: Layers | None = None
        try:
            self._layers = Layers(description, size)
        except ReenactError as error:
            say(f"The denoiser works without guides, so textures come out softer. {error}")
        self._cameras: dict[str, Array] = {}

    def draw(self, frame: Frame) -> dict[str, Image]:
        import pyoidn

        scene, pictures = self._world.scene(frame), {}
        for name, view in frame.views.items():
            sensor = self._world.sensor(view, self._size, {"type": "multijitter", "sample_count": self._samples})
            light = np.nan_to_num(np.array(self._mi.render(scene, sensor=sensor, integrator=self._integrator)))
            guides = self._layers.guides(frame, view) if self._layers else ()
            # The network leaves marks along a picture's border, so it is given a margin to spoil.
            padded = (np.pad(a, ((_MARGIN,) * 2, (_MARGIN,) * 2, (0, 0)), "symmetric") for a in (light, *guides))
            clean = pyoidn.denoise(*padded, hdr=True, clean_aux=bool(guides), quality=self._network)
            pictures[name] = develop(clean[_MARGIN:-_MARGIN, _MARGIN:-_MARGIN])
            self._cameras[name] = self._world.camera_pose(sensor)
        return pictures

    def read_back(self) -> Drawn:
        return Drawn(self._world.shape_poses(), self._cameras)

    def about(self) -> dict[str, str]:
        return {
            "device": f"{'CPU' if self._mi.variant() == CPU else 'GPU'} ({self._mi.variant()})",
            "samples": str(self._samples),
            "denoiser": f"Open Image Denoise, {self._network}, {'guided' if self._layers else 'unguided'}",
            **{name: version(name) for name in ("mitsuba", "pyoidn")},
        }

    def close(self) -> None:
        if self._layers:
            self._layers.close()
