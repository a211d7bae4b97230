"""Any policy, from a spec YAML in which the user says what it observes and drives."""

from collections.abc import Mapping, Sequence
from fnmatch import filter as matching
from pathlib import Path
from typing import Annotated, Literal

import msgspec
import numpy as np

from reenact.assets import resolve
from reenact.config import Config, read_config
from reenact.control.policy.formats.values import unique
from reenact.control.policy.spec import MAX_HISTORY, Block, JointSpec, PolicySpec, TermSpec
from reenact.data import Actuation
from reenact.errors import InputError, UnknownNameError
from reenact.files import sha256_of
from reenact.robots import Robot

type Positive = Annotated[float, msgspec.Meta(gt=0, le=1e6)]
type Factor = Annotated[float, msgspec.Meta(ge=-1e6, le=1e6)]
type History = Annotated[int, msgspec.Meta(ge=1, le=MAX_HISTORY)]
type Ticks = Annotated[
    tuple[Annotated[int, msgspec.Meta(ge=0, le=5 * MAX_HISTORY)], ...],
    msgspec.Meta(min_length=1, max_length=MAX_HISTORY),
]


class TermConfig(Config, frozen=True):
    scale: Factor | tuple[Factor, ...] | dict[str, Factor] = 1.0
    """One factor, one for each value, or one for each pattern of joint names."""
    clip: tuple[Factor, Factor] | None = None
    """Applied before the scale."""
    history: History | None = None
    joints: tuple[str, ...] = ()
    ahead: Ticks = (0,)
    smoothing: Annotated[float, msgspec.Meta(ge=0, le=1)] = 0.0
    values: Annotated[tuple[Factor, ...], msgspec.Meta(max_length=10_000)] = ()

    def __post_init__(self) -> None:
        if self.clip and self.clip[0] > self.clip[1]:
            raise ValueError("write `clip` as [least, largest]")


type Terms = Annotated[dict[str, Factor | TermConfig], msgspec.Meta(min_length=1)]


class BlockConfig(Config, frozen=True):
    terms: Terms
    ticks_ago: Ticks = (0,)


class PolicyConfig(Config, frozen=True):
    observation: Terms | Annotated[list[BlockConfig], msgspec.Meta(min_length=1, max_length=MAX_HISTORY)]
    """Each term and its scale, in the order in which they are concatenated; or a list of blocks of such terms."""
    gains: dict[str, tuple[Positive, Factor]]
    """Patterns of joint names, with kp and kd. The last match wins."""
    network: str | None = None
    """Relative to this file. By default, the ONNX file of the same name."""
    joints: tuple[str, ...] = ()
    """In the policy's order; all of the robot's but its fingers if empty."""
    action_joints: tuple[str, ...] = ()
    default_pose: dict[str, Factor] = msgspec.field(default_factory=dict)
    """Patterns of joint names, where the pose differs from the robot's home pose."""
    action_scale: Positive | dict[str, Positive] = 0.25
    action_clip: Positive | None = None
    action_offset: Literal["default_pose", "reference"] = "default_pose"
    effort_limit: dict[str, Positive] = msgspec.field(default_factory=dict)
    armature: dict[str, Positive] = msgspec.field(default_factory=dict)
    history: History = 1
    """The number of ticks of each term that are observed, oldest first, as in Isaac Lab."""
    history_start: Literal["first", "zeros"] = "first"
    anchor: str = "torso_link"
    gait_period: Positive = 1.0
    stand_below: Annotated[float, msgspec.Meta(ge=0, le=1e6)] = 0.0
    activation: Literal["elu", "selu", "relu", "lrelu", "tanh", "swish"] = "elu"

    def __post_init__(self) -> None:
        blocks = self.observation if isinstance(self.observation, list) else []
        terms = [term for block in blocks for term in block.terms.values() if isinstance(term, TermConfig)]
        if blocks and (self.history > 1 or any(term.history for term in terms)):
            raise ValueError("a list of blocks gives its history by `ticks_ago`; leave out `history`")


