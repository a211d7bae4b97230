"""What the terms of an observation are computed from."""

import numpy as np
from numpy.typing import NDArray

from reenact.data import Array
from reenact.geometry.rotations import matrices
from reenact.robots import Robot

type Rows = NDArray[np.float32]
"""(N, width): what a network takes or gives."""


class Inputs:
    """What N robots sense, and are asked to do, at one tick."""

    qpos: Array
    """(N, nq) of a scene, in which the robot comes first."""
    qvel: Array

    def __init__(self, robot: Robot, count: int, actions: int) -> None:
        assert robot.layout.root
        self._quaternion = slice(robot.layout.root.qpos + 3, robot.layout.root.qpos + 7)
        self._world_from_base: Array | None = None
        self.action = np.zeros((count, actions))
        """The previous action."""
        self.frames: NDArray[np.intp] = np.zeros(count, np.intp)
        """Each robot's row of its reference."""
        self.velocity = np.zeros((count, 3))
        """A walking policy's command: forward and left in m/s, and yaw in rad/s."""
        self.stride = np.zeros((count, 1))
        """How far through the gait cycle each robot is, from 0 to 1."""
        self.cycle = np.zeros((count, 1))
        """Like `stride`, but it keeps running while a robot stands."""
        self.walking = np.zeros((count, 1), bool)
        self.world_from_reference = np.tile(np.eye(3), (count, 1, 1))
        """The rotation about Z with which SONIC aligns a reference's initial heading with its robot's."""
        self.token: Array | Rows = np.zeros((count, 0))
        self.three_points: Array | None = None
        """(N, 3, 7) teleoperation targets in the pelvis frame, which replace the reference's."""

    def sense(self, qpos: Array, qvel: Array) -> None:
        self.qpos, self.qvel, self._world_from_base = qpos, qvel, None

    @property
    def world_from_base(self) -> Array:
        """The base's rotation matrices, (N, 3, 3)."""
        if self._world_from_base is None:
            self._world_from_base = matrices(self.qpos[:, self._quaternion])
        return self._world_from_base
