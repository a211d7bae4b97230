"""What a policy observes and drives, whichever framework exported it."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

import numpy as np

from reenact.data import Actuation, Array
from reenact.errors import InputError

MAX_HISTORY, MAX_OBSERVATION, LARGEST = 100, 50_000, 1e6


@dataclass(frozen=True)
class TermSpec:
    """One use of a term of the registry in `terms.py`."""

    name: str
    scale: float | tuple[float, ...] = 1.0
    """One factor, or one for each value."""
    clip: tuple[float, float] | None = None
    clip_after_scale: bool = False
    joints: tuple[str, ...] = ()
    """For a term with a value for each joint; all of the policy's if empty."""
    ahead: tuple[int, ...] = (0,)
    """For a term of the reference: the frames to show, counted from the current one."""
    smoothing: float = 0.0
    """For a term of the reference: the standard deviation, in seconds, of a Gaussian filter over time."""
    values: tuple[float, ...] = ()
    """The values of a `constant` term. For other terms, the initial history in place of zeros."""


@dataclass(frozen=True)
class Block:
    """A part of the observation: for each entry of `ticks_ago`, all `terms` as they were that many ticks ago."""

    terms: tuple[TermSpec, ...]
    ticks_ago: tuple[int, ...] = (0,)

    @classmethod
    def history(cls, *terms: TermSpec, length: int, step: int = 1) -> "Block":
        """Return a block of the last `length` values, oldest first."""
        return cls(terms, tuple(range((length - 1) * step, -1, -step)))


@dataclass(frozen=True, kw_only=True)
class JointSpec:
    """The J joints that a policy knows, in its own order, and how its A actions become their targets."""

    names: tuple[str, ...]
    default: Array
    """(J,) rad."""
    kp: Array
    kd: Array
    action_scale: Array
    """(A,) the change of each target per unit of action."""
    action_offset: Array | None = None
    """(A,) the targets for an action of zero; None for the default pose."""
    residual: bool = False
    """Whether the action is added to the reference's pose at the current frame, in place of that offset."""
    action_joints: tuple[str, ...] = ()
    """The joint of each action; all of `names` if empty."""
    action_clip: float | None = None
    """The largest action that is applied. The policy still observes its unclipped action."""
    target_limits: Array | None = None
    """(2, A) the least and the largest target."""
    actuation: Actuation = field(default_factory=Actuation)

    @property
    def driven(self) -> tuple[str, ...]:
        return self.action_joints or self.names

    def default_of(self, joints: tuple[str, ...]) -> Array:
        return self.default[[self.names.index(joint) for joint in joints]]


@dataclass(frozen=True, kw_only=True)
class PolicySpec:
    network: Path
    """An ONNX file, or a checkpoint of RSL-RL."""
    source: str
    """The file that describes the policy, as messages should name it."""
    joints: JointSpec
    observation: tuple[Block, ...]
    history_start: Literal["first", "zeros"] = "first"
    """What the history holds from before the first tick: copies of that tick, or zeros."""
    anchor: str = "torso_link"
    """The link whose pose a tracker compares with the reference's."""
    gait_period: float = 1.0
    """Seconds for a stride of both feet."""
    stand_below: float = 0.0
    """The term `gait_phase` is zero while the command's norm is below this."""
    command_limits: Array | None = None
    """(2, 3) the least and the largest forward, left and yaw velocity that a walking policy is given."""
    arms_rest_at: Literal["default", "targets"] = "default"
    """The arm pose that a walking policy observes while another controller moves its arms."""
    activation: str = "elu"
    """The activation function of an RSL-RL checkpoint, which does not record it."""
    digests: dict[str, str] = field(default_factory=dict)
    """SHA-256 of the files that describe it, other than the network's own, by name."""
    notes: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        joints = self.joints
        numbers: dict[str, Any] = {"default pose": joints.default, "stiffness": joints.kp, "damping": joints.kd}
        numbers |= {"action scale": joints.action_scale, "action offset": joints.action_offset}
        numbers |= {f"scale of {term.name}": term.scale for term in self.terms}
        for name, values in numbers.items():
            if values is not None and not np.all(np.abs(values) <= LARGEST):
                raise InputError(f"{self.source}: the {name} is not a number within ±{LARGEST:,.0f}. Correct it.")
        ranges: dict[str, Any] = {f"clip of {term.name}": term.clip for term in self.terms}
        ranges |= {"clip of the action": joints.target_limits, "range of a command": self.command_limits}
        for name, ends in ranges.items():
            if ends is not None and not np.all(ends[0] <= ends[1]):
                raise InputError(f"{self.source}: the {name} is not [least, largest]. Correct it.")
        if not 0 < self.gait_period <= LARGEST:
            raise InputError(f"{self.source}: the gait period is {self.gait_period:g} s. Correct it.")

    @property
    def terms(self) -> tuple[TermSpec, ...]:
        """The distinct terms of the observation."""
        return tuple(dict.fromkeys(term for block in self.observation for term in block.terms))

    @property
    def action_offset(self) -> Array:
        joints = self.joints
        return joints.default_of(joints.driven) if joints.action_offset is None else np.asarray(joints.action_offset)
