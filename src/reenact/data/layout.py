"""Where each named joint and body lies in a scene's qpos and qvel."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class FreeBody:
    """First addresses of a free body's 7 positions and 6 velocities."""

    qpos: int
    qvel: int

    @property
    def pose(self) -> slice:
        return slice(self.qpos, self.qpos + 7)

    @property
    def velocity(self) -> slice:
        return slice(self.qvel, self.qvel + 6)


@dataclass(frozen=True)
class ObjectJoint:
    """A passive hinge or slide of an object."""

    object: str
    qpos: int
    qvel: int


@dataclass(frozen=True, kw_only=True)
class Layout:
    nq: int
    nv: int
    joint_names: tuple[str, ...]
    """Every hinge and slide joint of the robot. Commands follow this order."""
    joint_qpos: tuple[int, ...]
    joint_qvel: tuple[int, ...]
    root: FreeBody | None = None
    """The robot's floating base."""
    objects: dict[str, FreeBody] = field(default_factory=dict)
    object_joints: dict[str, ObjectJoint] = field(default_factory=dict)

    @cached_property
    def qpos_index(self) -> NDArray[np.intp]:
        return np.array(self.joint_qpos, dtype=np.intp)

    @cached_property
    def qvel_index(self) -> NDArray[np.intp]:
        return np.array(self.joint_qvel, dtype=np.intp)
