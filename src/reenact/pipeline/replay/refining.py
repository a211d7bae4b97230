"""`--refine`: planning an episode's commands before it is played, and keeping them only if they do no worse."""

from dataclasses import dataclass, replace

import numpy as np

from reenact.control import Controller
from reenact.control.pd import Pd
from reenact.control.planned import PlannedServos
from reenact.control.protocol import Batches
from reenact.data import Array, ControllerInfo, FindingKind, Outcome, Reference, Where
from reenact.geometry.rotations import lengths
from reenact.kinematics.collisions import CollisionModel
from reenact.pipeline.replay.stepping import Playback, lock_step, start_simulation
from reenact.pipeline.replay.verdict import checked_outcome
from reenact.planning.actions import ActionSpace
from reenact.planning.costs import LEAD_IN, Cost, Window, body_poses
from reenact.planning.demonstration import Weights, demonstration_cost
from reenact.planning.joint_offsets import JointOffsets
from reenact.planning.optimisers import Blend, CrossEntropy
from reenact.planning.planner import Planner
from reenact.planning.reference_offsets import ReferenceOffsets
from reenact.planning.sampling import SAMPLING_BUDGETS, SamplingSearch
from reenact.plugins import has_hook
from reenact.robots import Robot
from reenact.settings import ReplaySettings
from reenact.sim import Simulation

# A thorough search drifts so little that the drift term would only add noise. Without that term, the local error needs
# less weight.
_WEIGHTS = {"quick": Weights(), "thorough": Weights(local=1.0, drift=0.0)}
_DISTANCES = ("links", "tool", "object")


def can_refine(controller: Controller) -> bool:
    return isinstance(controller, Pd | PlannedServos) or has_hook(controller, Batches)


@dataclass(frozen=True)
class _Result:
    outcome: Outcome
    distance: float
    """The distance from the demonstration in metres, or the mean joint error in radians for an arm's joints alone."""

    def is_no_worse_than(self, other: "_Result") -> bool:
        """Compare success and progress first, and then require no more error, review, collisions or stalls."""
        own, others = self.outcome, other.outcome
        if (own.success, own.ticks) != (others.success, others.ticks):
            return (own.success, own.ticks) > (others.success, others.ticks)
        needs_more_review = bool(own.major_findings) and not others.major_findings
        return self.distance <= other.distance and _harm(own) <= _harm(others) and not needs_more_review


def _harm(outcome: Outcome) -> set[tuple[str, str]]:
    in_physics = (each for each in outcome.major_findings if each.where == Where.PHYSICS)
    return {(each.kind, each.subject) for each in in_physics if each.kind in (FindingKind.COLLISION, FindingKind.STALL)}


def refined(
    robot: Robot, reference: Reference, controller: Controller, info: ControllerInfo, settings: ReplaySettings
) -> tuple[Controller, ControllerInfo]:
    """Return the controller for the episode: a playback of the plan, or `controller` if no plan is as good."""
    if isinstance(controller, PlannedServos):
        from reenact.pipeline.replay.planning import planned  # It imports Numba.

        return planned(robot, reference, controller, info, settings), info
    if reference.lead is not None:  # The grasp search has made this reference.
        return controller, info
    plain = start_simulation(robot, reference, info, settings)
    if plain.outcome:  # The episode ends in its first state.
        return controller, info
    scene = CollisionModel(robot, plain.physics.model)
    measure = demonstration_cost(plain, scene, Weights(grip=1.0))

    def result_of(simulation: Simulation, player: Controller) -> _Result:
        for _ in lock_step(simulation, player, reference):
            pass
        outcome = checked_outcome(simulation, robot, reference, settings.checks)
        if not (robot.floating or reference.targets or reference.objects):
            return _Result(outcome, outcome.report.get("tracking", {}).get("joint_error_mean_rad", 0.0))
        return _Result(outcome, _distance(measure, scene, simulation.qpos_by_frame))

    best, chosen = result_of(plain, controller), None
    has_policy, budget = has_hook(controller, Batches), SAMPLING_BUDGETS[settings.control.refine]
    # The second attempt is for a plan that does worse than the plain run, or for an arm that still fails.
    usual = _WEIGHTS[settings.control.refine]
    cautious = replace(usual, collision=50.0, deepest_collision_m=0.005)
    attempts = ((True, usual, Blend), (False, cautious, Blend if has_policy else CrossEntropy))
    for starts_moving, weights, optimiser in attempts:
        tried = replace(info, starts_moving=starts_moving)
        simulation = start_simulation(robot, reference, tried, settings)
        cost, space = demonstration_cost(simulation, scene, weights), _action_space(robot, controller, simulation)
        threads = settings.control.threads
        with SamplingSearch(robot, simulation, cost, space, optimiser(space, cost), budget, threads) as search:
            commands = Planner(search).plan()
        if (result := result_of(simulation, Playback(commands))).is_no_worse_than(best):
            best, chosen = result, (Playback(commands, simulation.qpos_by_frame), tried)
            if has_policy or result.outcome.success:
                break
    note = f"--refine found no better commands for episode {reference.episode}, so it is played plainly."
    return chosen or (controller, replace(info, played_plainly=True, notes=(*info.notes, note)))


def _action_space(robot: Robot, controller: Controller, simulation: Simulation) -> ActionSpace:
    assert simulation.reference
    if has_hook(controller, Batches):
        return ReferenceOffsets(robot, controller, simulation.reference, simulation.state)
    return JointOffsets(robot, simulation.reference, simulation.state)


def _distance(cost: Cost, scene: CollisionModel, qpos: Array) -> float:
    """The mean distance of the links, plus that of each tool and object, in metres."""
    weights, total, chunk = cost.weights * np.isin(cost.names, _DISTANCES), 0.0, 1024
    lead_in = body_poses(scene, np.tile(qpos[0], (LEAD_IN, 1)))[None]  # The distance terms ignore it.
    for first in range(0, len(qpos), chunk):
        window = Window(scene, first, qpos[None, first : first + chunk], lead_in)
        total += float((lengths(cost.errors(window)) @ weights).sum())
    return total / len(qpos)
