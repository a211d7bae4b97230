"""Auditing a real dataset against replaying it; and seeking in a recorded video, and its memory."""

import json
import os
import random
import statistics
import tempfile
import time
from pathlib import Path

import av
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from bench_viewer import Client, viewing
from harness import run, show

FPS, KEYFRAMES, SEEKS = 30, 250, 40
CODECS = {"H.264": ("libx264", {"preset": "fast", "sc_threshold": "0"}), "AV1": ("libsvtav1", {"preset": "12"})}


def audit(samples: Path, folder: Path) -> None:
    dataset, ratios = samples / "arms/so101_bimanual_degrees", []
    for number in range(3):
        times = [time.perf_counter()]
        for command in (("replay", dataset, "--episode=all"), ("audit", dataset)):
            run(*command, "--out", folder / f"{command[0]}_{number}")
            times.append(time.perf_counter())
        ratios.append(np.diff(times))
    (replay, audited), ratio = np.median(ratios, axis=0), statistics.median(b / a for a, b in ratios)
    show(
        "50 episodes: the audit against a kinematic replay",
        f"{audited:.1f} and {replay:.1f} s, {ratio:.2f}×",
        "3×",
        ratio <= 3,
    )


def encode(samples: Path, path: Path, codec: str, options: dict[str, str]) -> None:
    """500 frames of a real camera at 640x480, there and back, with the longest usual gap between key frames."""
    with av.open(next((samples / "arms/dobot_cr5/videos").rglob("*.mp4"))) as source:
        frames = [frame.to_ndarray(format="yuv420p") for frame in source.decode(video=0)]
    with av.open(path, "w") as file:
        stream = file.add_stream(codec, rate=FPS, options=options | {"g": str(KEYFRAMES)})
        stream.width, stream.height = 640, 480
        for frame in ((frames + frames[::-1]) * 5)[: 2 * KEYFRAMES]:
            file.mux(stream.encode(av.VideoFrame.from_ndarray(frame, format="yuv420p")))
        file.mux(stream.encode())


def write_dataset(root: Path, clip: Path, repeats: int) -> None:
    """One episode of an SO-101, whose video is the clip so many times over."""
    for name in ("meta", "data"):
        (root / name).mkdir(parents=True)
    with av.open(clip) as source, av.open(root / "video_0.mp4", "w") as file:
        stream = source.streams.video[0]
        copy, length = file.add_stream_from_template(stream, opaque=True), int(2 * KEYFRAMES / FPS / stream.time_base)
        for turn in range(repeats):
            source.seek(0)
            for packet in (packet for packet in source.demux(stream) if packet.size):
                packet.pts, packet.dts, packet.stream = packet.pts + turn * length, packet.dts + turn * length, copy
                file.mux(packet)
    count = 2 * KEYFRAMES * repeats
    pq.write_table(pa.table({"observation.state": np.sin(np.arange(count) / 40)}), root / "data/0.parquet")
    features = {"observation.state": {"dtype": "float64", "names": ["shoulder_pan"]}, "top": {"dtype": "video"}}
    paths = {"data_path": "data/{episode_index}.parquet", "video_path": "video_{episode_index}.mp4"}
    info = {"codebase_version": "v2.1", "fps": FPS, "robot_type": "so101", "features": features, **paths}
    (root / "meta/info.json").write_text(json.dumps(info))
    (root / "meta/episodes.jsonl").write_text(json.dumps({"episode_index": 0, "length": count}))


def seek_times(client: Client, seconds: float) -> list[float]:
    """From the page's request to the arrival of the next picture, while paused."""
    client.wait_for(b'"recorded"')
    client.speak(action="play")
    times, chooser = [], random.Random(0)
    for _ in range(SEEKS):
        rest = time.perf_counter() + 0.3
        while time.perf_counter() < rest:
            client.hear()
        began = time.perf_counter()
        client.speak(seek=chooser.uniform(0, seconds))
        client.wait_for(b'"recorded"')
        times.append(time.perf_counter() - began)
    return times


def videos(samples: Path, folder: Path) -> None:
    for name, (codec, options) in CODECS.items():
        encode(samples, clip := folder / f"{codec}.mp4", codec, options)
        memory = []
        for repeats in (2, 20):
            write_dataset(dataset := folder / f"{codec}_{repeats}", clip, repeats)
            # The same half minute of motion is played, so that only the video's length differs.
            with viewing(dataset, "--duration=33") as client:
                times = seek_times(client, 33)
                memory.append(client.viewer.memory_info().rss / 1e6)
        median = 1000 * statistics.median(times)
        show(
            f"{name}: a seek in the viewer",
            f"median {median:.0f} ms, worst {1000 * max(times):.0f} ms",
            "200 ms",
            median <= 200,
        )
        figure = f"{memory[0]:.0f} and {memory[1]:.0f} MB"
        show(f"{name}: the viewer, with 33 s and 333 s of video", figure, "flat", memory[1] < 1.05 * memory[0])


if __name__ == "__main__":
    if not os.environ.get("REENACT_SAMPLES"):
        print("Skipped: REENACT_SAMPLES names no folder of sample recordings.")
    else:
        with tempfile.TemporaryDirectory() as scratch:
            for benchmark in (audit, videos):
                benchmark(Path(os.environ["REENACT_SAMPLES"]), Path(scratch))
