"""The keys of a scene's YAML file."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec
from msgspec.structs import replace

from reenact.assets import resolve
from reenact.assets.blobs import BLOB_NAME, locate
from reenact.config import Config, convert_config, find_config, read_config
from reenact.errors import InputError, UnknownNameError
from reenact.robots.cameras import CameraConfig, Vector
from reenact.scenes.look import (
    MOST_LIGHTS,
    ROOMS,
    Backdrop,
    Degrees,
    Gain,
    Hdri,
    LightConfig,
    Metres,
    Point,
    Scale,
    Share,
    Surface,
)
from reenact.scenes.textures import TEXTURES

TABLE = "table"
FIRM_CONTACT: dict[str, Any] = {"solref": (0.01, 1.0), "solimp": (0.98, 0.995, 0.001)}
"""Contact keys that are as stiff as a 5 ms step allows, so that a squeezing finger does not penetrate an object."""
SUPPORT_RGBA = (0.55, 0.58, 0.62, 1.0)
"""The default colour of terrain."""
_USUAL_RGBA = (0.76, 0.6, 0.42, 1.0)
_SIZES = {"box": 3, "cylinder": 2, "capsule": 2, "sphere": 1, "mesh": 0}


class LinkConfig(Config, frozen=True, kw_only=True):
    """A part of an object that moves on a passive joint. It has the object's contact parameters."""

    joint: str
    """The joint's name, which becomes OBJECT/JOINT in the scene."""
    type: Literal["hinge", "slide"] = "hinge"
    parent: str | None = None
    """An earlier link, or by default the object itself."""
    position: Vector = (0.0, 0.0, 0.0)
    quaternion: tuple[float, float, float, float] = (1.0, 0.0, 0.0, 0.0)
    """The link's pose in its parent's frame, with the joint at 0. The axis passes through the link's origin."""
    axis: Vector = (0.0, 0.0, 1.0)
    range: tuple[float, float] | None = None
    damping: Annotated[float, msgspec.Meta(ge=0)] = 0.0
    frictionloss: Annotated[float, msgspec.Meta(ge=0)] = 0.0
    mass: Annotated[float, msgspec.Meta(gt=0)]
    mesh: str
    texture: str | None = None
    parts: tuple[str, ...] = ()
    rgba: tuple[float, float, float, float] = _USUAL_RGBA

    def __post_init__(self) -> None:
        if not any(self.axis) or not any(self.quaternion):
            raise ValueError("a link's `axis` and `quaternion` must not be zero")
        if self.range and not self.range[0] < self.range[1]:
            raise ValueError("a link's `range` is its lower and then its higher limit")
        if self.texture and not (self.texture.lower().endswith(".png") and self.mesh.lower().endswith(".obj")):
            raise ValueError("a link's `texture` is a PNG file for an OBJ mesh")


