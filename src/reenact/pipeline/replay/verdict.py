"""Running the checks on an episode's states, from a simulation or from a trace."""

import dataclasses

import numpy as np

from reenact.checks import Run, check_run
from reenact.data import Failure, FailureKind, FindingKind, Outcome, Reference, Teleport
from reenact.errors import InputError
from reenact.pipeline.replay.models import ModelCache
from reenact.robots import Robot
from reenact.settings import CheckSettings, ReplaySettings
from reenact.sim import Simulation
from reenact.trace import Trace


def checked_outcome(simulation: Simulation, robot: Robot, reference: Reference, settings: CheckSettings) -> Outcome:
    """Of a simulation that has ended."""
    assert simulation.outcome
    qpos, kinematic = simulation.qpos_by_frame, simulation.was_teleported
    run = Run(robot, reference, simulation.header, qpos, kinematic, simulation.physics.model)
    return check_run(simulation.outcome, run, settings)


def judged(trace: Trace) -> Outcome:
    """The trace's verdict by its own limits. A replay that was stored with no checks is checked now."""
    outcome = trace.outcome
    if outcome and outcome.checks:
        return outcome
    if trace.header.source != "sim" or (reference := trace.reference()) is None:
        contents = trace.contents
        return outcome or Outcome.cut_short(trace.header.episode, contents.states, contents.seconds, "cut off")
    settings = ReplaySettings.picked_from(trace.header.settings)
    return outcome_of(trace, ModelCache(settings).robot(reference), settings.checks, reference)


def outcome_of(trace: Trace, robot: Robot, settings: CheckSettings, reference: Reference) -> Outcome:
    """The stored one. A trace that lacks a check, or one that was judged by other limits, is checked now."""
    header, contents, limits = trace.header, trace.contents, settings.values()
    outcome = trace.outcome or Outcome.cut_short(header.episode, contents.states, contents.seconds, "cut off")
    if FindingKind.COLLISION in outcome.checks and all(
        header.settings.get(name) == value for name, value in limits.items()
    ):
        return outcome
    if not contents.states:
        raise InputError(f"{trace.file} holds no state, so it cannot be checked.")
    if outcome.failure and not outcome.findings:  # Release 0.1 stored a failure as text alone.
        kind = FailureKind.FALL if outcome.failure.startswith("fell") else FailureKind.TASK
        outcome = dataclasses.replace(outcome, findings=(Failure(kind, outcome.failure, contents.seconds).finding(),))
    qpos = np.array([state.qpos for state in trace.states() if not state.step % header.rates.steps_per_frame])
    kinematic = any(isinstance(answer.action, Teleport) for answer in trace.commands())
    model = header.scene.physics_model(trace.asset_folders)
    return check_run(outcome, Run(robot, reference, header, qpos, kinematic, model), settings)
