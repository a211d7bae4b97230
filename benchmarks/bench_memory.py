"""The peak memory of each process for a run, for one ten times as long, and for an hour."""

import contextlib
import re
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
import psutil
from harness import REENACT, show

from reenact import Trace

SECONDS = (13, 130)
VIDEO = {"render": "offline", "camera": "follow", "fps": 2}


def peaks(command: list[str]) -> dict[str, float]:
    """Megabytes by process, from the kernel's high-water mark."""
    found = {}
    with psutil.Popen([*REENACT, *command], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as parent:
        while parent.poll() is None:
            with contextlib.suppress(psutil.Error, OSError, TypeError):
                for process in (parent, *parent.children()):
                    node = re.search(r"ros\.nodes (\w+)", " ".join(process.cmdline()))
                    if node or process is parent:
                        peak = re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text())
                        found[node[1] if node else f"reenact {command[0]}"] = int(peak[1]) / 1024
            time.sleep(0.05)
    assert parent.returncode == 0
    return found


def main(folder: Path) -> None:
    runs = []
    for seconds in SECONDS:
        settings = {"controller": "tracker", "duration": seconds, **VIDEO}
        flags = [f"--{name}={value}" for name, value in settings.items()]
        arguments = [f"{name}:={value}" for name, value in settings.items()]
        alone = peaks(["replay", "sample:dance", *flags, f"--out={folder}/alone_{seconds}"])
        runs.append(
            alone | peaks(["ros2", "launch", "reenact", "replay.launch.py", *arguments, f"out:={folder}/{seconds}"])
        )
    assert "physics" in runs[0], "the nodes' processes were not recognised"
    for name, short in runs[0].items():
        long = runs[1][name]
        show(f"{name}, {SECONDS[0]} s and {SECONDS[1]} s", f"{short:.0f} and {long:.0f} MB", "600 MB", long < 600)


def an_hour(folder: Path) -> None:
    time = np.arange(0, 3600.1, 0.1)
    np.savetxt(path := folder / "hour.csv", np.c_[time, np.sin(time) / 2], "%.4f", ",", header="time,left_elbow_joint")
    flags = ["replay", str(path), "--controller=decoupled"]
    short, long = (
        peaks([*flags, f"--duration={s}", f"--out={folder}/hour_{s}"])["reenact replay"] for s in (360, 3600)
    )
    reference = Trace(folder / "hour_3600/episode_0").reference()
    size = sum(
        value.nbytes for value in (reference.joint_pos, reference.joint_vel, reference.root_pose, reference.root_vel)
    )
    show("reenact replay, 6 minutes and an hour", f"{short:.0f} and {long:.0f} MB", "600 MB", long < 600)
    show("of which the hour's reference", f"{size / 2**20:.0f} MB")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
        an_hour(Path(scratch))
