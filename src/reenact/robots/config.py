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
    """One arm. Omitted keys are inferred from the model."""

    tool: str | None = None
    """The link or site that follows a recorded gripper."""
    tool_offset: Vector = (0.0, 0.0, 0.0)
    tool_rotation: tuple[float, float, float, float] = (1.0, 0.0, 0.0, 0.0)
    """The position and the orientation (wxyz) of the tool centre point in the frame of `tool`."""
    gripper: dict[str, tuple[float, float]] | None = None
    """Each finger joint's position when closed and when open."""

    def __post_init__(self) -> None:
        if not any(self.tool_rotation) or any(a == b for a, b in (self.gripper or {}).values()):
            raise ValueError("`tool_rotation` must not be zero, and a finger must differ when closed and when open")


class AttachedGripper(Config, frozen=True):
    model: str
    at: str
    """The site or link of the arm to which the gripper is attached."""
    prefix: str = "gripper_"
    """The prefix for all names in the gripper's model."""


class Copy(Config, frozen=True):
    position: Vector
    yaw_deg: float = 0.0


class Alias(Config, frozen=True):
    """A dataset's column mapped to a joint: joint = sign × column + offset."""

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
    """The link of each body part. A pair holds the left and the right link that begin at that joint.

    Omitted parts are inferred from the model. A part that is null is not used.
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
    """The joints that are sent only positions, as a real arm's are. `reenact fit` estimates these values."""

    joints: dict[str, ServoConfig] = msgspec.field(default_factory=dict)
    delay: Annotated[float, msgspec.Meta(ge=0, le=1)] = 0.0
    """Seconds from a command to its effect, on these joints and on the fingers."""
    gravity_compensation: Annotated[float, msgspec.Meta(ge=0, le=1)] = 0.0
    """The fraction of the links' weight that these joints hold without position error."""


class RobotConfig(Config, frozen=True):
    model: str
    """A path relative to this file, `asset:NAME/path`, or `menagerie:NAME`."""
    extends: str | None = None
    """The robot whose keys this file overrides. After loading, it names the first robot of the `extends` chain."""
    xacro_args: dict[str, str | int | float | bool] = msgspec.field(default_factory=dict)
    gripper: AttachedGripper | None = None
    limits: dict[str, tuple[float, float]] = msgspec.field(default_factory=dict)
    """Joint ranges that replace the model's, by pattern of joint names."""
    may_touch: tuple[tuple[str, str], ...] = ()
    """Pairs of links that never collide."""
    floor_tolerance_m: Annotated[float, msgspec.Meta(ge=0, le=0.2)] = 0.0
    """How far a gripper may penetrate the floor, for a real arm whose joints are calibrated by eye."""
    copies: dict[str, Copy] = msgspec.field(default_factory=dict)
    """Copies of the model by name. All names in a copy get the prefix `NAME_`. The keys above describe one copy."""
    max_speed: Positive | None = None
    """The joint speed above which a motion needs review, in rad/s."""
    notes: tuple[str, ...] = ()
    """Notes that every run prints."""
    free_base: bool | Literal["auto"] = False
    """Whether the robot has a floating base. With `auto`, it has one if the model has legs."""
    base_height: Annotated[float, msgspec.Meta(ge=0, le=2)] = 0.0
    """Metres by which a fixed base stands above the surface that the arm works on."""
    timestep: Annotated[float, msgspec.Meta(ge=1e-4, le=0.02)] | None = None
    """The physics time step, in seconds."""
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
    """The model's joint for each joint name that a dataset uses."""
    cameras: dict[str, CameraConfig] = msgspec.field(default_factory=dict)
    scene: str | None = None
    """The default scene: a built-in name, or a YAML file relative to this one."""
    shapes: Shapes = "both"
    """Which of a URDF's shapes to use. With `visual` or `collision`, that kind is both rendered and collided."""
    arms: dict[str, ArmConfig] = msgspec.field(default_factory=dict)
    body: BodyConfig | None = None
    ik: IkConfig = IkConfig()
    gripper_width_m: Positive | None = None
    """The distance between the open fingers."""
    gripper_follows: Literal["opening", "width"] = "opening"
    """`opening` follows the recorded fraction of full opening, if there is one. `width` follows the recorded width."""
    table: str | None = None
    """The table calibration file of the `sim` profile, relative to this file."""
    controller_tcp: dict[str, str] = msgspec.field(default_factory=dict)
    """The TCP calibration of each tracking device, for recordings that were made with this robot's gripper."""

    def __post_init__(self) -> None:
        if not all(low < high for low, high in self.limits.values()):
            raise ValueError("each of the `limits` must be [lower, upper]")
        for device in self.controller_tcp.keys() - {"pico", "meta"}:
            raise ValueError(f"`controller_tcp` is by tracking device, pico or meta, and not {device!r}")
