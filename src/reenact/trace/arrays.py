"""A whole trace's states: as arrays, and as the digest that tells two runs apart."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from reenact.data import Array, Layout, State


@dataclass(frozen=True)
class TraceArrays:
    """T states, in metres and radians. A pose is (x, y, z, qw, qx, qy, qz) in the world."""

    time: Array
    """(T,) seconds."""
    qpos: Array
    """(T, nq) the whole scene, as MuJoCo has it."""
    qvel: Array
    """(T, nv)."""
    layout: Layout
    effort: Array | None = None
    """(T, J) in a run on hardware: as measured, and NaN where it was not."""

    @classmethod
    def of(cls, states: Iterable[State], count: int, layout: Layout) -> "TraceArrays":
        time, qpos, qvel = np.empty(count), np.empty((count, layout.nq)), np.empty((count, layout.nv))
        effort = None
        for row, state in zip(range(count), states, strict=False):
            time[row], qpos[row], qvel[row] = state.time, state.qpos, state.qvel
            if state.effort is not None:
                effort = np.full((count, len(state.effort)), np.nan) if effort is None else effort
                effort[row] = state.effort
        return cls(time, qpos, qvel, layout, effort)

    @property
    def joint_names(self) -> tuple[str, ...]:
        return self.layout.joint_names

    @property
    def joint_pos(self) -> Array:
        """(T, J) in the order of `joint_names`."""
        return self.qpos[:, self.layout.qpos_index]

    @property
    def joint_vel(self) -> Array:
        """(T, J)."""
        return self.qvel[:, self.layout.qvel_index]

    @property
    def root_pose(self) -> Array | None:
        """(T, 7) of a floating base."""
        return self.qpos[:, self.layout.root.pose] if self.layout.root else None

    @property
    def objects(self) -> dict[str, Array]:
        """(T, 7) of each free object."""
        return {name: self.qpos[:, body.pose] for name, body in self.layout.objects.items()}


class StateDigest:
    """SHA-256 over each state's qpos, then its qvel, as little-endian float64."""

    def __init__(self) -> None:
        self._hash = hashlib.sha256()
        self.states = 0

    @classmethod
    def of(cls, states: Iterable[State]) -> "StateDigest":
        digest = cls()
        for state in states:
            digest.add(state)
        return digest

    def add(self, state: State) -> None:
        self._hash.update(state.qpos.data)
        self._hash.update(state.qvel.data)
        self.states += 1

    def hex(self) -> str:
        return self._hash.hexdigest()
