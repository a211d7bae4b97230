"""Offsets to the joints' position targets, for a controller with no policy and no memory."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from reenact.control.pd import Pd
from reenact.data import Array, Command, Reference, State
from reenact.planning.actions import Columns, Scale
from reenact.robots import Robot
from reenact.sim import Batch

_HINGE_RAD = Scale(spread=0.02, limit=0.5, gain=0.3, leak=0.3)
_SLIDE_M = Scale(spread=0.002, limit=0.04, gain=0.3, leak=0.3)


class JointOffsets:
    """One column for each joint that follows no other. A linkage's other joints move with it."""

    def __init__(self, robot: Robot, reference: Reference, first: State) -> None:
        self.robot, self.reference, self.first = robot, reference, first
        self._leaders = robot.index(name for name in robot.joint_names if name not in robot.couplings)
        self.columns = Columns((_HINGE_RAD, _SLIDE_M), robot.slides[self._leaders].astype(np.intp))

    def driver(self, count: int) -> "_OffsetServos":
        return _OffsetServos(self, count)

    def shortfall(self, first: int, qpos: Array) -> Array:
        missed = self.reference.joint_pos[first : first + len(qpos)] - qpos[:, self.first.layout.qpos_index]
        return np.asarray(missed[:, self._leaders])

    def for_all_joints(self, frame: int, actions: Array) -> Array:
        """Return offsets (N, H, J) for `actions` (N, H, D) starting at `frame`, clipped to the joint limits."""
        robot, wanted = self.robot, self.reference.joint_pos[frame : frame + actions.shape[1]]
        offsets = np.zeros((*actions.shape[:2], len(robot.joint_names)))
        offsets[..., self._leaders] = actions
        lower, upper = robot.limits.T
        offsets = offsets.clip(np.minimum(0, lower - wanted), np.maximum(0, upper - wanted))
        for follower, rule in robot.couplings.items():
            own, leader = robot.index([follower, rule.leader])
            offsets[..., own] = rule.at(wanted[:, leader] + offsets[..., leader]) - rule.at(wanted[:, leader])
        return offsets


class _OffsetServos:
    def __init__(self, space: JointOffsets, count: int) -> None:
        self._space, self._count, self._pd = space, count, Pd(space.robot)
        self._pd.reset(space.reference, space.first)
        self.kp, self.kd = self._pd.kp, self._pd.kd

    def begin(self, frame: int, memory: Array | None, past: Array, actions: Array) -> None:
        self._offsets = self._space.for_all_joints(frame, actions)

    def commands(self, batch: Batch, tick: int, running: Sequence[int]) -> list[Command | None]:
        commands: list[Command | None] = [None] * self._count
        for index in running:
            plain = self._pd.step(batch.worlds[index].state)
            commands[index] = replace(plain, position=plain.position + self._offsets[index, tick])
        return commands

    def memory(self) -> Sequence[None]:
        return [None] * self._count
