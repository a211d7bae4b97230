"""What every renderer is handed: a `Description` once, then a `Frame` for each moment. Metres, Z up."""

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from reenact.data import Array

type Floats = NDArray[np.float32]
type Image = NDArray[np.uint8]


@dataclass(frozen=True, eq=False)
class Mesh:
    vertices: Floats
    """(V, 3)"""
    normals: Floats
    """(V, 3)"""
    faces: NDArray[np.int32]
    """(F, 3), anticlockwise from outside."""
    uv: Floats | None = None
    """(V, 2) with v = 0 in the texture's first row, or (V, 3) directions into a cube texture."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Material:
    rgba: tuple[float, ...]
    """sRGB; it multiplies the texture."""
    specular: float = 0.5
    shininess: float = 0.5
    emission: float = 0.0
    texture: Image | None = None
    """(H, W, 3), or a cube's faces (6, W, W, 3) in the order +X, -X, +Y, -Y, +Z, -Z."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Shape:
    name: str
    mesh: Mesh
    material: Material
    moves: bool = True
    two_sided: bool = False
    is_ghost: bool = False
    """A translucent copy, which should neither cast a shadow nor darken what is inside it."""
    is_backdrop: bool = False
    """Whether it is part of the room or floor. Such a shape never moves, and need not cast shadows."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Sky:
    """The environment light."""

    gain: float = 1.0
    """Scales the colour, the panorama or, with neither, the renderer's own sky."""
    colour: tuple[float, float, float] | None = None
    """Uniform linear RGB, used for a built-in room's luminous ceiling."""
    panorama: Floats | None = None
    """(H, 2 H, 3) linear. Its top row is straight up, and the column at u = 0.5 - azimuth / 2π shows that azimuth."""
    file: Path | None = None
    """The file from which the panorama was read."""
    turn: float = 0.0
    """The panorama's rotation about Z, in radians."""

    @property
    def is_default(self) -> bool:
        return self.colour is None and self.panorama is None

    @property
    def world_from_dome(self) -> Array:
        """The dome's pose (4, 4). As in OpenEXR, Mitsuba and USD, its +Y is up and +Z is the panorama's centre."""
        cos, sin = np.cos(self.turn), np.sin(self.turn)
        return np.array([[-sin, 0, cos, 0], [cos, 0, sin, 0], [0, 1, 0, 0], [0, 0, 0, 1]])


@dataclass(frozen=True, kw_only=True)
class Description:
    shapes: tuple[Shape, ...]
    ground: float | None
    """The height of an infinite horizontal floor, whose appearance is left to the renderer."""
    sky: Sky = field(default_factory=Sky)
    has_own_lights: bool = False
    """Whether the frames' lights and the sky are the scene's choice, which a renderer's own lights must not replace."""


@dataclass(frozen=True, kw_only=True)
class View:
    world_from_camera: Array
    """(4, 4). The camera looks along its -Z with +Y up, as in MuJoCo, OpenGL and USD."""
    fovy: float
    """The vertical field of view in degrees, as if the picture were centred on the camera's axis."""
    shift: tuple[float, float] = (0.0, 0.0)
    """The slopes of the ray through the middle of the picture, along X and Y."""
    pixel_aspect: float = 1.0
    """A pixel's width over its height, which is fy / fx."""

    def slopes(self, size: tuple[int, int]) -> tuple[float, float]:
        """Return the tangents of the horizontal and vertical half field of view, for a (width, height)."""
        slope = float(np.tan(np.radians(self.fovy) / 2))
        return slope * self.pixel_aspect * size[0] / size[1], slope


@dataclass(frozen=True, kw_only=True)
class Light:
    """A square panel that shines along its -Z."""

    name: str
    world_from_light: Array
    side: float
    radiance: tuple[float, float, float]
    """Linear RGB; 1 shows as white."""


@dataclass(frozen=True, kw_only=True)
class Frame:
    time: float
    world_from_shape: Array
    """(shapes, 4, 4)"""
    views: dict[str, View]
    deformed: dict[int, Mesh] = field(default_factory=dict)
    """By index of the shape: meshes that replace the description's in this frame. Their topology may differ."""
    lights: tuple[Light, ...] = ()
    light_turn: float = 0.0
    """The rotation about Z, in radians, that a renderer applies to its own lights."""
    light_tint: tuple[float, float, float] = (1.0, 1.0, 1.0)
    """The RGB factor that a renderer applies to its own lights."""
    captions: dict[str, str] = field(default_factory=dict)
    """By camera: a line that the video, not the renderer, prints below the picture."""
