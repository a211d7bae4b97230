"""A cache of an unfinished render's pictures, so that the render can resume."""

import hashlib
import shutil
import time
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from reenact.files import staged
from reenact.paths import cache_dir
from reenact.render.description import Description, Frame, Mesh

_KEPT_SECONDS = 14 * 24 * 3600


class FrameCache:
    """Pictures keyed by a hash of all their inputs, so that a changed input never gets a stale picture."""

    def __init__(self, description: Description, recipe: object) -> None:
        sky = description.sky
        parts: list[object] = [recipe, description.ground, sky.gain, sky.colour, sky.turn, sky.panorama]
        for shape in description.shapes:
            look = shape.material
            parts += [*_arrays(shape.mesh), look.rgba, look.specular, look.shininess, look.emission, look.texture]
        self._scene, self._root = _digest(parts), cache_dir() / "frames"
        self._folder: Path | None = None
        with suppress(OSError):
            for folder in self._root.iterdir():
                if time.time() - folder.stat().st_mtime > _KEPT_SECONDS:
                    shutil.rmtree(folder)

    def get(self, frame: Frame) -> dict[str, Any] | None:
        damaged = (OSError, ValueError, EOFError, zipfile.BadZipFile)
        with suppress(*damaged), self._file(frame).open("rb") as file, np.load(file) as saved:
            return dict(saved)
        return None

    def put(self, frame: Frame, arrays: dict[str, Any]) -> None:
        # A cache that cannot be written costs only time.
        with suppress(OSError), staged(self._file(frame)) as draft:
            np.savez_compressed(draft, **arrays)

    def discard(self) -> None:
        if self._folder:
            shutil.rmtree(self._folder, ignore_errors=True)

    def _file(self, frame: Frame) -> Path:
        name = _digest(_contents(frame))
        self._folder = self._folder or self._root / _digest([self._scene, name])
        return self._folder / f"{name}.npz"


def _contents(frame: Frame) -> Iterator[object]:
    yield from (frame.time, frame.world_from_shape)
    for name, view in frame.views.items():
        yield from (name, *vars(view).values())
    for light in frame.lights:
        yield from (light.world_from_light, light.side, light.radiance)
    for mesh in frame.deformed.values():
        yield from _arrays(mesh)


def _arrays(mesh: Mesh) -> tuple[object, ...]:
    return mesh.vertices, mesh.normals, mesh.faces, mesh.uv


def _digest(parts: Iterable[object]) -> str:
    digest = hashlib.sha256()
    for part in parts:
        digest.update(part.tobytes() if isinstance(part, np.ndarray) else repr(part).encode())
    return digest.hexdigest()[:32]
