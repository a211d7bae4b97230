"""Rolling candidates forward from one snapshot, each in a world of its own, and what they cost."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from reenact.data import Array, Command
from reenact.geometry.rotations import lengths
from reenact.kinematics.collisions import CollisionModel
from reenact.planning.actions import Driver
from reenact.planning.costs import LEAD_IN, Cost, Window
from reenact.scenes import SuccessRule
from reenact.sim import Batch, Simulation, Snapshot
from reenact.sim.termination import Termination

FAILURE_COST = 100.0
"""The cost of each frame of the horizon that a candidate does not reach."""
_CHECK_FRAMES = 5
# A candidate is pruned when its cost is this many times the best one's, and this much more for each frame.
_PRUNE_RATIO, _PRUNE_MARGIN_M = 1.25, 0.003
# A robot that has reached this fraction of the scene's fall limits will not recover after the horizon.
_FALLING = 0.85


@dataclass(frozen=True)
class Node:
    """A state of the plan from which candidates branch."""

    snapshot: Snapshot
    memory: Array | None
    """The driver's internal state; None before its first tick."""
    lead_in: Array
    """(LEAD_IN, nbody, 7) the bodies' poses in the last frames."""

    @property
    def frame(self) -> int:
        return self.snapshot.physics.tick


@dataclass
class Rollout:
    actions: Array
    """(H, D)."""
    qpos: Array
    """(F, nq) the positions after each of the F commands that the rollout completed."""
    errors: Array
    """(F, P, 3), up to the next check."""
    commands: list[Command]
    """The commands up to `then`."""
    cost: float = 0.0
    """The mean over the horizon."""
    then: Node | None = None
    """The node after the kept commands; None if the episode ended earlier."""
    is_whole: bool = False
    is_in_danger: bool = False
    """Whether the robot was falling, or past a limit of the cost, at the last check."""
    was_pruned: bool = False
    """Whether the rollout was stopped for costing far more than the best of its group. It may not have failed."""


class Rollouts:
    """One thread's worlds. A tick is a frame."""

    def __init__(self, simulation: Simulation, scene: CollisionModel, cost: Cost, driver: Driver, count: int) -> None:
        self._scene, self._cost, self._driver = scene, cost, driver
        self._batch = Batch.branches_of(simulation, count, driver.kp, driver.kd)
        drop, tilt = simulation.rule.max_drop_m, simulation.rule.max_tilt_deg
        rule = SuccessRule(
            max_drop_m=drop and _FALLING * drop, max_tilt_deg=tilt and _FALLING * tilt, max_joint_error_rad=None
        )
        self._falling = Termination(rule, simulation.header, simulation.state, simulation.reference)

    def run(self, node: Node, past: Array, actions: Array, keep: int, *, is_wary: bool, prunes: bool) -> list[Rollout]:
        """Roll out `actions` (N, H, D), which follow those of the `past`. Each keeps its node after `keep` frames.

        The scene's rule ends a rollout as it would end the episode. If `is_wary`, so does being in danger.
        """
        (count, horizon, _), batch = actions.shape, self._batch
        batch.restore(node.snapshot)
        self._driver.begin(node.frame, node.memory, past, actions)
        qpos = np.empty((count, horizon, batch.layout.nq))
        errors = np.empty((count, horizon, len(self._cost.weights), 3))
        rollouts = [Rollout(actions[n], qpos[n, :0], errors[n, :0], []) for n in range(count)]
        running, lead_in = list(range(count)), np.tile(node.lead_in, (count, 1, 1, 1))
        for first, end in pairwise(sorted({*range(0, horizon, _CHECK_FRAMES), keep, horizon})):
            for tick in range(first, end):
                batch.step(commands := self._driver.commands(batch, tick, running))
                qpos[:, tick] = batch.qpos
                for rollout, command in zip(rollouts, commands, strict=True):
                    if command and tick < keep:
                        rollout.commands.append(command)
            window = Window(self._scene, node.frame + first + 1, qpos[running, first:end], lead_in[running])
            errors[running, first:end], lead_in[running] = self._cost.errors(window), window.poses[:, -LEAD_IN:]
            memories = self._driver.memory() if end == keep else None
            for n, distances in zip(running, lengths(errors[running, first:end]), strict=True):
                rollout, world = rollouts[n], batch.worlds[n]
                is_falling = self._falling.failure(world.state, world.state.frame)
                rollout.is_in_danger = bool(is_falling or (distances > self._cost.limits).any())
                rollout.is_whole = not world.failure and not (is_wary and rollout.is_in_danger)
                reached = end if rollout.is_whole else max(0, world.state.frame - node.frame - 1)
                rollout.qpos, rollout.errors = qpos[n, :reached], errors[n, :end]
                rollout.cost += float(np.einsum("fp,p->", distances, self._cost.weights)) / horizon
                if memories is not None and not world.outcome:
                    rollout.then = Node(world.snapshot(), memories[n], lead_in[n].copy())
            if prunes and end < horizon:
                _prune([each for each in rollouts if each.is_whole], end / horizon)
            if not (running := [n for n in running if rollouts[n].is_whole]):
                break
        for rollout in rollouts:
            rollout.cost += FAILURE_COST * (horizon - len(rollout.qpos)) / horizon
        return rollouts


def _prune(rollouts: list[Rollout], share_of_horizon: float) -> None:
    bound = _PRUNE_RATIO * min((each.cost for each in rollouts), default=0) + _PRUNE_MARGIN_M * share_of_horizon
    for rollout in rollouts:
        if rollout.cost >= bound:
            rollout.is_whole, rollout.was_pruned = False, True
