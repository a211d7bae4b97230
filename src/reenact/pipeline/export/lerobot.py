"""Traces as a LeRobot v3 dataset: states, the actions applied from them, and rendered cameras."""

import contextlib
import itertools
import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from reenact.data import Command, State, Teleport
from reenact.errors import InputError
from reenact.files import write_json
from reenact.pipeline.export.lerobot_stats import Statistics
from reenact.progress import progress_bar, say
from reenact.render import check_render
from reenact.render.variation import VariedCameras
from reenact.render.video import VideoWriter
from reenact.settings import LeRobotSettings
from reenact.trace import Trace

DATA_PATH = "data/chunk-{chunk_index:03d}/file-{file_index:03d}.parquet"
VIDEO_PATH = "videos/{video_key}/chunk-{chunk_index:03d}/file-{file_index:03d}.mp4"
_FILES_A_CHUNK = 1000
_VIDEO = {"codec": "h264", "pix_fmt": "yuv420p", "is_depth_map": False, "channels": 3}
_IMAGE = "observation.images."


def export_lerobot(traces: Sequence[Trace], out: Path, settings: LeRobotSettings) -> None:
    chosen = [
        each for each in traces if not settings.successes or (each.contents.outcome and each.contents.outcome.success)
    ]
    if not chosen:
        raise InputError("No episode succeeded, so there is nothing to export. Leave out --successes.")
    if len(chosen) < len(traces):
        say(f"Left out {len(traces) - len(chosen)} of {len(traces)} episodes, which did not succeed.")
    writer = _Writer(chosen[0], out, settings)
    with progress_bar("export", len(chosen) * (1 + settings.variations), "episode") as bar:
        for trace, variation in itertools.product(chosen, range(1 + settings.variations)):
            writer.add(trace, variation)
            bar.update()
    writer.finish()


