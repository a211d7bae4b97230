"""The keys of a robot's YAML file."""

from typing import Annotated, Literal

import msgspec

from reenact.config import Config
from reenact.robots.cameras import CameraConfig, Vector
from reenact.robots.urdf import Shapes

type Positive = Annotated[float, msgspec.Meta(gt=0, le=1e6)]


class ArmConfig(Config, frozen=True):
    tool: str
    """The link that follows a recorded gripper."""
    tool_offset: Vector = (0.0, 0.0, 0.0)
    """The tool centre point in that link's frame."""
    gripper: dict[str, tuple[float, float]] = msgspec.field(default_factory=dict)
    """Each finger joint's position when closed and when open."""


class IkConfig(Config, frozen=True):
    """The weights multiply residuals in metres and radians, which are then squared."""

    position_weight: Positive = 100.0
    rotation_weight: Positive = 10.0
    smoothness_weight: Positive = 3.0
    max_joint_delta: Positive = 0.35
    """The most that a joint may move from one frame of the recording to the next."""


class RobotConfig(Config, frozen=True):
    model: str
    """A path relative to this file, or `asset:NAME/path`."""
    home: dict[str, float] = msgspec.field(default_factory=dict)
    """The resting pose. Joints not named are at 0, or at their nearest limit."""
    groups: dict[str, tuple[str, ...]] = msgspec.field(default_factory=dict)
    """Patterns of joint names. Controllers look for `legs`, `waist` and `arms`."""
    gains: dict[str, tuple[float, float]] = msgspec.field(default_factory=dict)
    """Patterns of joint names, with the kp and kd that hold a joint which no policy drives. The last match wins."""
    policies: dict[str, str] = msgspec.field(default_factory=dict)
    """The ONNX file that each controller runs on this robot."""
    aliases: dict[str, str] = msgspec.field(default_factory=dict)
    """A dataset's name for a joint, and the model's."""
    cameras: dict[str, CameraConfig] = msgspec.field(default_factory=dict)
    scene: str = "floor"
    """The scene of a run that names none: a built-in one, or a YAML file relative to this one."""
    shapes: Shapes = "both"
    """Which of a URDF's shapes to take. With `visual` or `collision`, that kind is both drawn and collided."""
    arms: dict[Literal["left", "right"], ArmConfig] = msgspec.field(default_factory=dict)
    ik: IkConfig = IkConfig()
    gripper_width_m: Positive = 0.08
    """Between the fingers when open."""
    gripper_follows: Literal["opening", "width"] = "opening"
    """The recorded fraction of full opening, where there is one, or always the recorded width in metres."""
    table: str | None = None
    """The calibration of the `sim` profile, relative to this file."""
    controller_tcp: dict[str, str] = msgspec.field(default_factory=dict)
    """By tracking device, the calibration for recordings that were made with this robot's gripper."""
