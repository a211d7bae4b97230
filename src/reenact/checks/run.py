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
    """(T, nq) the scene's positions at each frame of the reference, up to where the episode ended."""
    effort: Array | None
    """(T, J) servo efforts at those frames; None in a kinematic replay."""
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
        """(T, 7) the reference's base poses. If the episode has none, the robot stays where the scene puts it."""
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
        """(T, J) simulated joint positions."""
        return self.qpos[:, self.layout.qpos_index]

    @property
    def joint_vel(self) -> Array:
        """(T, J) joint velocities by backward differences; 0 in the first frame."""
        return np.diff(positions := self.joint_pos, axis=0, prepend=positions[:1]) * self.header.rates.control_hz

    def wanted_qpos(self) -> Array:
        """Return (T, nq): the whole reference as scene positions, even if the episode ended early."""
        return self.reference.qpos_in(self.layout, self.qpos[0])

    def joint_error(self, joint: int) -> Array:
        """Return (T,): a joint's absolute error from the reference."""
        return np.abs(self.qpos[:, self.layout.joint_qpos[joint]] - self.reference.joint_pos[: len(self.qpos), joint])
