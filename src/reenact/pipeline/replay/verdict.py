"""Joining the checks to an episode: its data before the run, and its states after it or from a trace."""

import dataclasses

import msgspec
import numpy as np

from reenact.checks import Run, check_recording, check_run
from reenact.data import STEPS_PER_FRAME, Episode, Finding, FindingKind, Outcome, Reference, Teleport
from reenact.errors import InputError
from reenact.robots import Robot
from reenact.settings.checks import CheckSettings
from reenact.sim import Simulation
from reenact.sim.judge import failure_finding
from reenact.trace import Trace
from reenact.trace.recovery import cut_short

_DATA_FINDINGS = "data_findings"


def with_data_findings(reference: Reference, episode: Episode) -> Reference:
    """Only the episode shows the faults of its data, and only the reference goes on to physics."""
    findings = msgspec.to_builtins(list(check_recording(episode)))
    return dataclasses.replace(reference, meta=reference.meta | {_DATA_FINDINGS: findings})


def checked_outcome(simulation: Simulation, robot: Robot, reference: Reference, settings: CheckSettings) -> Outcome:
    """Of a simulation that has ended."""
    assert simulation.outcome
    header = simulation.header
    run = Run(
        robot=robot,
        reference=reference,
        layout=header.layout,
        qpos=simulation.qpos_by_frame,
        tracked=header.controller.tracked,
        kinematic=simulation.was_teleported,
    )
    return check_run(simulation.outcome, run, settings, _data_findings(reference))


def outcome_of(trace: Trace, robot: Robot, settings: CheckSettings, reference: Reference) -> Outcome:
    """The stored one. A trace with no verdict, or one that was judged by other limits, is checked now."""
    header, contents, limits = trace.header, trace.contents, settings.values(CheckSettings)
    outcome = contents.outcome or cut_short(header.episode, contents.states, contents.seconds, "cut off")
    if outcome.checks and all(header.settings.get(name) == value for name, value in limits.items()):
        return outcome
    if not contents.states:
        raise InputError(f"{trace.file} holds no state, so it cannot be checked.")
    if outcome.failure and not outcome.findings:  # Release 0.1 stored a failure as text alone.
        kind = FindingKind.FALL if outcome.failure.startswith("fell") else FindingKind.FAILURE
        outcome = dataclasses.replace(outcome, findings=(failure_finding(outcome.failure, contents.seconds, kind),))
    run = Run(
        robot=robot,
        reference=reference,
        layout=header.layout,
        qpos=np.array([state.qpos for state in trace.states() if not state.step % STEPS_PER_FRAME]),
        tracked=header.controller.tracked,
        kinematic=any(isinstance(answer.action, Teleport) for answer in trace.commands()),
    )
    return check_run(outcome, run, settings, _data_findings(reference))


def _data_findings(reference: Reference) -> list[Finding] | None:
    stored = reference.meta.get(_DATA_FINDINGS)
    return None if stored is None else msgspec.convert(stored, list[Finding])
