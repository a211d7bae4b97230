"""The `hardware` section of a lab's rig.yaml."""

from pathlib import Path

import msgspec

from reenact.config import Config, read_config
from reenact.data import Array
from reenact.errors import InputError, UnknownNameError
from reenact.paths import config_dir
from reenact.robots import Positive, Robot


class GripperConfig(Config, frozen=True):
    action: str
    closed: float
    open: float
    """In the gripper's own unit."""
    max_effort: float = 0.0


class ArmWiring(Config, frozen=True):
    action: str
    gripper: GripperConfig | None = None


class Limits(Config, frozen=True):
    velocity: Positive
    acceleration: Positive
    position: dict[str, tuple[float, float]] = msgspec.field(default_factory=dict)
    """By the model's joint name, where the hardware's are narrower than the model's."""


class HardwareConfig(Config, frozen=True):
    limits: Limits
    arms: dict[str, ArmWiring] = msgspec.field(default_factory=dict)
    joint_states: str = "/joint_states"
    joint_names: dict[str, str] = msgspec.field(default_factory=dict)
    """The model's name of a joint, and the hardware's where that differs."""
    domain: int = 0
    """Of a G1's DDS topics."""
    max_following_error_rad: Positive = 0.3
    max_state_age_s: Positive = 0.06

    def position_limits(self, robot: Robot) -> Array:
        limits = robot.limits.copy()
        for joint, (low, high) in zip(
            robot.index(self.limits.position, "rig.yaml"), self.limits.position.values(), strict=True
        ):
            limits[joint] = max(limits[joint, 0], low), min(limits[joint, 1], high)
        return limits


class _Rig(msgspec.Struct):
    hardware: dict[str, HardwareConfig] = msgspec.field(default_factory=dict)


def rig_path(given: str | None) -> Path:
    return Path(given).expanduser() if given else config_dir() / "rig.yaml"


def read_hardware(given: str | None, robot: Robot) -> HardwareConfig:
    path = rig_path(given)
    if not path.exists():
        raise InputError(f"{path} does not exist. Describe your robot there, as docs/hardware.md shows, or pass --rig.")
    robots = read_config(path, _Rig).hardware
    if robot.name not in robots:
        raise UnknownNameError(
            "robot", robot.name, robots, where=f"{path}, in hardware", remedy="See docs/hardware.md."
        )
    config = robots[robot.name]
    robot.index(config.joint_names, str(path))
    if not robot.floating and (not config.arms or config.arms.keys() - robot.arms.keys()):
        raise InputError(f"{path}: give an `action` under `arms` for one or more of: {', '.join(robot.arms)}.")
    return config
