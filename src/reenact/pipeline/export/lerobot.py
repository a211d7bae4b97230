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
from reenact.files import staged_new
from reenact.geometry.series import interpolate_poses
from reenact.pipeline.export.handling import POSE_NAMES, handling_of
from reenact.pipeline.export.lerobot_source import export_source
from reenact.pipeline.export.lerobot_writer import LeRobotWriter
from reenact.pipeline.export.provenance import as_columns, provenance
from reenact.pipeline.export.rows import UnwritableError, check_finite
from reenact.pipeline.export.selection import Candidate, Selection
from reenact.render import check_render
from reenact.render.variation import VariedCameras
from reenact.settings import LeRobotSettings
from reenact.trace import Trace

_IMAGE = "observation.images."


@dataclasses.dataclass(frozen=True)
class _Episode:
    states: Sequence[State]
    columns: dict[str, Any]
    names: dict[str, Sequence[str]]


def export_lerobot(selection: Selection, out: Path, settings: LeRobotSettings) -> Path:
    if settings.source_dataset and not settings.keep_source:
        raise InputError("--source-dataset is for --keep-source. Give both, or neither.")
    (export_source if settings.keep_source else _export_simulated)(selection, out, settings)
    return out


def _export_simulated(selection: Selection, out: Path, settings: LeRobotSettings) -> None:
    fps, writer, joints = settings.fps or 25, None, None
    if settings.camera != "none":
        check_render(settings.drawing(), selection.traces[0].drawn_scene.cameras)
    taken = selection.take(lambda candidate: _prepared(candidate, selection, fps))
    with staged_new(out) as draft:
        for candidate, episode in taken:
            trace, header, states = candidate.trace, candidate.trace.header, episode.states
            writer, joints = writer or LeRobotWriter(draft, header.robot, fps), joints or header.layout.joint_names
            if header.layout.joint_names != joints:
                raise InputError(f"{trace.file} has other joints than the episodes before it. Export it by itself.")
            about = as_columns(provenance(candidate, (states[0].time, states[-1].time)))
            tasks = [header.task or f"{header.robot} motion"] * len(states)
            for variation in range(1 + settings.variations):
                if settings.camera != "none":
                    seed = (settings.seed, header.episode, variation) if variation else None
                    _render(writer, trace, states, settings, seed)
                writer.add_rows(episode.columns, episode.names, tasks, about | {"variation": variation})
        assert writer
        writer.finish()


def _prepared(candidate: Candidate, selection: Selection, fps: float) -> _Episode:
    layout, rows = candidate.trace.header.layout, list(_rows(candidate.trace, fps))
    if not rows:
        raise UnwritableError("it has no command, so it gives no row. Replay it again.")
    states, actions = zip(*rows, strict=True)
    series: dict[str, Any] = {"observation.state": [state.joint_pos for state in states], "action": actions}
    names: dict[str, Sequence[str]] = dict.fromkeys(series, layout.joint_names)
    if layout.root:
        series["observation.base_pose"] = [state.root_pose for state in states]
        names["observation.base_pose"] = POSE_NAMES
    for key, table in handling_of(candidate.trace, np.array([state.qpos for state in states])).items():
        series[f"observation.{key}"], names[f"observation.{key}"] = table
    with np.errstate(over="ignore"):
        columns = {key: np.array(values, np.float32) for key, values in series.items()}
    check_finite(columns)
    kept = selection.trimmed(candidate, np.arange(len(rows)) / fps, lambda: ([each.qpos for each in states], actions))
    return _Episode(states[kept], {key: column[kept] for key, column in columns.items()}, names)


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
