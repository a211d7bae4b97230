"""The keys of a robot's YAML file."""

from typing import Annotated, Literal

import msgspec
from msgspec import UNSET, UnsetType

from reenact.config import Config
from reenact.robots.cameras import CameraConfig, Vector
from reenact.robots.urdf import Shapes

type Positive = Annotated[float, msgspec.Meta(gt=0, le=1e6)]
type NotNegative = Annotated[float, msgspec.Meta(ge=0, le=1e6)]


class ArmConfig(Config, frozen=True):
    """What is left out is as the model shows it."""

    tool: str | None = None
    """The link or site that follows a recorded gripper."""
    tool_offset: Vector = (0.0, 0.0, 0.0)
    tool_rotation: tuple[float, float, float, float] = (1.0, 0.0, 0.0, 0.0)
    """The tool centre point in that frame, and its axes as a quaternion wxyz."""
    gripper: dict[str, tuple[float, float]] | None = None
    """Each finger joint's position when closed and when open."""

    def __post_init__(self) -> None:
        if not any(self.tool_rotation) or any(a == b for a, b in (self.gripper or {}).values()):
            raise ValueError("`tool_rotation` must not be zero, and a finger must differ when closed and when open")


class AttachedGripper(Config, frozen=True):
    model: str
    at: str
    """A site or link of the arm."""
    prefix: str = "gripper_"
    """Put before each of its names."""


class Copy(Config, frozen=True):
    position: Vector
    yaw_deg: float = 0.0


class Alias(Config, frozen=True):
    """joint = sign × column + offset."""

    joint: str
    sign: Literal[1, -1] = 1
    offset_deg: float = 0.0


class IkConfig(Config, frozen=True):
    """The weights multiply residuals in metres and radians, which are then squared."""

    position_weight: Positive = 100.0
    rotation_weight: Positive = 10.0
    smoothness_weight: Positive = 3.0
    max_joint_delta: Positive = 0.35
    """The most that a joint may move from one frame of the recording to the next."""


class BodyConfig(Config, frozen=True):
    """The links that stand for a person's body parts. Each pair is left and right, and begins at that joint.

    What is left out is inferred from the model. A part that is null is not used.
    """

    pelvis: str | UnsetType = UNSET
    chest: str | UnsetType = UNSET
    head: str | UnsetType | None = UNSET
    hip: tuple[str, str] | UnsetType = UNSET
    knee: tuple[str, str] | UnsetType = UNSET
    ankle: tuple[str, str] | UnsetType = UNSET
    """The feet."""
    shoulder: tuple[str, str] | UnsetType | None = UNSET
    elbow: tuple[str, str] | UnsetType | None = UNSET
    wrist: tuple[str, str] | UnsetType | None = UNSET
    """The hands. Without them, an arm ends where the forearm's shapes do."""


class ServoConfig(Config, frozen=True):
    """effort = kp (target + offset − q) − kd q̇, within the effort limit. Damping and friction are the joint's own."""

    kp: Positive
    kd: NotNegative
    damping: NotNegative
    friction: NotNegative
    armature: Positive
    offset: float = 0.0


class ServosConfig(Config, frozen=True):
    """Joints that are sent positions alone, as a real arm's are. `reenact fit` finds these values."""

    joints: dict[str, ServoConfig] = msgspec.field(default_factory=dict)
    delay: Annotated[float, msgspec.Meta(ge=0, le=1)] = 0.0
    """Seconds from a command to its effect, on these joints and on the fingers."""
    gravity_compensation: Annotated[float, msgspec.Meta(ge=0, le=1)] = 0.0
    """The share of the links' weight that these joints hold with no error."""


class RobotConfig(Config, frozen=True):
    model: str
    """A path relative to this file, `asset:NAME/path`, or `menagerie:NAME`."""
    extends: str | None = None
    """The robot whose keys this file changes. Once loaded, it is the first robot of that chain."""
    xacro_args: dict[str, str | int | float | bool] = msgspec.field(default_factory=dict)
    gripper: AttachedGripper | None = None
    limits: dict[str, tuple[float, float]] = msgspec.field(default_factory=dict)
    """Patterns of joint names, with their range in place of the model's."""
    may_touch: tuple[tuple[str, str], ...] = ()
    """Pairs of links that never collide."""
    floor_tolerance_m: Annotated[float, msgspec.Meta(ge=0, le=0.2)] = 0.0
    """How far a gripper may seem to be in the floor, where the real arm's joints are calibrated by eye."""
    copies: dict[str, Copy] = msgspec.field(default_factory=dict)
    """Several of the model, each with its name and `_` before all of its own. The keys above are of one copy."""
    max_speed: Positive | None = None
    """rad/s, past which a joint's motion needs review."""
    notes: tuple[str, ...] = ()
    """Printed in each run."""
    free_base: bool | Literal["auto"] = False
    """With `auto`, the root link moves if the model stands on legs."""
    base_height: Annotated[float, msgspec.Meta(ge=0, le=2)] = 0.0
    """Metres by which a fixed base stands above the surface that the arm works on."""
    timestep: Annotated[float, msgspec.Meta(ge=1e-4, le=0.02)] | None = None
    """Of physics, in seconds."""
    home: dict[str, float] = msgspec.field(default_factory=dict)
    """The resting pose. It replaces the model's keyframe. Joints not named are at 0, or at their nearest limit."""
    groups: dict[str, tuple[str, ...]] = msgspec.field(default_factory=dict)
    """Patterns of joint names. Controllers look for `legs`, `waist` and `arms`."""
    gains: dict[str, tuple[float, float]] = msgspec.field(default_factory=dict)
    """Patterns of joint names, with the kp and kd that hold a joint which no policy drives. The last match wins."""
    servos: ServosConfig = ServosConfig()
    policies: dict[Literal["tracker", "decoupled"], str] = msgspec.field(default_factory=dict)
    """The ONNX file that each controller runs on this robot."""
    aliases: dict[str, str | Alias] = msgspec.field(default_factory=dict)
    """A dataset's name for a joint, and the model's."""
    cameras: dict[str, CameraConfig] = msgspec.field(default_factory=dict)
    scene: str | None = None
    """The scene of a run that names none: a built-in one, or a YAML file relative to this one."""
    shapes: Shapes = "both"
    """Which of a URDF's shapes to take. With `visual` or `collision`, that kind is both drawn and collided."""
    arms: dict[str, ArmConfig] = msgspec.field(default_factory=dict)
    body: BodyConfig | None = None
    ik: IkConfig = IkConfig()
    gripper_width_m: Positive | None = None
    """Between the fingers when open."""
    gripper_follows: Literal["opening", "width"] = "opening"
    """The recorded fraction of full opening, where there is one, or always the recorded width in metres."""
    table: str | None = None
    """The calibration of the `sim` profile, relative to this file."""
    controller_tcp: dict[str, str] = msgspec.field(default_factory=dict)
    """By tracking device, the calibration for recordings that were made with this robot's gripper."""

    def __post_init__(self) -> None:
        if not all(low < high for low, high in self.limits.values()):
            raise ValueError("each of the `limits` must be [lower, upper]")
        for device in self.controller_tcp.keys() - {"pico", "meta"}:
            raise ValueError(f"`controller_tcp` is by tracking device, pico or meta, and not {device!r}")
