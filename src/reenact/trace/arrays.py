"""A whole trace's states: as arrays, and as the digest that tells two runs apart."""

import hashlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from reenact.data import Array, Layout, Reference, State
from reenact.trace.bodies import Bodies, bodies_of
from reenact.wire.exchange import StampedAction
from reenact.wire.header import Header


class Source(Protocol):
    """What the arrays read from a `Trace`, when they are first asked for."""

    header: Header

    @property
    def asset_folders(self) -> list[Path]: ...
    def states(self) -> Iterator[State]: ...
    def commands(self) -> Iterator[StampedAction]: ...
    def reference(self) -> Reference | None: ...


@dataclass(frozen=True)
class TraceArrays:
    """All T states of a trace, for the robot's J joints and the scene's B bodies.

    The arrays of the reference, the bodies and the contacts are computed on first use, without stepping physics.
    """

    time: Array
    """(T,) seconds."""
    qpos: Array
    """(T, nq) MuJoCo's positions for the whole scene."""
    qvel: Array
    """(T, nv) MuJoCo's velocities for the whole scene."""
    layout: Layout
    _measured_effort: Array | None = field(repr=False)
    _trace: Source = field(repr=False)

    @classmethod
    def of(cls, trace: Source, count: int) -> "TraceArrays":
        """Read the first `count` states of a trace."""
        layout, effort = trace.header.layout, None
        time, qpos, qvel = np.empty(count), np.empty((count, layout.nq)), np.empty((count, layout.nv))
        for row, state in zip(range(count), trace.states(), strict=False):
            time[row], qpos[row], qvel[row] = state.time, state.qpos, state.qvel
            if state.effort is not None:
                effort = np.full((count, len(state.effort)), np.nan) if effort is None else effort
                effort[row] = state.effort
        return cls(time, qpos, qvel, layout, effort, trace)

    @cached_property
    def reference_qpos(self) -> Array | None:
        """(T, nq) the reference's qpos at each state. None unless the trace is a simulation with a reference."""
        reference, header = self._trace.reference(), self._trace.header
        if not reference or reference.joint_names != self.joint_names or header.source != "sim" or not len(self.time):
            return None
        frames = np.minimum((self.time * header.rates.control_hz + 1e-6).astype(int), reference.frames - 1)
        return reference.qpos_in(self.layout, self.qpos[0])[frames]

    @property
    def reference_joint_pos(self) -> Array | None:
        """(T, J) the reference's joint positions at each state, or None."""
        return None if self.reference_qpos is None else self.reference_qpos[:, self.layout.qpos_index]

    @cached_property
    def _bodies(self) -> Bodies:
        trace = self._trace
        actions = (answer.action for answer in trace.commands())
        return bodies_of(trace.header, trace.header.physics_model(trace.asset_folders), self.qpos, self.qvel, actions)

    @property
    def body_names(self) -> tuple[str, ...]:
        """The names of the B bodies."""
        return self._bodies.names

    @property
    def body_pos(self) -> Array:
        """(T, B, 3) world position of each body."""
        return self._bodies.poses[..., :3]

    @property
    def body_quat(self) -> Array:
        """(T, B, 4) world orientation of each body."""
        return self._bodies.poses[..., 3:]

    @property
    def effort(self) -> Array:
        """(T, J) motor efforts at the start of each tick, or as measured on hardware. NaN where unknown."""
        return self._bodies.effort if self._measured_effort is None else self._measured_effort

    @property
    def in_contact(self) -> NDArray[np.bool_]:
        """(T, B) whether each body touches anything."""
        return self._bodies.in_contact

    @property
    def contact_force(self) -> Array:
        """(T, B, 3) total contact force on each body, in N and world axes. NaN in a run with no physics."""
        return self._bodies.contact_force

    @property
    def joint_names(self) -> tuple[str, ...]:
        """The names of the J joints."""
        return self.layout.joint_names

    @property
    def joint_pos(self) -> Array:
        """(T, J) joint positions."""
        return self.qpos[:, self.layout.qpos_index]

    @property
    def joint_vel(self) -> Array:
        """(T, J) joint velocities."""
        return self.qvel[:, self.layout.qvel_index]

    @property
    def root_pose(self) -> Array | None:
        """(T, 7) world pose of a floating base, or None."""
        return self.qpos[:, self.layout.root.pose] if self.layout.root else None

    @property
    def objects(self) -> dict[str, Array]:
        """(T, 7) world pose of each free object."""
        return {name: self.qpos[:, body.pose] for name, body in self.layout.objects.items()}

    @property
    def object_joints(self) -> dict[str, Array]:
        """(T,) position of each hinge or slide of an object, by `OBJECT/JOINT`."""
        return {name: self.qpos[:, joint.qpos] for name, joint in self.layout.object_joints.items()}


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
