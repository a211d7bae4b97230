"""A walking policy on the legs and waist of N robots whose arms are moved by something else."""

import numpy as np

from reenact.control.policy import Policy
from reenact.control.policy.formats import walking_policy
from reenact.control.policy.observation import ALL, Robots
from reenact.control.servos import Servos
from reenact.data import Array
from reenact.robots import Robot


class LegPolicy:
    """Runs a walking policy that observes its arms at rest, so that it does not react to their real motion."""

    def __init__(self, robot: Robot, policy: str | None, count: int = 1) -> None:
        # Its commands come from `Steering`, which stops only with both feet down.
        self.policy: Policy = walking_policy(policy, robot, count, lingers=False)
        joints = self.policy.spec.joints
        arms = tuple(name for name in joints.driven if name in robot.group("arms"))
        self.servos, self.arms = Servos(robot, joints, taken_over=robot.group("arms")), robot.index(robot.group("arms"))
        self._actions = [joints.driven.index(name) for name in arms]
        self._qpos, self._qvel = robot.layout.qpos_index[robot.index(arms)], robot.layout.qvel_index[robot.index(arms)]
        self._default = joints.default_of(arms)
        self._shown = np.tile(self._default, (count, 1))

    def reset(self, robots: Robots = ALL) -> None:
        self.policy.reset(robots)
        self._shown[robots] = self._default

    def step(self, qpos: Array, qvel: Array, velocity: Array) -> Array:
        """Return the policy's targets (N, A), for a commanded velocity (N, 3)."""
        qpos, qvel = qpos.copy(), qvel.copy()
        qpos[:, self._qpos], qvel[:, self._qvel] = self._shown, 0
        targets = self.policy.walk(qpos, qvel, velocity)
        if self.policy.spec.arms_rest_at == "targets":
            self._shown = targets[:, self._actions]
        return targets
