"""A trace of an episode that was not recorded as it ran: a drive, or one of training."""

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
    """Step the commands again from the header's initial state, which gives the same bits. Gives the folder."""
    physics = Physics(header.physics_model(), header)
    with Recorder(run, header) as recorder:
        recorder.add(state := physics.state())
        for command in commands:
            encoded, state = encode_command(state, command), physics.advance(command)
            recorder.add(state, encoded)
        recorder.close(Outcome.of(header.episode, len(commands) + 1, failure, report))
    return recorder.folder


def record_world(run: Path, world: Simulation, episode: int, undone: str | None, results: dict[str, Any]) -> Path:
    """A world's episode since its last start. `undone` says how the task was missed, if it was."""
    failure = (world.failure or Failure(FailureKind.TASK, undone, world.state.time)) if undone else None
    return record_commands(run, replace(world.header, episode=episode), world.commands, failure, object=results)