def _rows(trace: Trace, fps: int) -> Iterator[tuple[State, Any]]:
    """Every state on the dataset's clock that has a command, with the joint targets that took effect there."""
    header, physics_hz = trace.header, trace.header.rates.physics_hz
    if header.source == "imported":
        raise InputError(f"{trace.file} was imported, so it has no actions.")
    if physics_hz % fps or physics_hz // fps % header.controller.steps_per_tick:
        raise InputError(f"{trace.file} needs an --fps that divides {physics_hz // header.controller.steps_per_tick}.")
    for state, answer in zip(trace.states(), trace.commands(), strict=False):
        if state.step % (physics_hz // fps) == 0 and isinstance(action := answer.action, Command | Teleport):
            yield state, action.position if isinstance(action, Command) else action.qpos[state.layout.qpos_index]


class _Writer:
    """One data file, and one video a camera, for each episode."""

    def __init__(self, first: Trace, out: Path, settings: LeRobotSettings) -> None:
        self._header, self._out, self._settings = first.header, out, settings
        self._drawing = None if settings.camera == "none" else settings.drawing()
        if self._drawing:
            check_render(self._drawing, first.header.scene.cameras)
        self._episodes: list[dict[str, Any]] = []
        self._tasks: dict[str, int] = {}
        self._features: dict[str, dict[str, Any]] = {}
        self._statistics = Statistics()
        self._frames = 0

    def add(self, trace: Trace, variation: int) -> None:
        header, fps, index = trace.header, self._settings.fps, len(self._episodes)
        if header.layout.joint_names != self._header.layout.joint_names:
            raise InputError(f"{trace.file} has other joints than the episodes before it. Export it by itself.")
        rows = list(_rows(trace, fps))
        if not rows:
            raise InputError(f"{trace.file} has no command, so it gives no row. Leave it out with --episode.")
        count, task = len(rows), header.task or f"{header.robot} motion"
        names: dict[str, Sequence[str]] = dict.fromkeys(("observation.state", "action"), header.layout.joint_names)
        columns: dict[str, Any] = {
            "observation.state": np.array([state.joint_pos for state, _ in rows], np.float32),
            "action": np.array([action for _, action in rows], np.float32),
            "timestamp": (np.arange(count) / fps).astype(np.float32),
            "frame_index": np.arange(count),
            "episode_index": np.full(count, index),
            "index": self._frames + np.arange(count),
            "task_index": np.full(count, self._tasks.setdefault(task, len(self._tasks))),
        }
        if header.layout.root:
            columns["observation.base_pose"] = np.array([state.root_pose for state, _ in rows], np.float32)
            names["observation.base_pose"] = ("x", "y", "z", "qw", "qx", "qy", "qz")
        place = dict(zip(("chunk_index", "file_index"), divmod(index, _FILES_A_CHUNK), strict=True))
        arrays = {
            key: pa.FixedSizeListArray.from_arrays(v.ravel(), v.shape[1]) if v.ndim > 1 else v
            for key, v in columns.items()
        }
        pq.write_table(pa.table(arrays), self._file(DATA_PATH.format(**place)))
        for key, values in columns.items():
            shape = values.shape[1:] or (1,)
            self._features[key] = {"dtype": str(values.dtype), "shape": shape, "names": names.get(key)}
            self._statistics.add(key, values.reshape(count, -1))

        entry = {"episode_index": index, "tasks": [task], "length": count}
        entry |= {"dataset_from_index": self._frames, "dataset_to_index": self._frames + count}
        entry |= {f"data/{key}": value for key, value in place.items()} | {f"meta/episodes/{key}": 0 for key in place}
        outcome = trace.contents.outcome
        entry |= {
            "source_episode": header.episode,
            "variation": variation,
            "success": bool(outcome and outcome.success),
        }
        entry["trace_digest"] = trace.contents.digest
        for key in self._render(trace, [state for state, _ in rows], variation, place):
            span = place | {"from_timestamp": 0.0, "to_timestamp": count / fps}
            entry |= {f"videos/{key}/{name}": value for name, value in span.items()}
        self._episodes.append(entry)
        self._frames += count

    def finish(self) -> None:
        pq.write_table(pa.Table.from_pylist(self._episodes), self._file("meta/episodes/chunk-000/file-000.parquet"))
        # LeRobot reads this through pandas, and wants the text as the index.
        tasks = pa.table({"task_index": list(self._tasks.values()), "task": list(self._tasks)})
        kinds = {"task_index": ("int64", "int64"), "task": ("unicode", "object")}
        columns = [
            {"name": n, "field_name": n, "pandas_type": a, "numpy_type": b, "metadata": None}
            for n, (a, b) in kinds.items()
        ]
        index = json.dumps({"index_columns": ["task"], "column_indexes": [], "columns": columns})
        pq.write_table(tasks.replace_schema_metadata({"pandas": index}), self._file("meta/tasks.parquet"))
        write_json(self._out / "meta/stats.json", self._statistics.as_json())
        info = {
            "codebase_version": "v3.0",
            "robot_type": self._header.robot,
            "total_episodes": len(self._episodes),
            "total_frames": self._frames,
            "total_tasks": len(self._tasks),
            "chunks_size": _FILES_A_CHUNK,
            "data_files_size_in_mb": 100,
            "video_files_size_in_mb": 200,
            "fps": self._settings.fps,
            "splits": {"train": f"0:{len(self._episodes)}"},
            "data_path": DATA_PATH,
            "video_path": VIDEO_PATH if self._drawing else None,
            "features": self._features,
        }
        write_json(self._out / "meta/info.json", info)

    def _render(self, trace: Trace, states: Sequence[State], variation: int, place: dict[str, int]) -> list[str]:
        if not self._drawing:
            return []
        seed, fps = (self._settings.seed, trace.header.episode, variation) if variation else None, self._settings.fps
        with contextlib.ExitStack() as stack:
            cameras = stack.enter_context(
                contextlib.closing(VariedCameras(trace.header.scene, trace.asset_folders, self._drawing, seed))
            )
            (width, height), videos = cameras.size, {}
            stream = {"height": height, "width": width, "fps": fps} | _VIDEO
            info = {f"video.{key}": value for key, value in stream.items()} | {"has_audio": False}
            feature = {"dtype": "video", "shape": (height, width, 3), "names": ("height", "width", "channels")}
            for name in cameras.names:
                file = self._file(VIDEO_PATH.format(video_key=_IMAGE + name, **place))
                videos[name] = VideoWriter(file, cameras.size, fps, seekable=True)
                stack.callback(videos[name].abandon)
                self._features[_IMAGE + name] = feature | {"info": info}
            for state in states:
                for name, rgb in cameras.draw(state).items():
                    videos[name].write(rgb)
                    self._statistics.add(_IMAGE + name, rgb[::8, ::8].reshape(-1, 3, 1, 1) / 255, frames=1)
            for video in videos.values():
                video.finish()
        return [_IMAGE + name for name in videos]

    def _file(self, name: str) -> Path:
        (self._out / name).parent.mkdir(parents=True, exist_ok=True)
        return self._out / name
