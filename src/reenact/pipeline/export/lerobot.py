"""Traces as a LeRobot v3 dataset: states, the actions applied from them, and rendered cameras."""

import contextlib
import dataclasses
import itertools
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from reenact.data import Array, Command, State, Teleport
from reenact.errors import InputError
from reenact.geometry.series import interpolate_poses
from reenact.pipeline.export.lerobot_source import export_source
from reenact.pipeline.export.lerobot_writer import LeRobotWriter
from reenact.progress import progress_bar, say
from reenact.render import check_render
from reenact.render.variation import VariedCameras
from reenact.settings import LeRobotSettings
from reenact.trace import Trace

_IMAGE = "observation.images."


def export_lerobot(traces: Sequence[Trace], out: Path, settings: LeRobotSettings) -> None:
    chosen = [
        each for each in traces if not settings.successes or (each.contents.outcome and each.contents.outcome.success)
    ]
    if not chosen:
        raise InputError("No episode succeeded, so there is nothing to export. Leave out --successes.")
    if len(chosen) < len(traces):
        say(f"Left out {len(traces) - len(chosen)} of {len(traces)} episodes, which did not succeed.")
    if settings.keep_source:
        export_source(chosen, out, settings)
        return
    if settings.source_dataset:
        raise InputError("--source-dataset is for --keep-source. Give both, or neither.")
    first, writer = chosen[0].header, LeRobotWriter(out, chosen[0].header.robot, settings.fps or 25)
    if settings.camera != "none":
        check_render(settings.drawing(), chosen[0].drawn_scene.cameras)
    with progress_bar("export", len(chosen) * (1 + settings.variations), "episode") as bar:
        for trace, variation in itertools.product(chosen, range(1 + settings.variations)):
            if trace.header.layout.joint_names != first.layout.joint_names:
                raise InputError(f"{trace.file} has other joints than the episodes before it. Export it by itself.")
            _add_episode(writer, trace, variation, settings)
            bar.update()
    writer.finish()


def _add_episode(writer: LeRobotWriter, trace: Trace, variation: int, settings: LeRobotSettings) -> None:
    header, outcome, rows = trace.header, trace.contents.outcome, list(_rows(trace, writer.fps))
    if not rows:
        raise InputError(f"{trace.file} has no command, so it gives no row. Leave it out with --episode.")
    states, actions = zip(*rows, strict=True)
    series: dict[str, Any] = {"observation.state": [state.joint_pos for state in states], "action": actions}
    features = {key: {"names": header.layout.joint_names} for key in series}
    if header.layout.root:
        series["observation.base_pose"] = [state.root_pose for state in states]
        features["observation.base_pose"] = {"names": ("x", "y", "z", "qw", "qx", "qy", "qz")}
    if settings.camera != "none":
        _render(writer, trace, states, settings, (settings.seed, header.episode, variation) if variation else None)
    about = {"source_episode": header.episode, "variation": variation, "success": bool(outcome and outcome.success)}
    columns = {key: np.array(values, np.float32) for key, values in series.items()}
    tasks = [header.task or f"{header.robot} motion"] * len(rows)
    writer.add_rows(columns, features, tasks, about | {"trace_digest": trace.contents.digest})


def _rows(trace: Trace, fps: float) -> Iterator[tuple[State, Array]]:
    """The state at each of the dataset's times, with the joint targets in force. Between ticks it is interpolated."""
    if trace.header.source == "imported":
        raise InputError(f"{trace.file} was imported, so it has no actions.")
    row, physics_hz = 0, trace.header.rates.physics_hz
    for (state, after), answer in zip(itertools.pairwise(trace.states()), trace.commands(), strict=False):
        while row * physics_hz < after.step * fps and isinstance(action := answer.action, Command | Teleport):
            share = (row * physics_hz / fps - state.step) / (after.step - state.step)
            targets = action.position if isinstance(action, Command) else action.qpos[state.layout.qpos_index]
            yield (_between(state, after, share) if share else state), targets
            row += 1


def _between(state: State, after: State, share: float) -> State:
    qpos, layout = state.qpos + share * (after.qpos - state.qpos), state.layout
    for body in filter(None, (layout.root, *layout.objects.values())):
        ends = np.array([state.qpos[body.pose], after.qpos[body.pose]])
        qpos[body.pose] = interpolate_poses(np.array([share]), np.array([0.0, 1]), ends)[0]
    return dataclasses.replace(state, time=state.time + share * (after.time - state.time), qpos=qpos)


def _render(
    writer: LeRobotWriter, trace: Trace, states: Sequence[State], settings: LeRobotSettings, seed: Sequence[int] | None
) -> None:
    with contextlib.ExitStack() as stack:
        cameras = VariedCameras(trace.drawn_scene, trace.asset_folders, settings.drawing(), seed, states)
        stack.callback(cameras.close)
        write = {name: stack.enter_context(writer.encoding(_IMAGE + name, cameras.size)) for name in cameras.names}
        for state in states:
            for name, rgb in cameras.draw(state).items():
                write[name](rgb)
