"""Getting a frame's pictures from a renderer, and checking that it used the poses it was given."""

import time
from typing import Any

import numpy as np

from reenact import __version__
from reenact.errors import ReenactError
from reenact.plugins import has_hook
from reenact.progress import say
from reenact.render.description import Description, Frame, Image
from reenact.render.frame_cache import FrameCache
from reenact.render.renderer import OpensWithSettings, ReadsBack, Renderer
from reenact.settings import RenderSettings

# Absolute up to a metre and relative beyond, since renderers use single precision.
TOLERANCE = 1e-6


class CheckedRenderer:
    def __init__(
        self, kind: Any, description: Description, size: tuple[int, int], settings: RenderSettings, *, keep: bool
    ) -> None:
        self._description, self._shape, self._name = description, (size[1], size[0], 3), settings.renderer
        self._renderer: Renderer = (
            kind.open(description, size, settings) if has_hook(kind, OpensWithSettings) else kind(description, size)
        )
        recipe = (__version__, self._name, size, settings.quality, dict(self._renderer.about()))
        self.cache = FrameCache(description, recipe) if keep else None
        self._matte: Any = None
        if settings.background:
            from reenact.render.matte import Matte

            self._matte = Matte(description, size, settings.background)
        self.drawn = self.resumed = self._matrices = 0
        self.last_seconds = self._worst = 0.0

    def close(self) -> None:
        self._renderer.close()
        if self._matte:
            self._matte.close()

    def draw(self, frame: Frame) -> dict[str, Image]:
        pictures: dict[str, Image] = self._matte.draw(self._draw, frame) if self._matte else self._draw(frame)
        return pictures

    def _draw(self, frame: Frame) -> dict[str, Image]:
        if self.cache and (result := self.cache.get(frame)):
            if not self.resumed:
                say("Resuming: reusing the frames of an interrupted render.")
            self.resumed += 1
        else:
            began = time.perf_counter()
            images = self._checked(self._renderer.draw(frame), frame)
            result = {f"image_{index}": image for index, image in enumerate(images)} | self._compare(frame)
            self.drawn, self.last_seconds = self.drawn + 1, time.perf_counter() - began
            if self.cache:
                self.cache.put(frame, result)
        self._matrices += int(result["matrices"])
        self._worst = max(self._worst, float(result["error"]))
        return {name: result[f"image_{index}"] for index, name in enumerate(frame.views)}

    def sections(self) -> dict[str, Any]:
        check = {"frames": self.drawn + self.resumed, "matrices": self._matrices, "max_error": self._worst}
        return {
            "renderer": {"name": self._name, **self._renderer.about()},
            "read_back": check | {"tolerance": TOLERANCE} if has_hook(self._renderer, ReadsBack) else None,
            "resumed_frames": self.resumed,
        }

    def _checked(self, images: dict[str, Image], frame: Frame) -> list[Image]:
        for camera in frame.views:
            if camera not in images or images[camera].shape != self._shape or images[camera].dtype != np.uint8:
                raise ReenactError(f"The renderer {self._name} gave no {self._shape} uint8 image for {camera}.")
        return [np.ascontiguousarray(images[camera]) for camera in frame.views]

    def _compare(self, frame: Frame) -> dict[str, Any]:
        if not has_hook(self._renderer, ReadsBack):
            return {"matrices": 0, "error": 0.0}
        drawn = self._renderer.read_back()
        wanted = np.array([*frame.world_from_shape, *(view.world_from_camera for view in frame.views.values())])
        held = np.array([*drawn.world_from_shape, *(drawn.world_from_camera[name] for name in frame.views)])
        errors = (np.abs(held - wanted) / np.maximum(1, np.abs(wanted))).max(axis=(1, 2))
        is_unseen = np.isnan(held).all(axis=(1, 2)) & (np.arange(len(held)) < len(frame.world_from_shape))
        for index in np.flatnonzero(~is_unseen & ~(errors <= TOLERANCE)):
            name = [*(shape.name for shape in self._description.shapes), *frame.views][index]
            raise ReenactError(
                f"The renderer {self._name} rendered {name!r} at {frame.time:.3f} s with a matrix that is off by "
                f"{errors[index]:.2g}, where {TOLERANCE:g} is allowed. No video was written."
            )
        return {"matrices": (~is_unseen).sum(), "error": errors[~is_unseen].max()}
