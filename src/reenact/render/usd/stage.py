"""Writing an animated stage, frame by frame, in constant memory."""

from pathlib import Path
from typing import Any

from pxr import Sdf, Usd

from reenact.render.description import Description, Frame
from reenact.render.usd.prims import WORLD, Prims, set_units

ROOT_LAYER, SCENE_LAYER, _MANIFEST = "stage.usda", "scene.usdc", "motion_manifest.usda"
CLIP_BYTES = 32 << 20


class StageWriter:
    """Writes the motion as a layer over the scene, split into value clips if it exceeds CLIP_BYTES."""

    def __init__(self, folder: Path, description: Description, size: tuple[int, int], rate: float) -> None:
        """`rate` is time codes per second."""
        self._folder, self._description, self._size, self._rate = folder, description, size, rate
        self._prims: Prims | None = None
        self._layer: Any = None
        self._starts: list[float] = []
        self._end, self._bytes = 0.0, 0
        self._attributes: dict[str, Any] = {}
        folder.mkdir(parents=True)

    def add(self, code: float, frame: Frame) -> None:
        self._prims = self._prims or Prims(self._folder / SCENE_LAYER, self._description, self._size, frame)
        values = self._prims.values(frame)
        if self._layer is None or self._bytes > CLIP_BYTES:
            if self._layer:
                # Both clips hold this frame, so that the motion has no gap.
                self._write(code, values)
                self._layer.Save()
            self._layer, self._bytes = self._new_layer(f"motion_{len(self._starts)}.usdc"), 0
            self._starts.append(code)
        self._write(code, values)
        self._end = code
        self._bytes += 250 * len(values) + sum(3 * mesh.vertices.nbytes for mesh in frame.deformed.values())

    def finish(self) -> None:
        assert self._prims
        self._layer.Save()
        root, clips = self._new_layer(ROOT_LAYER), [f"./motion_{index}.usdc" for index in range(len(self._starts))]
        root.startTimeCode, root.endTimeCode = self._starts[0], self._end
        root.subLayerPaths = [*(clips if len(clips) == 1 else ()), f"./{SCENE_LAYER}"]
        # A sublayer with another rate would be played at another speed.
        scene = self._prims.stage.GetRootLayer()
        scene.timeCodesPerSecond = self._rate
        scene.Save()
        if len(clips) > 1:
            manifest = self._new_layer(_MANIFEST)
            for path in self._attributes:
                self._prims.declare(manifest, path)
            manifest.Save()
            stage = Usd.Stage.Open(root)
            api = Usd.ClipsAPI(stage.OverridePrim(WORLD))
            api.SetClipAssetPaths(clips)
            api.SetClipPrimPath(WORLD)
            api.SetClipManifestAssetPath(f"./{_MANIFEST}")
            api.SetClipActive([(start, index) for index, start in enumerate(self._starts)])
            api.SetClipTimes([(self._starts[0],) * 2, (self._end,) * 2])
        root.Save()
        self._layer = self._prims = None

    def _new_layer(self, name: str) -> Any:
        layer = Sdf.Layer.CreateNew(str(self._folder / name))
        set_units(layer)
        layer.timeCodesPerSecond = layer.framesPerSecond = self._rate
        return layer

    def _write(self, code: float, values: dict[str, Any]) -> None:
        assert self._prims
        with Sdf.ChangeBlock():
            for path, value in values.items():
                if path not in self._attributes:
                    self._attributes[path] = Sdf.Path(path)
                if not self._layer.GetAttributeAtPath(self._attributes[path]):
                    self._prims.declare(self._layer, path)
                self._layer.SetTimeSample(self._attributes[path], code, value)
