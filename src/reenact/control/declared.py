"""A user's locomotion policy, set up from a YAML file that says what it observes and drives."""

from fnmatch import fnmatchcase
from pathlib import Path
from typing import Annotated, Literal

import msgspec
import numpy as np

from reenact.config import Config
from reenact.control.actors import read_actor
from reenact.data import Actuation, Array
from reenact.errors import InputError, UnknownNameError
from reenact.files import sha256_of
from reenact.robots import Robot

type Positive = Annotated[float, msgspec.Meta(gt=0, le=1e6)]
type Factor = Annotated[float, msgspec.Meta(ge=-1e6, le=1e6)]

_PER_JOINT = ("dof_pos", "dof_vel", "actions")
_SIZES = {"base_lin_vel": 3, "base_ang_vel": 3, "projected_gravity": 3, "command_lin_vel": 2, "command_ang_vel": 1}
_SIZES |= {"sin_phase": 2, "cos_phase": 2}


class PolicyLayout(Config, frozen=True):
    observation: Annotated[dict[str, Factor], msgspec.Meta(min_length=1)]
    """Each term and its scale, in the order in which they are concatenated."""
    gains: dict[str, tuple[Positive, Factor]]
    """Patterns of joint names, with kp and kd. The last match wins."""
    joints: tuple[str, ...] = ()
    """In the policy's order; all of the robot's if empty."""
    default_pose: dict[str, Factor] = msgspec.field(default_factory=dict)
    """Where it differs from the robot's home pose."""
    action_scale: Positive | dict[str, Positive] = 0.25
    """One number, or one for each pattern of joint names."""
    history: Annotated[int, msgspec.Meta(ge=1, le=100)] = 1
    """Each term is given for so many ticks, oldest first, as in Isaac Lab."""
    gait_period: Positive = 1.0
    activation: Literal["elu", "selu", "relu", "lrelu", "tanh", "swish"] = "elu"
    """Of a model_*.pt, which does not record it."""


class DeclaredPolicy:
    """Fill `terms`, then `act`. Joint arrays are in the policy's order."""

    def __init__(self, path: Path, robot: Robot, layout: PolicyLayout) -> None:
        self._layout, self.actuation = layout, Actuation()
        self.joint_names = layout.joints or robot.joint_names
        self.joints = robot.index(self.joint_names, "The layout")
        if len(set(self.joint_names)) < len(self.joints):
            raise InputError("The layout names a joint twice in `joints`. Keep one.")
        self.kp, self.kd = self._by_pattern("gains", layout.gains).T
        scale = layout.action_scale
        self.action_scale = self._by_pattern("action_scale", scale if isinstance(scale, dict) else {"*": scale})
        home = robot.home.copy()
        home[robot.index(layout.default_pose, "The layout")] = list(layout.default_pose.values())
        self.default = home[self.joints]
        sizes = _SIZES | dict.fromkeys(_PER_JOINT, len(self.joints))
        for name in layout.observation:
            if name not in sizes:
                raise UnknownNameError("observation term", name, sizes, where="The layout")
        self.terms = {name: np.zeros(size) for name, size in sizes.items()}

        self._actor, self.weights = read_actor(path, layout.activation), {path.name: sha256_of(path)}
        width = layout.history * sum(sizes[name] for name in layout.observation)
        if self._actor.inputs != width:
            raise InputError(f"{path} takes {self._actor.inputs} inputs, but the layout's terms add up to {width}.")
        if len(action := self._actor.act(np.zeros(width))) != len(self.joints):
            raise InputError(f"{path} gives {len(action)} actions, but the layout has {len(self.joints)} joints.")
        self.reset()

    def reset(self) -> None:
        self.terms["actions"][:] = 0
        self._past: list[list[Array]] = []

    def act(self) -> Array:
        """Joint targets. The action is kept for the next observation."""
        now = [self.terms[name] * scale for name, scale in self._layout.observation.items()]
        self._past = [*self._past[1:], now] if self._past else [now] * self._layout.history
        action = self._actor.act(np.concatenate([part for term in zip(*self._past, strict=True) for part in term]))
        self.terms["actions"][:] = action
        return self.default + self.action_scale * action

    def _by_pattern[T](self, key: str, patterns: dict[str, T]) -> Array:
        values = []
        for joint in self.joint_names:
            if not (matches := [value for pattern, value in patterns.items() if fnmatchcase(joint, pattern)]):
                raise InputError(f"The layout's `{key}` has no pattern that matches {joint!r}. Add one, such as '*'.")
            values.append(matches[-1])
        return np.array(values)