class ObjectConfig(Config, frozen=True):
    shape: Literal["box", "cylinder", "capsule", "sphere", "mesh"] = "box"
    size: tuple[float, ...] = ()
    """As MuJoCo has it: half extents of a box; radius and half length of a cylinder or capsule; a sphere's radius."""
    mesh: str | None = None
    """A mesh file, relative to the scene's file or as `asset:NAME/path`. It collides by its convex hull."""
    scale: Scale = 1.0
    """The scale factor of the mesh."""
    texture: str | None = None
    texture_m: Metres | None = None
    shininess: Share | None = None
    """See `Surface` for these three keys. A mesh's own texture coordinates are used unless `texture_m` is set."""
    parts: tuple[str, ...] = ()
    """Convex meshes that collide in place of the shape."""
    collides: bool = True
    position: Vector = (0.0, 0.0, 0.0)
    quaternion: tuple[float, float, float, float] = (1.0, 0.0, 0.0, 0.0)
    mass: float | None = None
    """An object without a mass is fixed in place."""
    legs: bool = False
    """Render legs from a level, fixed box down to the floor. They do not collide."""
    placed: bool = False
    """For the `table`: whether a gripper recording's placement sets its size and pose."""
    gravity_scale: float = 1.0
    friction: float | Vector = 1.0
    """The sliding friction, or the sliding, torsional and rolling friction."""
    torsion_m: Annotated[float, msgspec.Meta(ge=0)] = 0.0
    """The torsional friction, in N m per newton of normal force. It is used if `friction` is one number."""
    solref: tuple[float, float] = (0.02, 1.0)
    """MuJoCo's time constant and damping ratio of its contacts."""
    solimp: tuple[float, float, float] = (0.9, 0.95, 0.001)
    """MuJoCo's least and greatest impedance of its contacts, and the depth at which the greatest is reached."""
    rgba: tuple[float, float, float, float] = _USUAL_RGBA
    links: dict[str, LinkConfig] = msgspec.field(default_factory=dict)
    """Its moving parts, such as a lid. Their masses add to its own."""

    def __post_init__(self) -> None:
        if self.links and self.mass is None:
            raise ValueError("only an object with a `mass` can have `links`")
        for number, (name, link) in enumerate(self.links.items()):
            if link.parent is not None and link.parent not in list(self.links)[:number]:
                raise ValueError(f"the `parent` of the link {name!r} is not among the links before it")
        if len(self.size) != _SIZES[self.shape] or not all(size > 0 for size in self.size):
            raise ValueError(f"the `size` of a {self.shape} is {_SIZES[self.shape]} positive numbers")
        if (self.shape == "mesh") != (self.mesh is not None):
            raise ValueError("`shape: mesh` and a `mesh` file go together")
        if self.scale != 1 and not self.mesh:
            raise ValueError("`scale` is for a mesh; give another shape its `size`")
        if self.texture_m and not self.texture:
            raise ValueError("`texture_m` needs a `texture`")
        if self.legs and (self.shape != "box" or self.mass is not None):
            raise ValueError("only a box without a mass can have `legs`")
        if self.placed and (self.shape != "box" or self.mass is not None):
            raise ValueError("only a box without a mass can be `placed`")
        if not any(self.quaternion):
            raise ValueError("the quaternion is zero; write it as [w, x, y, z]")
        if self.mass is not None and not self.mass > 0:
            raise ValueError("`mass` must be above 0; leave it out for a fixed object")

    @property
    def mesh_texture(self) -> str | None:
        """The texture, if MuJoCo itself can apply it to the mesh. It is then part of the MJCF."""
        is_plain = self.mesh and self.mesh.lower().endswith(".obj") and not self.texture_m and self.shininess is None
        return self.texture if is_plain and self.texture and self.texture.lower().endswith(".png") else None

    @property
    def has_colour(self) -> bool:
        """Whether the scene's file gives it an `rgba`."""
        return self.rgba != _USUAL_RGBA

    @property
    def surface(self) -> Surface:
        rgba = self.rgba if self.has_colour else None
        return Surface(texture=self.texture, texture_m=self.texture_m, rgba=rgba, shininess=self.shininess)

    @property
    def is_in_mjcf(self) -> bool:
        """Whether the MJCF alone can describe the object's surface."""
        return bool(self.mesh_texture) or (not self.texture and self.shininess is None)


class RobotPlace(Config, frozen=True):
    """The pose in the scene of the robot's own frame: the base of a fixed-base robot, or the origin of a motion."""

    position: Point = (0.0, 0.0, 0.0)
    yaw_deg: Degrees = 0.0


class TaskRule(Config, frozen=True):
    """The task: lift and carry the object by these distances, then hold it, or leave it on `put_on`, for `seconds`."""

    object: str
    lift_m: float = 0.05
    carry_m: float = 0.0
    put_on: str | None = None
    """Another object that is not a mesh, or `floor`."""
    held: bool = False
    """Whether the robot must touch it while it is up."""
    seconds: Annotated[float, msgspec.Meta(ge=0)] = 0.5


class SuccessRule(Config, frozen=True):
    """An episode fails at the first limit that it exceeds. All are measured against the reference; null is no limit."""

    max_drop_m: float | None = 0.35
    """How far the base may sink. The default shrinks for a small robot."""
    max_tilt_deg: float | None = 60.0
    """How far the base may lean."""
    max_joint_error_rad: float | None = 0.6
    """The mean error over the tracked joints, when it lasts `joint_error_seconds`."""
    joint_error_seconds: float = 0.5
    max_drift_m: float | None = None
    """How far the base may stray over the floor. Most trackers do not see their position."""
    max_final_error_m: float | None = None
    """How far an object with a recorded path may end from where the demonstration left it."""
    task: TaskRule | None = None


