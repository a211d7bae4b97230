"""The episodes that a run played, as a LeRobot dataset of the source's own values and videos."""

import contextlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from reenact.data import Array
from reenact.errors import InputError
from reenact.files import staged_new
from reenact.pipeline.export.lerobot_writer import LeRobotWriter
from reenact.pipeline.export.provenance import as_columns, provenance
from reenact.pipeline.export.rows import check_finite
from reenact.pipeline.export.selection import Candidate, Selection
from reenact.pipeline.export.source_rows import Source, SourceRows
from reenact.pipeline.export.source_videos import Footage, SourceVideos
from reenact.progress import Notes
from reenact.settings import LeRobotSettings

_FOR_DRAWING = ("renderer", "camera", "size", "variations", "seed")


@dataclass(frozen=True)
class _Episode:
    """Everything that is written for one episode."""

    rows: SourceRows
    columns: dict[str, Any]
    tasks: list[str]
    footage: list[Footage]
    span: tuple[float, float]
    is_resampled: bool


def export_source(selection: Selection, out: Path, settings: LeRobotSettings) -> None:
    if drawing := [each.flag for each in settings.changed() if each.name in _FOR_DRAWING]:
        raise InputError(f"--keep-source renders nothing. Leave out {drawing[0]}.")
    notes, writer = Notes(), None
    source = Source(selection.traces, settings.source_dataset, notes)

    def prepare(candidate: Candidate) -> _Episode:
        rows = source.rows(candidate)
        part = selection.trimmed(candidate, rows.time, rows.motion)
        fps = writer.fps if writer else settings.fps or rows.fps
        nearest, is_resampled = _nearest_rows(rows.time[part] - rows.time[part.start], fps)
        kept = part.start + nearest
        columns = {key: v[kept] if isinstance(v, np.ndarray) else v.take(kept) for key, v in rows.columns.items()}
        check_finite(columns)
        footage = [videos.footage(candidate, rows, key, kept) for key in rows.cameras]
        span = float(rows.time[kept[0]]), float(rows.time[kept[-1]])
        return _Episode(rows, columns, [rows.tasks[row] for row in kept], footage, span, is_resampled)

    with contextlib.closing(SourceVideos(source)) as videos:
        taken = selection.take(prepare)
        with staged_new(out) as draft:
            for candidate, episode in taken:
                rows = episode.rows
                writer = writer or LeRobotWriter(draft, rows.robot_type, settings.fps or rows.fps, rows.declared)
                if episode.is_resampled:
                    notes.say([f"At {writer.fps:g} fps, each row is the nearest source row, with its image."])
                for footage in episode.footage:
                    footage.write(writer)
                about = as_columns(provenance(candidate, episode.span))
                writer.add_rows(episode.columns, rows.names, episode.tasks, about)
            assert writer
            writer.finish()
            source.copy_descriptions(draft)


def _nearest_rows(time: Array, fps: float) -> tuple[Any, bool]:
    """Return the nearest source row for each exported row, and whether that resamples the source."""
    if np.abs(time * fps - np.arange(len(time))).max() < 0.01:
        return np.arange(len(time)), False
    wanted = np.arange(int(time[-1] * fps + 1e-6) + 1) / fps
    return np.rint(np.interp(wanted, time, np.arange(len(time)))).astype(int), True
