"""Stepping a trace's commands again, and comparing every state bit for bit."""

import os
import platform
from collections.abc import Iterator
from pathlib import Path

import mujoco
import numpy as np

from reenact.data import GiveUp, State
from reenact.errors import DamageError, InputError, ReenactError
from reenact.progress import progress_bar
from reenact.sim.physics import BlowUpError, Physics
from reenact.trace import Trace, episode_folder, find_traces, read_report
from reenact.trace.integrity import check_assets, check_episode


class MismatchError(ReenactError):
    def __init__(self, trace: Trace, tick: int, problem: str) -> None:
        self.tick = tick
        message = f"{trace.file}: first difference at tick {tick}: {problem}."
        for key, ours in (("mujoco", mujoco.__version__), ("machine", platform.machine())):
            if (theirs := trace.header.versions.get(key, ours)) != ours:
                message += f" It was made with {key} {theirs} and this is {ours}, so equal bits cannot be promised."
        super().__init__(message)


def verify(path: os.PathLike[str] | str) -> int:
    """Simulate a trace's commands again, compare every state bit for bit, and return the number of states.

    A difference or a damaged file raises a `ReenactError`.
    """
    return _verified(Trace(path))


def verify_all(path: Path) -> Iterator[str]:
    """Yield a line for each verified episode, then raise one error (exit status 1) that names all the others."""
    problems = []
    for each in find_traces(path) or [path]:
        try:
            count = _verified(trace := Trace(each))
        except (DamageError, MismatchError) as error:
            problems.append(str(error))
            continue
        if each != path and each != episode_folder(path, trace.header.episode):
            problems.append(f"{each} holds episode {trace.header.episode}, so it was swapped or renamed.")
        elif doubt := trace.doubt:
            yield f"{each}: {doubt}. The {count} states that it has are reproduced bit for bit."
        else:
            yield f"{each}: all {count} states are reproduced bit for bit."
    if problems:
        raise ReenactError("\n  ".join(dict.fromkeys(problems)))


def _verified(trace: Trace) -> int:
    header = trace.header
    if header.source != "sim":
        raise InputError(f"{trace.file} has the source {header.source!r}. Only a simulation can be stepped again.")
    check_assets(trace)
    report = read_report(trace.folder) if trace.folder else {}
    model = header.physics_model(trace.asset_folders)
    physics = Physics(model, header)
    commands, ours, count = trace.commands(), physics.state(), 0
    with progress_bar("verify", report.get("frames"), "tick") as bar:
        for count, recorded in enumerate(trace.states(), 1):
            if count > 1:
                answer = next(commands, None)
                if answer is None or answer.tick != ours.tick or isinstance(answer.action, GiveUp):
                    raise MismatchError(trace, ours.tick, "its command is missing")
                try:
                    ours = physics.advance(answer.action)
                except BlowUpError:
                    raise MismatchError(
                        trace, ours.tick + 1, "the previous command makes the physics blow up"
                    ) from None
            if problem := _difference(recorded, ours):
                raise MismatchError(trace, ours.tick, problem)
            bar.update()
    if report.get("complete") and next(commands, None):
        raise MismatchError(trace, count, "its state is missing")
    if not count or (trace.contents.outcome and trace.contents.outcome.ticks != count):
        raise MismatchError(trace, count, "the number of states is not what the recorded result says")
    check_episode(trace)
    return count


def _difference(recorded: State, ours: State) -> str | None:
    if len({(each.episode, each.tick, each.step, each.time) for each in (recorded, ours)}) > 1:
        return f"the state there is labelled tick {recorded.tick} of episode {recorded.episode}, at {recorded.time} s"
    for name, theirs, mine in (("qpos", recorded.qpos, ours.qpos), ("qvel", recorded.qvel, ours.qvel)):
        if theirs.tobytes() != mine.tobytes():
            place = int(np.flatnonzero(theirs.view(np.int64) != mine.view(np.int64))[0])
            return f"{name}[{place}] is {float(theirs[place])!r} in the trace, and physics gives {float(mine[place])!r}"
    return None
