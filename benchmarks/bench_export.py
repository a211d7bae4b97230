"""`export --keep-source` of 200 episodes against 2,000, and the check of a long video's coverage."""

import os
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from harness import run, show

from reenact import open_dataset
from reenact.datasets.video_coverage import video_findings
from support.arms import arm_urdf, saved, swings, write_dataset

ROWS = 30


def export_seconds(folder: Path, episodes: int) -> float:
    """Processor time, for a LeRobot v3 dataset whose episodes share one data file and one video."""
    motions = [dict.fromkeys(("observation.state", "action"), swings(ROWS, phase=n % 7)) for n in range(episodes)]
    dataset = write_dataset(folder / "dataset", *motions, names=["shoulder", "elbow"], codec="libx264")
    episode, began = open_dataset(dataset)[0], time.perf_counter()
    assert not video_findings(episode)
    show(f"coverage of a video of {ROWS * episodes:,} frames", f"{time.perf_counter() - began:.2f} s")
    robot = saved(folder / "arm.urdf", arm_urdf())
    run("replay", dataset, "--robot", robot, "--episode", "all", "--out", folder / "run")
    named, began = f"0-{episodes - 1}", sum(os.times()[2:4])
    run("export", folder / "run", "--to", "lerobot", "--keep-source", "--episode", named, "--out", folder / "out")
    show(f"export --keep-source, {episodes:,} episodes", f"{(seconds := sum(os.times()[2:4]) - began):.1f} CPU s")
    return seconds


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        few, many = (export_seconds(Path(scratch, str(count)), count) for count in (200, 2000))
    show("ten times the episodes", f"{many / few:.1f}x as long", "at most 11x", many / few <= 11)
