"""The protocol that a renderer fulfils, and the table of those built in."""

from dataclasses import dataclass
from typing import ClassVar, Protocol

import numpy as np

from reenact.data import Array
from reenact.errors import InputError
from reenact.geometry.rotations import from_matrix
from reenact.plugins import has_hook, load_plugin
from reenact.render.description import Description, Frame, Image, View
from reenact.settings import RenderSettings

RENDERERS = {
    "preview": "reenact.render.preview.preview:Preview",
    "studio": "reenact.render.studio.studio:Studio",
    "isaac": "reenact.render.workers.rtx:Isaac",
    "ovrtx": "reenact.render.workers.rtx:Ovrtx",
}


class Renderer(Protocol):
    """Renders frames of one scene. It may also implement any of the four optional protocols below."""

    default_fps: ClassVar[float]
    light_meshes: ClassVar[bool]
    """Whether to be given decimated meshes in place of the exact ones."""

    def __init__(self, description: Description, size: tuple[int, int]) -> None: ...

    def draw(self, frame: Frame) -> dict[str, Image]:
        """Return an sRGB picture (height, width, 3) for each of the frame's views, top row first."""

    def about(self) -> dict[str, str]:
        """Return devices and versions, for the provenance."""

    def close(self) -> None: ...


class ChecksSettings(Protocol):
    def check(self, settings: RenderSettings) -> None:
        """A class method that raises InputError, before any work, if the renderer cannot run."""


class OpensWithSettings(Protocol):
    def open(self, description: Description, size: tuple[int, int], settings: RenderSettings) -> Renderer:
        """A class method that is used in place of the constructor."""


class ReadsBack(Protocol):
    def read_back(self) -> "Drawn":
        """Return the last frame's matrices as the renderer holds them, to be compared with its input."""


class TracesPaths(Protocol):
    traces_paths: bool
    """If true, frames are cached for resuming, and stills and a USD stage are written beside the videos."""


def traces_paths(renderer: type[Renderer]) -> bool:
    return has_hook(renderer, TracesPaths) and renderer.traces_paths


@dataclass(frozen=True)
class Drawn:
    world_from_shape: Array
    """(shapes, 4, 4); all NaN for a shape that was out of sight and never handed over."""
    world_from_camera: dict[str, Array]


def load_renderer(name: str) -> type[Renderer]:
    renderer: type[Renderer] = load_plugin("renderer", name, RENDERERS)
    needed = ("default_fps", "light_meshes", "draw", "about", "close")
    if missing := [member for member in needed if not hasattr(renderer, member)]:
        raise InputError(f"{name} is not a renderer: it lacks {', '.join(missing)}. See docs/guides/rendering.md.")
    return renderer


@dataclass(frozen=True, kw_only=True)
class Picture(View):
    rgb: Image
    """(height, width, 3), top row first."""

    @property
    def optical_pose(self) -> Array:
        """(7,) world position and wxyz quaternion of the frame that ROS expects: +Z ahead, +Y down."""
        quaternion = from_matrix(self.world_from_camera[:3, :3] * (1, -1, -1))
        return np.concatenate([self.world_from_camera[:3, 3], quaternion])

    @property
    def intrinsics(self) -> Array:
        """(3, 3) pinhole matrix K, with the centre of the first pixel at (0, 0) as ROS and OpenCV have it."""
        height, width = self.rgb.shape[:2]
        (fx, fy), (x, y) = np.divide((width / 2, height / 2), self.slopes((width, height))), self.shift
        return np.array([[fx, 0, (width - 1) / 2 - fx * x], [0, fy, (height - 1) / 2 + fy * y], [0, 0, 1]])
