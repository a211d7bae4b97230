"""Changes to the videos of a dataset that `support.arms` wrote, and reading those of an export."""

import json

import av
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


DEPTH = "observation.images.depth"
DEPTH_FEATURE = {
    "dtype": "video",
    "shape": [64, 64, 1],
    "names": ["height", "width", "channels"],
    "info": {"is_depth_map": True, "depth_unit": "mm"}
    | {"video.codec": "hevc", "video.pix_fmt": "gray12le", "video.fps": FPS, "video.channels": 1}
    | {"video.depth_min": 0.0, "video.depth_max": 4.095, "video.shift": 3.5, "video.use_log": False},
}


def add_depth(dataset):
    """A second camera, in which frame n is a wall at 500 + n mm. Its groups of frames are open, as x265 makes them."""
    lengths = pq.read_table(dataset / "meta/episodes")["length"].to_numpy()
    (file := dataset / VIDEO.replace(CAMERA, DEPTH)).parent.mkdir(parents=True)
    with av.open(str(file), "w") as out:
        stream = out.add_stream("libx265", FPS, {"x265-params": "lossless=1:log-level=none", "g": "7"})
        codec = stream.codec_context
        codec.width, codec.height, codec.pix_fmt = 64, 64, "gray12le"
        for number in range(lengths.sum()):
            out.mux(stream.encode(av.VideoFrame.from_ndarray(np.full((64, 64), 500 + number, np.uint16), "gray12le")))
        out.mux(stream.encode())
    starts = {f"videos/{DEPTH}/from_timestamp": (np.cumsum(lengths) - lengths) / FPS}
    set_columns(dataset / "meta/episodes/chunk-000/file-000.parquet", **starts)
    info = json.loads((dataset / "meta/info.json").read_text())
    info["features"] = {DEPTH: DEPTH_FEATURE} | info["features"]
    (dataset / "meta/info.json").write_text(json.dumps(info))


def exported_frames(dataset, episode, key=CAMERA, pixels="rgb24"):
    """Each row's frame as LeRobot finds it, within 0.1 ms of its timestamp; and how many frames the file has."""
    listed = pq.read_table(dataset / "meta/episodes").to_pylist()[episode]
    with av.open(str(dataset / f"videos/{key}/chunk-000/file-{episode:03}.mp4")) as file:
        frames = [(frame.time, frame.to_ndarray(format=pixels)) for frame in file.decode(video=0)]
    stamps = pq.read_table(dataset / f"data/chunk-000/file-{episode:03}.parquet")["timestamp"].to_numpy()
    wanted = listed[f"videos/{key}/from_timestamp"] + stamps.astype(float)
    return [next(picture for time, picture in frames if abs(time - each) < 1e-4) for each in wanted], len(frames)
