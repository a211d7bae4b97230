"""Stepping a trace's commands again, and comparing every state bit for bit."""

import os
import platform

import mujoco
import numpy as np

from reenact.data import GiveUp, State
from reenact.errors import InputError, ReenactError
from reenact.progress import progress_bar
from reenact.sim.physics import BlowUpError, Physics
from reenact.trace import Trace


class MismatchError(ReenactError):
    def __init__(self, trace: Trace, tick: int, problem: str) -> None:
        self.tick = tick
        message = f"{trace.file}: first difference at tick {tick}: {problem}."
        for key, ours in (("mujoco", mujoco.__version__), ("machine", platform.machine())):
            if (theirs := trace.header.versions.get(key, ours)) != ours:
                message += f" It was made with {key} {theirs} and this is {ours}, so equal bits cannot be promised."
        super().__init__(message)


def verify(path: os.PathLike[str] | str) -> int:
    """The number of states, all of which the recorded commands reproduce; else a `MismatchError`."""
    trace = Trace(path)
    header = trace.header
    if header.source != "sim":
        raise InputError(f"{trace.file} has the source {header.source!r}. Only a simulation can be stepped again.")
    model = header.scene.physics_model(trace.asset_folders)
    physics = Physics(model, header)
    physics.restore(header.initial_state)
    commands, ours, count = trace.commands(), physics.state(), 0
    with progress_bar("verify", trace.contents.states, "tick") as bar:
        for count, recorded in enumerate(trace.states(), 1):
            if count > 1:
                answer = next(commands, None)
                if answer is None or answer.tick != ours.tick or isinstance(answer.action, GiveUp):
                    raise MismatchError(trace, ours.tick, "its command is missing")
                try:
                    ours = physics.advance(answer.action)
                except BlowUpError:
                    raise MismatchError(trace, ours.tick + 1, "the command before it blows the physics up") from None
            if problem := _difference(recorded, ours):
                raise MismatchError(trace, ours.tick, problem)
            bar.update()
    if not count or (trace.contents.outcome and trace.contents.outcome.ticks != count):
        raise MismatchError(trace, count, "the number of states is not what the recorded result says")
    return count


def _difference(recorded: State, ours: State) -> str | None:
    if len({(each.episode, each.tick, each.step, each.time) for each in (recorded, ours)}) > 1:
        return f"the state there is labelled tick {recorded.tick} of episode {recorded.episode}, at {recorded.time} s"
    for name, theirs, mine in (("qpos", recorded.qpos, ours.qpos), ("qvel", recorded.qvel, ours.qvel)):
        if theirs.tobytes() != mine.tobytes():
            place = int(np.flatnonzero(theirs.view(np.int64) != mine.view(np.int64))[0])
            return f"{name}[{place}] is {float(theirs[place])!r} in the trace, and physics gives {float(mine[place])!r}"
    return None
