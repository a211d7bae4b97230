"""The `hardware` section of a lab's rig.yaml."""

from pathlib import Path
from typing import Literal

import msgspec
import numpy as np

from reenact.config import Config, read_config
from reenact.data import Array
from reenact.errors import InputError, UnknownNameError
from reenact.paths import config_dir
from reenact.robots import Positive, Robot
from reenact.robots.g1 import FULL_VARIANTS


class GripperConfig(Config, frozen=True):
    action: str
    closed: float
    open: float
    """`closed` and `open` are in the gripper's own unit."""
    max_effort: float = 0.0
    type: Literal["GripperCommand", "ParallelGripperCommand"] | None = None
    """The action's type; by default, the one that its server announces."""
    joint: str | None = None
    """The name to put into a ParallelGripperCommand."""


class ArmWiring(Config, frozen=True):
    action: str
    gripper: GripperConfig | None = None


class Limits(Config, frozen=True):
    velocity: Positive
    acceleration: Positive
    position: dict[str, tuple[float, float]] = msgspec.field(default_factory=dict)
    """Ranges by the model's joint name, where the hardware's are narrower than the model's."""


class HardwareConfig(Config, frozen=True):
    limits: Limits
    arms: dict[str, ArmWiring] = msgspec.field(default_factory=dict)
    joint_states: str = "/joint_states"
    joint_names: dict[str, str] = msgspec.field(default_factory=dict)
    """Maps the model's joint names to the hardware's, where they differ."""
    domain: int = 0
    """The DDS domain of a G1."""
    max_following_error_rad: Positive = 0.3
    max_joint_error_rad: Positive = 0.5
    """How far any one G1 joint may exceed its largest error in the rehearsal."""
    max_joint_speed: Positive | None = None
    max_body_rate: Positive | None = None
    """This and `max_joint_speed` are in rad/s. By default, both allow for what the rehearsal needs."""
    max_casing_celsius: Positive = 85.0
    max_winding_celsius: Positive = 120.0
    mode_machine: int | None = None
    """The G1's variant, if its motors differ from the model's."""
    max_state_age_s: Positive = 0.06

    def speed_limits(self, robot: Robot) -> Array:
        """Return each joint's speed limit (J,): the lowest in the rig, the model and the robot's YAML file."""
        return np.minimum(robot.rated_speeds, min(self.limits.velocity, robot.config.max_speed or np.inf))

    def position_limits(self, robot: Robot) -> Array:
        """Return each joint's range (J, 2): the intersection of the rig's and the model's."""
        limits = robot.command_limits.copy()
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
        raise InputError(
            f"{path} does not exist. Describe your robot there, as docs/guides/hardware.md shows, or pass --rig."
        )
    robots = read_config(path, _Rig).hardware
    if robot.name not in robots:
        raise UnknownNameError(
            "robot", robot.name, robots, where=f"{path}, in hardware", remedy="See docs/guides/hardware.md."
        )
    config = robots[robot.name]
    robot.index([*config.joint_names, *config.limits.position], str(path))
    if config.mode_machine not in (None, *FULL_VARIANTS):
        valid = ", ".join(map(str, FULL_VARIANTS))
        raise InputError(f"{path}: `mode_machine` must be that of a G1 with 29 joints and a free waist: {valid}.")
    if not robot.floating and (not config.arms or config.arms.keys() - robot.arms.keys()):
        raise InputError(f"{path}: give an `action` under `arms` for one or more of: {', '.join(robot.arms)}.")
    return config
