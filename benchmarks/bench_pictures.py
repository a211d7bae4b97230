"""Pictures a second in a LeRobot export of an SO-101's front and wrist cameras. It needs REENACT_SAMPLES."""

import json
import os
import tempfile
import time
from pathlib import Path

from harness import run, show

CAMERAS = ("--camera", "front,wrist_cam", "--size", "320x240", "--fps", 30)

if __name__ == "__main__":
    dataset = Path(os.environ["REENACT_SAMPLES"], "arms/so101_normalised")
    with tempfile.TemporaryDirectory() as scratch:
        played, out = Path(scratch, "run"), Path(scratch, "out")
        run("replay", dataset, "--episode", "all", "--source", "action", "--controller", "pd", "--out", played)
        began, cpu = time.perf_counter(), sum(os.times()[2:4])
        run("export", played, "--to", "lerobot", "--episode", "0-6", *CAMERAS, "--out", out)
        seconds, cpu = time.perf_counter() - began, sum(os.times()[2:4]) - cpu
        pictures = 2 * json.loads((out / "meta/info.json").read_text())["total_frames"]
    show(f"export of {pictures:,} pictures", f"{pictures / seconds:.0f} a second", "180", pictures / seconds >= 180)
    show("processor time for a picture", f"{1000 * cpu / pictures:.1f} ms, on {cpu / seconds:.1f} cores")
