"""A single policy that tracks whole-body motion."""

import dataclasses

import numpy as np
from numpy.typing import NDArray

from reenact.assets import resolve
from reenact.control.policy import Policy, PolicySpec
from reenact.control.policy.formats import load_spec
from reenact.control.policy.formats.declared import read_declared
from reenact.control.servos import Servos, require_floating
from reenact.data import Array, Command, Reference, State
from reenact.errors import WrongControllerError
from reenact.paths import config_dir
from reenact.robots import Robot
from reenact.robots.g1 import MUJOCO_ORDER
from reenact.settings import ControlSettings


class Tracker:
    """The policy that `--policy` names, or else the robot's own."""

    name = "tracker"

    def __init__(self, robot: Robot, settings: ControlSettings) -> None:
        require_floating(robot, self.name)
        self.policy = policy = Policy(self._spec(robot, settings.policy), robot)
        if not policy.tracks:
            raise WrongControllerError(
                f"{policy.spec.source} is a walking policy: it is shown no motion to track.",
                "Use it with --controller decoupled, or in `reenact view --drive`.",
            )
        self._robot, self._servos = robot, Servos(robot, policy.spec.joints)
        self._reference: Reference | None = None
        self.info = policy.info(self.name, tracked=policy.spec.joints.names)

    def reset(self, reference: Reference, state: State) -> None:
        self.follow(reference.placed_at(state.root_pose))
        self.policy.reset()

    def follow(self, reference: Reference) -> None:
        """Switch to another reference without a reset, for streamed motion."""
        if reference is not self._reference:
            self._reference, self._joint_pos = reference, reference.joint_pos
            self._frames = np.arange(reference.frames)[:, None]
            self.policy.follow([reference])

    def step(self, state: State) -> Command:
        frame = state.frame
        targets = self.policy.track(state.qpos[None], state.qvel[None], self._frames[frame])
        return self._servos.command(self._joint_pos[frame], targets[0])

    def batch_of(self, count: int, reference: Reference) -> "PolicyBatch":
        return PolicyBatch(Policy(self.policy.spec, self._robot, count), self._servos)

    def _spec(self, robot: Robot, policy: str | None) -> PolicySpec:
        return load_spec(resolve(policy) if policy else robot.policy(self.name), robot)


class Twist2(Tracker):
    """TWIST2's general tracker for the G1. `--policy` names another checkpoint of the same layout."""

    name = "twist2"

    def _spec(self, robot: Robot, policy: str | None) -> PolicySpec:
        robot.index(MUJOCO_ORDER, "TWIST2 drives the G1")
        spec = read_declared(config_dir() / "policies" / "twist2.yaml", robot, resolve(policy) if policy else None)
        return dataclasses.replace(spec, source="TWIST2's layout", digests={}, notes=())


class PolicyBatch:
    def __init__(self, policy: Policy, servos: Servos) -> None:
        self._policy, self._servos = policy, servos
        self.kp, self.kd, self.terms = servos.kp, servos.kd, policy.spec.terms
        self.memory, self.recall = policy.memory, policy.recall

    def reset(self, reference: Reference, state: State) -> None:
        self._policy.reset()

    def follow(self, reference: Reference) -> None:
        self._joint_pos = reference.joint_pos
        self._policy.follow([reference])

    def step(self, qpos: Array, qvel: Array, frames: NDArray[np.intp]) -> tuple[Array, dict[str, Array]]:
        return self._servos.positions(self._joint_pos[frames], self._policy.track(qpos, qvel, frames)), {}
