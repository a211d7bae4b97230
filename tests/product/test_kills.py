"""Seeded kills, at any moment from start-up to the last picture."""

import contextlib
import os
import random
import re
import signal
import time
from pathlib import Path

import pytest

from reenact import verify
from support.bags import decode_all, video_frames
from support.commands import wait_until

NODES = ["player", "retargeter", "controller", "physics", "recorder", "renderer"]
JOB = ("dataset:=sample:dance", "controller:=tracker", "duration:=4", "camera:=follow", "size:=64x36", "fps:=5")


@pytest.mark.parametrize("seed", [0, *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(1, 100))])
def test_a_kill_leaves_no_process_no_shared_memory_and_no_broken_file(graphs, seed):
    dice = random.Random(seed)
    shared_memory = set(Path("/dev/shm").glob("*"))
    graph = graphs(*JOB, "rate:=4", f"render:={dice.choice(['live', 'offline'])}")
    wait_until(lambda: len(graph.pids) == len(NODES), explain=lambda: graph.output)
    if dice.random() < 0.6:
        wait_until(graph.episode.exists, explain=lambda: graph.output)
    time.sleep(dice.uniform(0, 1.5))
    if graph.process.poll() is None:
        with contextlib.suppress(ProcessLookupError):
            os.kill(graph.pids[dice.choice(NODES)], signal.SIGKILL)
    graph.finish(status=None, seconds=60)

    assert graph.process.returncode in (0, 1), graph.output
    # Python itself prints one if it is told to stop before our first line runs.
    assert graph.output.count("Traceback") <= graph.output.count("KeyboardInterrupt"), graph.output
    # Other tests make semaphores with random names, which may contain a word as short as "dds".
    left = set(Path("/dev/shm").glob("*")) - shared_memory
    assert not [path for path in left if re.search("fastdds|fastrtps|cyclone|iceoryx", path.name, re.IGNORECASE)]
    assert not list(graph.out.rglob(".partial*"))
    if (graph.episode / "trace").exists():
        assert verify(graph.episode) == len(decode_all(graph.episode / "trace")["/sim/state"])
    assert all(map(video_frames, graph.out.rglob("*.mp4")))
