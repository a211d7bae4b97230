"""A policy exported by Holosoma, set up from the metadata in its ONNX file."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from reenact.control.network import open_network
from reenact.data import Actuation, Array
from reenact.errors import InputError, UnknownNameError
from reenact.files import sha256_of
from reenact.robots import Robot


@dataclass(frozen=True)
class Family:
    """What a controller can observe, and what holds for its policies where a file does not say."""

    name: str
    sizes: Callable[[int], dict[str, int]]
    """The size of each term, given the number of joints."""
    scales: dict[str, float]
    scaled_by_effort: bool


class HolosomaPolicy:
    """`terms` are views of the observation, to be filled before each `act`. Joint arrays are in the policy's order.

    Older files carry only joint names and gains; for the rest, the robot's and the family's usual values then hold.
    """

    def __init__(self, path: Path, robot: Robot, family: Family) -> None:
        self._path, self._session = path, open_network(path)
        self.weights = {path.name: sha256_of(path)}
        self._metadata = self._session.get_modelmeta().custom_metadata_map
        self._experiment = self._json("experiment_config") or {}
        if not all(self._json(key) for key in ("dof_names", "kp", "kd")):
            raise InputError(
                f"{path} has no dof_names, kp and kd in its metadata, so it is no Holosoma {family.name} policy."
            )
        self.joint_names = tuple(self._json("dof_names"))
        self.joints = robot.index(self.joint_names, str(path))
        self.kp, self.kd = self._per_joint("kp", self._json("kp")), self._per_joint("kd", self._json("kd"))
        home = dict(zip(robot.joint_names, robot.home, strict=True))
        home |= self.trained_with("robot", "init_state", "default_joint_angles") or {}
        self.default = np.array([home[name] for name in self.joint_names])
        self.actuation = Actuation(
            effort_limit=self._by_name("dof_effort_limit_list"), armature=self._by_name("dof_armature_list")
        )
        self.action_scale = self._action_scale(robot, by_effort=family.scaled_by_effort)
        self._lay_out(family)

    def trained_with(self, *keys: str) -> Any:
        """A value of the training configuration, or None."""
        value = self._experiment
        for key in keys:
            value = value.get(key) if isinstance(value, dict) else None
        return value

    def reset(self) -> None:
        self._observation[:] = 0

    def act(self) -> Array:
        """Joint targets. The action is kept for the next observation."""
        np.multiply(self._observation, self._scales, out=self._input[0], casting="same_kind")
        action = self._session.run(self._outputs, self._feed)[0][0]
        self.terms["actions"][:] = action
        return self.default + self.action_scale * action

    def _lay_out(self, family: Family) -> None:
        count = len(self.joints)
        widths = family.sizes(count)
        group = self.trained_with("observation", "groups", "actor_obs") or {}
        declared = group.get("terms") or {name: {"scale": family.scales.get(name, 1.0)} for name in widths}
        for name in declared:
            if name not in widths:
                raise UnknownNameError(f"{family.name} observation term", name, widths, where=str(self._path))
        observation, *others = self._session.get_inputs()
        width = sum(widths[name] for name in declared)
        if observation.shape[-1] != width:
            raise InputError(
                f"{self._path} takes {observation.shape[-1]} inputs, but a {family.name} policy for {count} joints "
                f"with no history takes {width}. Choose the controller that it was trained for."
            )
        self._observation, self._scales = np.zeros(width), np.ones(width)
        self.terms = {name: np.zeros(size) for name, size in widths.items()}
        start = 0
        # Holosoma concatenates in alphabetical order, not in the order of its configuration.
        for name in sorted(declared):
            part = slice(start, start + widths[name])
            self.terms[name], self._scales[part], start = self._observation[part], declared[name]["scale"], part.stop
        self._input = np.zeros((1, width), np.float32)
        # A tracker's other input picks a frame of the clip that it carries; the action does not depend on it.
        self._feed = {observation.name: self._input} | {other.name: np.zeros((1, 1), np.float32) for other in others}
        self._outputs = [self._session.get_outputs()[0].name]

    def _action_scale(self, robot: Robot, *, by_effort: bool) -> Array:
        if (stated := self._json("action_scale")) is not None:
            return self._per_joint("action_scale", stated)
        control = self.trained_with("robot", "control") or {}
        scale = np.full(len(self.joints), control.get("action_scale", 0.25))
        if control.get("action_scales_by_effort_limit_over_p_gain", by_effort):
            limits = [self.actuation.effort_limit.get(name) or robot.effort_limit(name) for name in self.joint_names]
            scale *= limits / self.kp
        return scale

    def _by_name(self, key: str) -> dict[str, float]:
        values = self.trained_with("robot", key)
        return dict(zip(self.joint_names, self._per_joint(key, values).tolist(), strict=True)) if values else {}

    def _per_joint(self, key: str, values: Any) -> Array:
        try:
            return np.broadcast_to(np.array(values, dtype=np.float64), len(self.joint_names)).copy()
        except (TypeError, ValueError):
            raise InputError(f"{self._path}: its {key} is not a number for each of its joints.") from None

    def _json(self, key: str) -> Any:
        try:
            return json.loads(self._metadata.get(key, "null"))
        except ValueError as error:
            raise InputError(f"{self._path}: its metadata {key!r} is not JSON ({error}).") from error
