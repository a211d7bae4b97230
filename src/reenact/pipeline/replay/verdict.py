"""Running the checks on an episode's states, from a simulation or from a trace."""

import dataclasses

from reenact.checks import Run, check_run
from reenact.data import Failure, FailureKind, FindingKind, Outcome, Reference, Teleport, Where
from reenact.errors import InputError
from reenact.robots import Robot
from reenact.settings import CheckSettings
from reenact.sim import Simulation
from reenact.trace import Trace


def checked_outcome(simulation: Simulation, robot: Robot, reference: Reference, settings: CheckSettings) -> Outcome:
    """Run the checks on a simulation that has ended."""
    assert simulation.outcome
    return check_run(simulation.outcome, run_of(simulation, robot, reference), settings)


def run_of(simulation: Simulation, robot: Robot, reference: Reference) -> Run:
    effort = None if simulation.was_teleported else simulation.effort_by_frame
    return Run(robot, reference, simulation.header, simulation.qpos_by_frame, effort, simulation.physics.model)


def has_todays_checks(outcome: Outcome) -> bool:
    """Return whether `outcome` had the current checks. The teleport check marks them, since every replay runs it."""
    return FindingKind.TELEPORT in outcome.checks


def check_trace(trace: Trace, robot: Robot, settings: CheckSettings, reference: Reference) -> Outcome:
    """Run the current checks on a stored episode, regardless of its stored findings."""
    header, contents, outcome = trace.header, trace.contents, trace.stored_outcome
    if not contents.states:
        raise InputError(f"{trace.file} holds no state, so it cannot be checked.")
    if outcome.failure and not outcome.findings:  # Release 0.1 stored a failure as text alone.
        kind = FailureKind.FALL if outcome.failure.startswith("fell") else FailureKind.TASK
        outcome = dataclasses.replace(outcome, findings=(Failure(kind, outcome.failure, contents.seconds).finding(),))
    arrays, frames = trace.arrays(), slice(None, None, header.rates.steps_per_frame // header.controller.steps_per_tick)
    kinematic = any(isinstance(answer.action, Teleport) for answer in trace.commands())
    effort, model = None if kinematic else arrays.effort[frames], header.scene.physics_model(trace.asset_folders)
    return check_run(outcome, Run(robot, reference, header, arrays.qpos[frames], effort, model), settings)


def current_outcome(trace: Trace, robot: Robot, settings: CheckSettings, reference: Reference) -> Outcome:
    """Return a finished episode's outcome under these limits, and store it beside the original if they differ."""
    stored, header = trace.stored_outcome, trace.header
    same_limits = all(header.settings.get(name) == value for name, value in settings.values().items())
    of_data = {each for each in stored.findings if each.where == Where.DATA}
    is_current = same_limits and has_todays_checks(stored) and of_data == set(reference.data_findings or ())
    outcome = stored if is_current else check_trace(trace, robot, settings, reference)
    trace.store_judgement(outcome, settings.values())
    return outcome
