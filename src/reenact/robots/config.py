"""The keys of a robot's YAML file."""

import msgspec

from reenact.config import Config
from reenact.robots.cameras import CameraConfig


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
