"""Writing a LeRobot v3 dataset, with one data file per episode and one video per episode and camera."""

import contextlib
import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from reenact.data import Array
from reenact.errors import InputError
from reenact.files import write_json
from reenact.pipeline.export.lerobot_pictures import samples_of_images
from reenact.pipeline.export.lerobot_stats import Statistics

DATA_PATH = "data/chunk-{chunk_index:03d}/file-{file_index:03d}.parquet"
VIDEO_PATH = "videos/{video_key}/chunk-{chunk_index:03d}/file-{file_index:03d}.mp4"
INDICES = ("timestamp", "frame_index", "episode_index", "index", "task_index")
_INDEX_TYPES = ("float32", "float64", "int32", "int64")
_FILES_A_CHUNK = 1000


class LeRobotWriter:
    """For each episode, add its videos, and then its rows."""

    def __init__(
        self, out: Path, robot_type: str | None, fps: float, declared: Mapping[str, Any] | None = None
    ) -> None:
        """`declared` holds a source dataset's `features` entries, which are kept unchanged and in order."""
        self._out, self._robot_type, self.fps = out, robot_type, int(fps) if fps == int(fps) else fps
        self._declared = declared or {}
        self._episodes: list[dict[str, Any]] = []
        self._tasks: dict[str, int] = {}
        self._features: dict[str, dict[str, Any]] = {}
        self._statistics, self._own_statistics = Statistics(), Statistics()
        self._frames, self._video_starts = 0, dict[str, float]()

    def video_file(self, key: str, changes: Mapping[str, Any], start: float = 0.0) -> Path:
        """Return the path at which the caller must write a declared camera's video.

        The episode begins `start` seconds into the file. `changes` are the differences from the declared video, such as
        its `codec`.
        """
        return self._video_file(key, self._as_declared(key, changes), start)

    def count_picture(self, key: str, pixels: Array) -> None:
        """Add `pixels` (N, channels, 1, 1), a sample of one image, to the statistics."""
        self._count(key, pixels[np.isfinite(pixels).all(axis=(1, 2, 3))], frames=1)

    def new_video_file(self, key: str, size: tuple[int, int]) -> Path:
        """Return the path at which the caller must write the H.264 video of an undeclared camera."""
        stream = {"height": size[1], "width": size[0], "fps": self.fps, "codec": "h264", "pix_fmt": "yuv420p"}
        info = {f"video.{name}": value for name, value in (stream | {"is_depth_map": False, "channels": 3}).items()}
        feature = {"dtype": "video", "shape": (size[1], size[0], 3), "names": ("height", "width", "channels")}
        return self._video_file(key, feature | {"info": info | {"has_audio": False}}, 0.0)

    def add_rows(
        self,
        columns: Mapping[str, Any],
        names: Mapping[str, Sequence[str]],
        tasks: Sequence[str],
        about: Mapping[str, Any],
    ) -> None:
        """Write an episode. `columns` are NumPy or Arrow arrays, `names` label their values, and `tasks` is per row."""
        count, index = len(tasks), len(self._episodes)
        indices = (
            (np.arange(count) / self.fps).astype(np.float32),
            *(np.arange(count), np.full(count, index), self._frames + np.arange(count)),
            np.array([self._tasks.setdefault(task, len(self._tasks)) for task in tasks]),
        )
        arrays = {}
        for key, column in {**columns, **dict(zip(INDICES, indices, strict=True))}.items():
            if key in INDICES and self._declared.get(key, {}).get("dtype") in _INDEX_TYPES:
                column = column.astype(self._declared[key]["dtype"])
            is_table = isinstance(column, np.ndarray) and column.ndim > 1
            arrays[key] = pa.FixedSizeListArray.from_arrays(column.ravel(), column.shape[1]) if is_table else column
            feature = self._as_declared(key, {})
            if (values := numbers_of(column)) is not None:
                found = {"dtype": str(values.dtype), "shape": values.shape[1:] or (1,)}
                feature = found | {"names": list(names.get(key, ())) or None} | feature
                self._count(key, values if values.ndim > 1 else values[:, None])
            elif feature.get("dtype") == "image":
                for pixels in samples_of_images(column, feature):
                    self.count_picture(key, pixels)
            self._describe(key, feature)
        if self._episodes and (odd := self._features.keys() - arrays.keys() - self._video_starts.keys()):
            raise InputError(f"One episode lacks {', '.join(sorted(odd))}. Leave it out with --episode.")
        pq.write_table(pa.table(arrays), self._file(DATA_PATH.format(**self._place)))
        entry = {"episode_index": index, "tasks": list(dict.fromkeys(tasks)), "length": count}
        entry |= {"dataset_from_index": self._frames, "dataset_to_index": self._frames + count}
        for name, value in self._place.items():
            entry |= {f"data/{name}": value, f"meta/episodes/{name}": 0}
        for key, start in self._video_starts.items():
            span = self._place | {"from_timestamp": start, "to_timestamp": start + count / self.fps}
            entry |= {f"videos/{key}/{name}": value for name, value in span.items()}
        for key, figures in self._own_statistics.as_json().items():
            entry |= {f"stats/{key}/{name}": value for name, value in figures.items()}
        self._episodes.append({**entry, **about})
        self._frames, self._video_starts, self._own_statistics = self._frames + count, {}, Statistics()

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
            "robot_type": self._robot_type,
            "total_episodes": len(self._episodes),
            "total_frames": self._frames,
            "total_tasks": len(self._tasks),
            "chunks_size": _FILES_A_CHUNK,
            "data_files_size_in_mb": 100,
            "video_files_size_in_mb": 200,
            "fps": self.fps,
            "splits": {"train": f"0:{len(self._episodes)}"},
            "data_path": DATA_PATH,
            "video_path": VIDEO_PATH if any(each["dtype"] == "video" for each in self._features.values()) else None,
            "features": {
                key: self._features[key] for key in (*self._declared, *self._features) if key in self._features
            },
        }
        write_json(self._out / "meta/info.json", info)

    @property
    def differences(self) -> dict[str, bool]:
        """The declared features that were not written as declared, each with whether it was written at all."""
        return {
            key: key in self._features
            for key, feature in self._declared.items()
            if not feature or any(self._features.get(key, {}).get(name) != value for name, value in feature.items())
        }

    @property
    def _place(self) -> dict[str, int]:
        return dict(zip(("chunk_index", "file_index"), divmod(len(self._episodes), _FILES_A_CHUNK), strict=True))

    def _video_file(self, key: str, feature: dict[str, Any], start: float) -> Path:
        self._describe(key, feature)
        self._video_starts[key] = start
        return self._file(VIDEO_PATH.format(video_key=key, **self._place))

    def _as_declared(self, key: str, video_changes: Mapping[str, Any]) -> dict[str, Any]:
        """Return the source's entry for `key`, with only the frame rate and `video_changes` updated."""
        changes = {"fps": self.fps} | {f"video.{name}": v for name, v in {"fps": self.fps, **video_changes}.items()}

        def renewed(entry: Mapping[str, Any]) -> dict[str, Any]:
            return {
                name: renewed(value) if name in ("info", "video_info") and isinstance(value, dict) else value
                for name, value in entry.items()
            } | {name: value for name, value in changes.items() if entry.get(name, value) != value}

        return renewed(self._declared.get(key, {}))

    def _describe(self, key: str, feature: dict[str, Any]) -> None:
        if (self._episodes and key not in self._features) or self._features.setdefault(key, feature) != feature:
            raise InputError(f"The episodes differ in {key}. Export those that are alike together, with --episode.")

    def _count(self, key: str, rows: Any, frames: int | None = None) -> None:
        for statistics in (self._statistics, self._own_statistics) if len(rows) else ():
            statistics.add(key, rows, frames)

    def _file(self, name: str) -> Path:
        (self._out / name).parent.mkdir(parents=True, exist_ok=True)
        return self._out / name


def numbers_of(column: Any) -> Any:
    """Return a column as a NumPy array of the same type, or None for text, images and ragged lists."""
    if isinstance(column, np.ndarray):
        return column
    kind = column.type
    while hasattr(kind, "value_type"):
        kind = kind.value_type
    if pa.types.is_floating(kind) or pa.types.is_integer(kind) or pa.types.is_boolean(kind):
        with contextlib.suppress(ValueError, TypeError):
            return np.array(column.to_pylist(), kind.to_pandas_dtype())
    return None