class SceneConfig(Config, frozen=True):
    start: tuple[float, float] = (0.0, 0.0)
    """Where a floating-base robot starts, if the episode does not say."""
    firm_contacts: bool = False
    """Elliptic friction cones and MuJoCo's no-slip solver: slower, but a held object does not creep."""
    finger_contacts: bool = False
    """Whether the fingers of the hands that `--hands` names collide with each other."""
    floor_height: float = 0.0
    """Negative for a fixed-base robot that is mounted above the floor."""
    floor_friction: Annotated[float, msgspec.Meta(ge=0)] | None = None
    """Replaces the floor friction of the robot's model."""
    objects: dict[str, ObjectConfig] = msgspec.field(default_factory=dict)
    cameras: dict[str, CameraConfig] = msgspec.field(default_factory=dict)
    success: SuccessRule = SuccessRule()
    robot: RobotPlace | None = None
    """Where the robot stands. The default is the origin or, for an arm, the scene's `table`."""
    bench: bool | Surface | None = None
    """Whether the floor under an arm is rendered as a table top. By default it is."""
    floor: Surface | None = None
    lights: dict[str, LightConfig] = msgspec.field(default_factory=dict)
    """Lights that replace the default studio lights."""
    ambient: Gain = 1.0
    hdri: str | Hdri | None = None
    backdrop: str | Backdrop | None = None

    @property
    def panorama(self) -> Hdri | None:
        return Hdri(file=self.hdri) if isinstance(self.hdri, str) else self.hdri

    @property
    def room(self) -> Backdrop | None:
        return Backdrop(file=self.backdrop) if isinstance(self.backdrop, str) else self.backdrop

    def __post_init__(self) -> None:
        if len(self.lights) > MOST_LIGHTS:
            raise ValueError(f"a scene has at most {MOST_LIGHTS} lights")
        if self.room and self.room.file in ROOMS and self.room.scale != 1:
            raise ValueError("a built-in backdrop is made to fit the robot, and takes no `scale`")
        if task := self.success.task:
            if task.object not in self.objects or self.objects[task.object].mass is None:
                raise ValueError(f"the task's object {task.object!r} is not among the objects that have a mass")
            support = self.objects.get(task.put_on or "")
            if task.put_on not in (None, "floor") and (
                not support or support.shape == "mesh" or task.put_on == task.object
            ):
                raise ValueError(f"`put_on` must be floor or another object without a mesh, not {task.put_on!r}")


def load_scene_config(name: str) -> SceneConfig:
    """Load a built-in scene by name, or a YAML file. The paths in the result are absolute."""
    path = find_config("scene", name)
    config = read_config(path, SceneConfig)

    def find(file: str) -> Path:
        return resolve(file, path.parent).absolute()

    def found[T: (Surface, ObjectConfig)](item: T) -> T:
        if not item.texture or item.texture in TEXTURES:
            return item
        if not Path(item.texture).suffix:
            remedy = "For your own, give a PNG or JPEG file."
            raise UnknownNameError("texture", item.texture, TEXTURES, where=str(path), remedy=remedy)
        return replace(item, texture=str(find(item.texture)))

    hdri, room = config.panorama, config.room
    return replace(
        config,
        objects={key: with_files(found(item), find) for key, item in config.objects.items()},
        floor=config.floor and found(config.floor),
        bench=found(config.bench) if isinstance(config.bench, Surface) else config.bench,
        hdri=hdri and replace(hdri, file=str(find(hdri.file))),
        backdrop=room if not room or room.file in ROOMS else replace(room, file=str(find(room.file))),
    )


def with_files(item: ObjectConfig, find: Callable[[str], Path]) -> ObjectConfig:
    """Return the object with an absolute path for each of its files."""

    def found[T: (ObjectConfig, LinkConfig)](body: T) -> T:
        mesh, picture, *parts = (file and str(find(file).absolute()) for file in _files(body))
        return replace(body, mesh=mesh, texture=picture or body.texture, parts=tuple(parts))

    return replace(found(item), links={name: found(link) for name, link in item.links.items()})


def _files(item: ObjectConfig | LinkConfig) -> tuple[str | None, ...]:
    return item.mesh, None if item.texture in TEXTURES else item.texture, *item.parts


def with_objects(config: SceneConfig, changes: Mapping[str, Mapping[str, Any]], where: str) -> SceneConfig:
    """Return the scene with an episode's changed and added objects. An episode names files only by their hash."""
    objects = dict(config.objects)
    for name, change in changes.items():
        known = msgspec.to_builtins(objects[name]) if name in objects else {}
        item = convert_config(known | dict(change), ObjectConfig, f"{where}, object {name}")
        if change.keys() & {"mesh", "texture", "parts", "links"}:
            files = [*_files(item), *(file for link in item.links.values() for file in _files(link))]
            if not all(BLOB_NAME.fullmatch(file) for file in files if file):
                raise InputError(f"{where}: the object {name!r} names a mesh. Put that in a scene's file.")
            item = with_files(item, locate)
        objects[name] = item
    try:
        return replace(config, objects=objects)
    except ValueError as error:
        raise InputError(f"{where}: {error}.") from error
