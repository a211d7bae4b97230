"""What a robot was asked to do, and what it did."""

from dataclasses import dataclass
from functools import cached_property

import mujoco
import numpy as np

from reenact.data import Array, Layout, Reference
from reenact.kinematics.collisions import CollisionModel
from reenact.robots import Robot
from reenact.wire.header import Header


@dataclass
class Run:
    robot: Robot
    reference: Reference
    header: Header
    qpos: Array
    """(T, nq) the scene at each frame of the reference, as far as the episode came."""
    effort: Array | None
    """(T, J) of the servos at those frames; None if the robot was put into each pose, with no physics."""
    model: mujoco.MjModel
    """The header's scene."""

    @property
    def layout(self) -> Layout:
        return self.header.layout

    @property
    def kinematic(self) -> bool:
        return self.effort is None

    @cached_property
    def scene(self) -> CollisionModel:
        return CollisionModel(self.robot, self.model)

    @property
    def time(self) -> Array:
        return np.arange(len(self.qpos)) / self.header.rates.control_hz

    @property
    def wanted_root(self) -> Array:
        """(T, 7) of a floating base. The scene decides where a robot stands whose episode does not."""
        assert self._placed.root_pose is not None
        return self._placed.root_pose[: len(self.qpos)]

    @cached_property
    def _placed(self) -> Reference:
        return self.reference.placed_at(self.root[0])

    @property
    def root(self) -> Array:
        assert self.layout.root
        return self.qpos[:, self.layout.root.pose]

    @property
    def joint_pos(self) -> Array:
        """(T, J)."""
        return self.qpos[:, self.layout.qpos_index]

    @property
    def joint_vel(self) -> Array:
        """(T, J) since the frame before; 0 in the first."""
        return np.diff(positions := self.joint_pos, axis=0, prepend=positions[:1]) * self.header.rates.control_hz

    def wanted_qpos(self) -> Array:
        """(T, nq) the whole reference, even if the episode ended early."""
        return self.reference.qpos_in(self.layout, self.qpos[0])

    def joint_error(self, joint: int) -> Array:
        """(T,) from the reference."""
        return np.abs(self.qpos[:, self.layout.joint_qpos[joint]] - self.reference.joint_pos[: len(self.qpos), joint])
