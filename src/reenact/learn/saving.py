"""An environment's episode as a trace."""

import copy
import dataclasses
import platform
from pathlib import Path
from typing import Any

import mujoco

import reenact
from reenact.data import ControllerInfo, Outcome
from reenact.learn.worlds import Worlds
from reenact.sim.physics import Physics
from reenact.trace import Recorder
from reenact.wire.exchange import encode_command
from reenact.wire.header import Header


def save_episode(
    worlds: Worlds, index: int, run: Path, controller: ControllerInfo, outcome: Outcome, settings: dict[str, Any]
) -> Path:
    """Its commands are stepped again, which gives the same bits and spares every other episode the recording."""
    start, commands = worlds.past(index)
    header = Header(
        episode=outcome.episode,
        task="lift the object",
        robot="g1",
        controller=controller,
        layout=worlds.layout,
        scene=worlds.scene,
        initial_state=start,
        versions={"reenact": reenact.__version__, "mujoco": mujoco.__version__, "machine": platform.machine()},
        settings=settings,
        notes=controller.notes,
    )
    physics = Physics(copy.copy(worlds.model), worlds.layout, controller.steps_per_tick, outcome.episode)
    physics.restore(start)
    with Recorder(run, header, None, {"load": 0.0, "retarget": 0.0}) as recorder:
        recorder.add(state := physics.state())
        for command in commands:
            encoded, state = encode_command(state, command), physics.advance(command)
            recorder.add(state, encoded)
        recorder.close(dataclasses.replace(outcome, ticks=len(commands) + 1))
    return recorder.folder
