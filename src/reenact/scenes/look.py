"""What is rendered but never simulated: surfaces, lights, an HDRI and a room."""

from collections.abc import Iterator
from typing import Annotated

import msgspec

from reenact.config import Config
from reenact.scenes.textures import TEXTURES

ROOMS = ("lab", "studio")
"""The backdrops that are built around the robot at render time."""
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
    """The colour, which multiplies the texture."""
    shininess: Share | None = None

    @property
    def file(self) -> str | None:
        return None if self.texture in TEXTURES else self.texture


class LightConfig(Config, frozen=True):
    """A square area light."""

    position: Point
    look_at: Point = (0.0, 0.0, 0.0)
    size: Metres = 1.0
    intensity: Gain = 1.0
    """At 1, a white surface at `look_at` that faces the light is rendered white."""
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
    """The floor of a fixed-base robot, rendered as a table top."""

    outline: tuple[float, float, float, float]
    """The least X and Y, then the greatest."""
    surface: Surface


class Look(Config, frozen=True):
    """A scene's look as a trace stores it: in the robot's frame, with each file named by its hash."""

    floor: Surface | None = None
    floor_drop: float = 0.0
    """How far the rendered floor lies below the simulated one, in metres."""
    bench: Bench | None = None
    has_stands: bool = False
    """Whether to render supports under a fixed-base robot and its table, where they have none."""
    hides_walls: bool = False
    """Whether to hide the walls of a third-party model, which would block the room or the HDRI."""
    surfaces: dict[str, Surface] = msgspec.field(default_factory=dict)
    """The surface of each object, by name."""
    lights: dict[str, LightConfig] = msgspec.field(default_factory=dict)
    ambient: Gain = 1.0
    hdri: Hdri | None = None
    backdrop: Backdrop | None = None
    backdrop_mjcf: str = ""
    """The MJCF of a backdrop that came from a file."""
    props_mjcf: str = ""
    """The MJCF of the fixed objects that another scene's look adds to a trace."""
    seed: int = 0
    """The random seed for the furniture and the colours of a built-in room."""

    def all_surfaces(self) -> Iterator[Surface]:
        return filter(None, (self.floor, self.bench.surface if self.bench else None, *self.surfaces.values()))
