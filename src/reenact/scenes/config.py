"""The keys of a scene's YAML file."""

from typing import Literal

import msgspec

from reenact.assets import resolve
from reenact.config import Config, find_config, read_config
from reenact.robots.cameras import CameraConfig, Vector

_SIZES = {"box": 3, "cylinder": 2, "capsule": 2, "sphere": 1, "mesh": 0}


class ObjectConfig(Config, frozen=True):
    shape: Literal["box", "cylinder", "capsule", "sphere", "mesh"] = "box"
    size: tuple[float, ...] = ()
    """As MuJoCo has it: half extents of a box; radius and half length of a cylinder or capsule; a sphere's radius."""
    mesh: str | None = None
    """An STL or OBJ file, relative to the scene's file or as `asset:NAME/path`. It collides by its convex hull."""
    position: Vector = (0.0, 0.0, 0.0)
    quaternion: tuple[float, float, float, float] = (1.0, 0.0, 0.0, 0.0)
    mass: float | None = None
    """An object without a mass is fixed in place."""
    friction: float = 1.0
    rgba: tuple[float, float, float, float] = (0.76, 0.6, 0.42, 1.0)

    def __post_init__(self) -> None:
        if len(self.size) != _SIZES[self.shape] or not all(size > 0 for size in self.size):
            raise ValueError(f"the `size` of a {self.shape} is {_SIZES[self.shape]} positive numbers")
        if (self.shape == "mesh") != (self.mesh is not None):
            raise ValueError("`shape: mesh` and a `mesh` file go together")
        if not any(self.quaternion):
            raise ValueError("the quaternion is zero; write it as [w, x, y, z]")
        if self.mass is not None and not self.mass > 0:
            raise ValueError("`mass` must be above 0; leave it out for a fixed object")


class SuccessRule(Config, frozen=True):
    """An episode fails at the first limit that it passes. All are measured against the reference; null is no limit."""

    max_drop_m: float | None = 0.35
    """How far the base may sink."""
    max_tilt_deg: float | None = 60.0
    """How far the base may lean."""
    max_joint_error_rad: float | None = 0.6
    """The mean error over the tracked joints, when it lasts `joint_error_seconds`."""
    joint_error_seconds: float = 0.5
    max_drift_m: float | None = None
    """How far the base may stray over the floor. Most trackers do not see their position."""


class SceneConfig(Config, frozen=True):
    floor_friction: float | None = None
    """In place of the robot model's own."""
    objects: dict[str, ObjectConfig] = msgspec.field(default_factory=dict)
    cameras: dict[str, CameraConfig] = msgspec.field(default_factory=dict)
    success: SuccessRule = SuccessRule()


def load_scene_config(name: str) -> SceneConfig:
    """A built-in scene by name, or the user's by its YAML file. Mesh paths come back absolute."""
    path = find_config("scene", name)
    config = read_config(path, SceneConfig)
    objects = {
        key: msgspec.structs.replace(item, mesh=str(resolve(item.mesh, path.parent).absolute())) if item.mesh else item
        for key, item in config.objects.items()
    }
    return msgspec.structs.replace(config, objects=objects)