def read_declared(path: Path, robot: Robot, network: Path | None = None) -> PolicySpec:
    """Read a spec YAML. `network` overrides the network that the file names."""
    config = read_config(path, PolicyConfig)
    joints = _joints(path, config, robot)
    if isinstance(config.observation, list):
        blocks = [
            Block(tuple(_term(path, *item, joints.names) for item in block.terms.items()), block.ticks_ago)
            for block in config.observation
        ]
    else:
        blocks = [
            Block.history(_term(path, name, term, joints.names), length=getattr(term, "history", 0) or config.history)
            for name, term in config.observation.items()
        ]
    network = network or (resolve(config.network, path.parent) if config.network else path.with_suffix(".onnx"))
    return PolicySpec(
        network=network,
        source=str(path),
        joints=joints,
        observation=tuple(blocks),
        history_start=config.history_start,
        anchor=config.anchor,
        gait_period=config.gait_period,
        stand_below=config.stand_below,
        activation=config.activation,
        digests={path.name: sha256_of(path)},
        notes=(f"Policy: {network.name}, as {path} describes it.", *_unused_gains(path, config, joints.names)),
    )


def _term(path: Path, name: str, given: float | TermConfig, joints: tuple[str, ...]) -> TermSpec:
    term = given if isinstance(given, TermConfig) else TermConfig(scale=given)
    if (name == "constant") != bool(term.values):
        raise InputError(f"{path}: the term `constant` needs `values`, and no other term takes them.")
    scale = term.scale
    if isinstance(scale, dict):
        scale = tuple(_for_all(path, f"scale of {name}", scale, term.joints or joints))
    return TermSpec(
        name, scale, term.clip, joints=term.joints, ahead=term.ahead, smoothing=term.smoothing, values=term.values
    )


def _joints(path: Path, config: PolicyConfig, robot: Robot) -> JointSpec:
    names = unique(path, config.joints or [name for name in robot.joint_names if name not in robot.group("fingers")])
    driven = unique(path, config.action_joints or names)
    robot.index(names, str(path))
    for name in set(driven) - set(names):
        raise UnknownNameError("action joint", name, names, where=str(path))
    pose = dict(zip(robot.joint_names, robot.home, strict=True)) | _for_some(path, config.default_pose, robot)
    kp, kd = np.array(_for_all(path, "gains", config.gains, names)).T
    scale = config.action_scale if isinstance(config.action_scale, dict) else {"*": config.action_scale}
    limits, armature = (_for_some(path, each, robot) for each in (config.effort_limit, config.armature))
    return JointSpec(
        names=names,
        default=np.array([pose[name] for name in names]),
        kp=kp,
        kd=kd,
        action_scale=np.array(_for_all(path, "action_scale", scale, driven)),
        residual=config.action_offset == "reference",
        action_joints=driven,
        action_clip=config.action_clip,
        actuation=Actuation(
            effort_limit={name: limits[name] for name in names if name in limits},
            armature={name: armature[name] for name in names if name in armature},
        ),
    )


def _matches[T](patterns: Mapping[str, T], joints: Sequence[str]) -> dict[str, T]:
    """Return each matched joint's value. The last matching pattern wins."""
    return {joint: value for pattern, value in patterns.items() for joint in matching(joints, pattern)}


def _for_all[T](path: Path, key: str, patterns: Mapping[str, T], joints: Sequence[str]) -> list[T]:
    values = _matches(patterns, joints)
    for joint in joints:
        if joint not in values:
            raise InputError(f"{path}: `{key}` has no pattern that matches {joint!r}. Add one, such as '*'.")
    return [values[joint] for joint in joints]


def _for_some(path: Path, patterns: Mapping[str, float], robot: Robot) -> dict[str, float]:
    robot.index((pattern for pattern in patterns if not matching(robot.joint_names, pattern)), str(path))
    return _matches(patterns, robot.joint_names)


def _unused_gains(path: Path, config: PolicyConfig, joints: Sequence[str]) -> list[str]:
    patterns = [*config.gains, *(config.action_scale if isinstance(config.action_scale, dict) else ())]
    return [f"{path}: the pattern {each!r} matches no joint." for each in patterns if not matching(joints, each)]
