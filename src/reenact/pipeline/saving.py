"""Saving an episode that was not recorded as it ran, such as a drive or a training episode."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from reenact.data import Command, Failure, FailureKind, Outcome, Teleport
from reenact.sim import Physics, Simulation
from reenact.trace import Recorder
from reenact.wire.exchange import encode_command
from reenact.wire.header import Header


def record_commands(
    run: Path, header: Header, commands: Sequence[Command | Teleport], failure: Failure | None, **report: Any
) -> Path:
    """Record a trace by replaying `commands` from the header's initial state, bit for bit. Return its folder."""
    physics = Physics(header.physics_model(), header)
    with Recorder(run, header) as recorder:
        recorder.add(state := physics.state())
        for command in commands:
            encoded, state = encode_command(state, command), physics.advance(command)
            recorder.add(state, encoded)
        recorder.close(Outcome.of(header.episode, len(commands) + 1, failure, report))
    return recorder.folder


def record_world(run: Path, world: Simulation, episode: int, undone: str | None, results: dict[str, Any]) -> Path:
    """Record a world's episode since its last start. `undone` says how the task failed, if it did."""
    failure = (world.failure or Failure(FailureKind.TASK, undone, world.state.time)) if undone else None
    return record_commands(run, replace(world.header, episode=episode), world.commands, failure, object=results)
