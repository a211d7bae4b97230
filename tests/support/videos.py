"""Faults of a dataset's videos, put into one that `support.arms.filmed` wrote."""

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from support.arms import CAMERA, FPS

VIDEO = f"videos/{CAMERA}/chunk-000/file-000.mp4"


def set_columns(file, **columns):
    table = pq.read_table(file)
    pq.write_table(pa.table(dict(zip(table.column_names, table.columns, strict=True)) | columns), file)


def place_videos(dataset, **columns):
    """Give each episode its `from_timestamp`, `to_timestamp` or `file_index`."""
    file = dataset / "meta/episodes/chunk-000/file-000.parquet"
    set_columns(file, **{f"videos/{CAMERA}/{name}": values for name, values in columns.items()})


def slow_clock(dataset, ratio=1.08):
    """The rows came more slowly than the video says, and each still has one frame."""
    file = dataset / "data/chunk-000/file-000.parquet"
    set_columns(file, timestamp=np.float32(pq.read_table(file)["timestamp"].to_numpy() * ratio))
    lengths = pq.read_table(dataset / "meta/episodes")["length"].to_numpy()
    place_videos(dataset, to_timestamp=np.cumsum(lengths) / FPS)
