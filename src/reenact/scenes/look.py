"""What is drawn and never simulated: surfaces, lights, an HDRI and a room."""

from collections.abc import Iterator
from typing import Annotated

import msgspec

from reenact.config import Config
from reenact.scenes.textures import TEXTURES

ROOMS = ("lab", "studio")
"""The backdrops that are built round the robot when it is drawn."""
MOST_LIGHTS = 16

type Share = Annotated[float, msgspec.Meta(ge=0, le=1)]
type Gain = Annotated[float, msgspec.Meta(ge=0, le=1000)]
type Metres = Annotated[float, msgspec.Meta(ge=1e-3, le=1000)]
type Scale = Annotated[float, msgspec.Meta(ge=1e-4, le=1e4)]
type Degrees = Annotated[float, msgspec.Meta(ge=-1e4, le=1e4)]
type Coordinate = Annotated[float, msgspec.Meta(ge=-1e4, le=1e4)]
type Point = tuple[Coordinate, Coordinate, Coordinate]


class Surface(Config, frozen=True):
    texture: str | None = None
    """One of TEXTURES, or a picture."""
    texture_m: Metres | None = None
    """The width of one repeat. Without it, a picture covers each side of an object once."""
    rgba: tuple[Share, Share, Share, Share] | None = None
    """It multiplies the texture."""
    shininess: Share | None = None

    @property
    def file(self) -> str | None:
        return None if self.texture in TEXTURES else self.texture


class LightConfig(Config, frozen=True):
    """A square panel."""

    position: Point
    look_at: Point = (0.0, 0.0, 0.0)
    size: Metres = 1.0
    intensity: Gain = 1.0
    """At 1, a white surface at `look_at` that faces it shows as white."""
    colour: tuple[Share, Share, Share] = (1.0, 1.0, 1.0)

    def __post_init__(self) -> None:
        if self.position == self.look_at:
            raise ValueError("a light needs a `position` and a different point to `look_at`")


class Hdri(Config, frozen=True):
    file: str
    yaw_deg: Degrees = 0.0
    """The middle of the panorama lies along +X, turned by this about Z."""
    intensity: Gain = 1.0


class Backdrop(Config, frozen=True):
    file: str
    """One of ROOMS, or an MJCF, glTF or USD file."""
    position: Point = (0.0, 0.0, 0.0)
    yaw_deg: Degrees = 0.0
    scale: Scale = 1.0


class Bench(Config, frozen=True):
    """A bolted robot's floor, drawn as the top of a table."""

    outline: tuple[float, float, float, float]
    """The least X and Y, then the greatest."""
    surface: Surface


class Look(Config, frozen=True):
    """As a trace stores it: in the robot's frame, with each file named by its hash."""

    floor: Surface | None = None
    floor_drop: float = 0.0
    """How far below the simulated floor the drawn one lies."""
    bench: Bench | None = None
    has_stands: bool = False
    """Whether to draw what carries a bolted robot and its table, where nothing else does."""
    hides_walls: bool = False
    """Whether to leave out the walls of somebody else's model, which would hide the room or the HDRI."""
    surfaces: dict[str, Surface] = msgspec.field(default_factory=dict)
    """By object."""
    lights: dict[str, LightConfig] = msgspec.field(default_factory=dict)
    ambient: Gain = 1.0
    hdri: Hdri | None = None
    backdrop: Backdrop | None = None
    backdrop_mjcf: str = ""
    """Of a backdrop that came from a file."""
    props_mjcf: str = ""
    """The fixed objects of a scene that dresses a trace."""
    seed: int = 0
    """Of the furniture and the colours of a built-in room."""

    def all_surfaces(self) -> Iterator[Surface]:
        return filter(None, (self.floor, self.bench.surface if self.bench else None, *self.surfaces.values()))
