"""Draws a stage with OVRTX 0.4, through the renderer's own stage: that needs no second package."""

from typing import Any

import numpy as np
import ovrtx
from exchange import serve


class StageRenderer:
    def __init__(self, job: dict[str, Any]) -> None:
        self._renderer = ovrtx.Renderer()
        self._renderer.open_usd(job["stage"])
        self._products = list(job["products"].values())
        self.about = {"ovrtx": ".".join(map(str, self._renderer.version))}

    def draw(self, request: dict[str, Any]) -> tuple[Any, list[Any]]:
        renderer, prims = self._renderer, request["prims"]
        if request["layer"]:
            renderer.open_usd(request["layer"])
        renderer.write_attribute(prims, "omni:xform", request["poses"], semantic=ovrtx.Semantic.XFORM_MAT4x4)
        renderer.reset()
        # The first step after a reset may show a scene that is not fully loaded.
        for _ in range(2):
            products = renderer.step(render_products=set(self._products), delta_time=1 / 60)
        images = []
        for path in self._products:
            mapped = products[path].frames[-1].render_vars["LdrColor"].map(device=ovrtx.Device.CPU)
            images.append(np.from_dlpack(mapped).copy())
            mapped.unmap()
        return np.from_dlpack(renderer.read_attribute("omni:xform", prims)).reshape(-1, 4, 4).copy(), images

    def close(self) -> None:
        self._renderer.destroy()


if __name__ == "__main__":
    serve(StageRenderer)
