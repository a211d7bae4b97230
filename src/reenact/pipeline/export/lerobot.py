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
from reenact.pipeline.batch.workers import forked_map
from reenact.pipeline.export.conventions import Convention, convention_of
from reenact.pipeline.export.handling import POSE_NAMES, handling_of
from reenact.pipeline.export.lerobot_cameras import Shoot, Video, draw_videos, videos_for
from reenact.pipeline.export.lerobot_source import export_source
from reenact.pipeline.export.lerobot_writer import LeRobotWriter
from reenact.pipeline.export.provenance import as_columns, provenance
from reenact.pipeline.export.rows import UnwritableError, check_finite
from reenact.pipeline.export.selection import Candidate, Selection
from reenact.progress import say
from reenact.render.opengl.probe import has_loaded_driver
from reenact.settings import LeRobotSettings
from reenact.trace import Trace

_MOST_JOBS = 8
"""Each job holds its own scene and OpenGL context."""


@dataclasses.dataclass(frozen=True)
class _Episode:
    states: Sequence[State]
    columns: dict[str, Any]
    names: dict[str, Sequence[str]]


@dataclasses.dataclass(frozen=True)
class _Copy:
    """One visual variation of an episode, waiting for its videos to be rendered."""

    episode: _Episode
    task: str
    about: dict[str, Any]
    files: dict[Video, Path]


def export_lerobot(selection: Selection, out: Path, settings: LeRobotSettings) -> Path:
    (export_source if settings.keep_source else _export_simulated)(selection, out, settings)
    return out


def _export_simulated(selection: Selection, out: Path, settings: LeRobotSettings) -> None:
    first = selection.traces[0]
    convention = convention_of(first, settings.source_dataset)
    fps, joints = settings.fps or convention.fps, first.header.layout.joint_names
    videos = videos_for(settings, first.drawn_scene.cameras, convention.declared)
    taken = selection.take(lambda candidate: _prepared(candidate, selection, fps, convention, joints))
    with staged_new(out) as draft:
        draft.mkdir()
        writer = LeRobotWriter(draft, convention.robot_type, fps, convention.declared)
        copies, count = _copies(taken, videos, draft, settings, fps), len(selection.traces) * (1 + settings.variations)
        jobs = count if videos and settings.renderer == "preview" and not has_loaded_driver() else 1
        with contextlib.closing(forked_map(draw_videos, copies, min(jobs, _MOST_JOBS))) as drawn:
            for copy, samples in drawn:
                _write(writer, copy, samples)
        writer.finish()
    if differences := writer.differences:
        say(f"LeRobot cannot merge this export with the source dataset, since they differ in {', '.join(differences)}.")
        are_written = {is_written for key, is_written in differences.items() if key.startswith("observation.images.")}
        if True in are_written:
            say("To give a video the source's size and codec, leave out --size.")
        if False in are_written:
            say("To add a missing video, give the scene a camera of its name, or pass --camera VIDEO=CAMERA.")


def _copies(
    taken: Iterator[tuple[Candidate, _Episode]],
    videos: list[Video],
    folder: Path,
    settings: LeRobotSettings,
    fps: float,
) -> Iterator[tuple[_Copy, Shoot]]:
    names = (folder / f"{number}.mp4" for number in itertools.count())
    for candidate, episode in taken:
        trace, header, states = candidate.trace, candidate.trace.header, episode.states
        about = as_columns(provenance(candidate, (states[0].time, states[-1].time)))
        for variation in range(1 + settings.variations):
            files = {video: next(names) for video in videos}
            seed = (settings.seed, header.episode, variation) if variation else None
            copy = _Copy(episode, header.task or f"{header.robot} motion", about | {"variation": variation}, files)
            yield copy, Shoot(trace.drawn_scene, trace.asset_folders, states, files, settings.drawing(), seed, fps)


def _write(writer: LeRobotWriter, copy: _Copy, samples: dict[str, list[Array]]) -> None:
    for video, file in copy.files.items():
        if video.is_declared:
            file.rename(writer.video_file(video.key, {"codec": video.codec, "pix_fmt": "yuv420p"}))
        else:
            file.rename(writer.new_video_file(video.key, video.size))
        for pixels in samples[video.key]:
            writer.count_picture(video.key, pixels)
    writer.add_rows(copy.episode.columns, copy.episode.names, [copy.task] * len(copy.episode.states), copy.about)


def _prepared(
    candidate: Candidate, selection: Selection, fps: float, convention: Convention, joints: Sequence[str]
) -> _Episode:
    layout, rows = candidate.trace.header.layout, list(_rows(candidate.trace, fps))
    if layout.joint_names != joints:
        raise InputError(f"{candidate.trace.file} has different joints than the earlier episodes. Export it alone.")
    if not rows:
        raise UnwritableError("it has no command, so it gives no row. Replay it again.")
    states, actions = zip(*rows, strict=True)
    series: dict[str, Any] = convention.written(
        joints, np.array([each.joint_pos for each in states]), np.array(actions)
    )
    names: dict[str, Sequence[str]] = {key: [each.name for each in own] for key, own in convention.features.items()}
    if layout.root:
        series["observation.base_pose"] = [state.root_pose for state in states]
        names["observation.base_pose"] = POSE_NAMES
    for key, table in handling_of(candidate.trace, np.array([state.qpos for state in states])).items():
        series[f"observation.{key}"], names[f"observation.{key}"] = table
    with np.errstate(over="ignore"):
        wide = [key for key, feature in convention.declared.items() if feature.get("dtype") == "float64"]
        columns = {key: np.array(values, np.float64 if key in wide else np.float32) for key, values in series.items()}
    check_finite(columns)
    kept = selection.trimmed(candidate, np.arange(len(rows)) / fps, lambda: ([each.qpos for each in states], actions))
    return _Episode(states[kept], {key: column[kept] for key, column in columns.items()}, names)


def _rows(trace: Trace, fps: float) -> Iterator[tuple[State, Array]]:
    """Yield the state, interpolated between ticks, and the active joint targets at each of the dataset's times."""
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
