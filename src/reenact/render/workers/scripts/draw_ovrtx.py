"""Renders a stage with OVRTX 0.4 to 0.7, through the renderer's own stage, which needs no second package."""

from pathlib import Path
from typing import Any

import numpy as np
import ovrtx
from exchange import serve

_MOST_SAMPLES_AT_ONCE = 32
# Steps allowed beyond one per sample, since a texture that streams in restarts the accumulation.
_SPARE_STEPS = 40
_LAYER = """#usda 1.0
(
    subLayers = [@./{stage}@]
    metersPerUnit = 1
    upAxis = "Z"
)
{products}
"""
_SETTINGS = """
    token omni:rtx:rendermode = "PathTracing"
    {count_type} omni:rtx:pt:samplesPerPixel = {samples}
    int omni:rtx:pt:samplesPerIteration = {at_once}
    bool omni:rtx:pt:adaptiveSampling:enabled = false
    bool omni:rtx:pt:denoising:enabled = true
    bool omni:rtx:post:motionblur:enabled = false
    token[] omni:rtx:waitForEvents = ["AllLoadingFinished", "OnlyOnFirstRequest"]
"""


class StageRenderer:
    def __init__(self, job: dict[str, Any]) -> None:
        self._renderer = ovrtx.Renderer()
        self._products, self._samples = list(job["products"].values()), job["samples"]
        self._is_0_4 = self._renderer.version < (0, 5)
        self._layer: Path | None = None
        self._open(Path(job["stage"]))
        self.about = {"ovrtx": ".".join(map(str, self._renderer.version))}

    def draw(self, request: dict[str, Any]) -> tuple[Any, list[Any]]:
        renderer, prims = self._renderer, request["prims"]
        if request["layer"]:
            self._open(Path(request["layer"]))
        renderer.write_attribute(prims, "omni:xform", request["poses"], semantic=ovrtx.Semantic.XFORM_MAT4x4)
        # Not 0.7's clear_history(): that keeps the frame number, on which the sampling depends.
        renderer.reset()
        images = self._accumulate()
        return np.from_dlpack(renderer.read_attribute("omni:xform", prims)).reshape(-1, 4, 4).copy(), images

    def close(self) -> None:
        self._renderer.destroy()

    def _open(self, stage: Path) -> None:
        """Open `stage` under a layer of render settings, whose types depend on OVRTX's version."""
        settings = _SETTINGS.format(
            count_type="int" if self._is_0_4 else "uint",
            samples=self._samples,
            at_once=min(self._samples, _MOST_SAMPLES_AT_ONCE),
        )
        scope = Path(self._products[0]).parent.name
        products = "".join(f'over "{Path(path).name}" {{{settings}}}\n' for path in self._products)
        layer = stage.with_name(f"{stage.stem}_settings.usda")
        layer.write_text(_LAYER.format(stage=stage.name, products=f'over "{scope}" {{\n{products}}}'), encoding="utf-8")
        self._renderer.open_usd(str(layer))
        if self._layer:
            self._layer.unlink()
        self._layer = layer

    def _accumulate(self) -> list[Any]:
        """Step until each product has all its samples. From 0.7 one step need not do that."""
        images, most_steps = {}, self._samples + _SPARE_STEPS
        for step in range(most_steps):
            # The frames are valid only while `products` lives.
            products = self._renderer.step(render_products=set(self._products), delta_time=1 / 60)
            for path, product in products.items():
                if product.frames:
                    images[path] = self._converged_image(path, product.frames[-1])
            # The first step after a reset may show a scene that is not fully loaded.
            if step and all(images.get(path) is not None for path in self._products):
                return [images[path] for path in self._products]
        raise RuntimeError(f"the picture did not reach {self._samples} samples a pixel in {most_steps} steps")

    def _converged_image(self, product: str, frame: Any) -> Any:
        colour = frame.render_vars["LdrColor" if self._is_0_4 else f"{product}/LdrColor"]
        # From 0.7 an output that failed says why, and the step itself succeeds.
        if failure := getattr(colour, "error_message", ""):
            raise RuntimeError(f"{product} gave no colour: {failure}")
        if not frame.converged:
            return None
        with colour.map(device=ovrtx.Device.CPU) as mapped:
            return np.from_dlpack(mapped).copy()


if __name__ == "__main__":
    serve(StageRenderer)
