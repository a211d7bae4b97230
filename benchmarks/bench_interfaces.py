"""Each search through the Python API, the command line and `ros2 launch`, on a small and a large input.

The peer is the same call in a warm Python process, so the ratios show what starting up and the graph add.
"""

import contextlib
import io
import os
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from harness import run, show

import reenact

SAMPLES = Path(os.environ["REENACT_SAMPLES"])
DANCE, JUMPS = {"dataset": "sample:dance", "start": 60}, {"dataset": SAMPLES / "human/bvh/cmu_01_01_jumps.bvh"}
GRASP = {"dataset": SAMPLES / "clips/dexycb", "controller": "pd", "hands": "wuji", "refine": "quick"}
LIFT, ARMS = {"dataset": "sample:lift", "robot": "ur5e"}, {"dataset": SAMPLES / "arms/so101_bimanual_degrees"}
# The command, its settings, and what the small and the large input change.
CASES: dict[str, tuple[str, dict[str, Any], dict[str, Any], dict[str, Any]]] = {
    "planner, G1": ("replay", DANCE | {"controller": "planner"}, {"duration": 1}, {"duration": 15}),
    "refined tracker": ("replay", DANCE | {"refine": "quick"}, {"duration": 1}, {"duration": 15}),
    "a person on a T1": ("replay", JUMPS | {"robot": "t1"}, {"duration": 1}, {"duration": 10}),
    "grasp": ("replay", GRASP, {"episode": "4"}, {"episode": "4-9"}),
    "transfer": ("replay", LIFT, {"episode": "2"}, {"episode": "all"}),
    "generate": ("generate", LIFT | {"episode": "2"}, {"count": 1}, {"count": 20}),
    "fit": ("fit", ARMS, {"episode": "20", "held_out": "21"}, {"episode": "20-25"}),
}


def in_python(command: str, settings: dict[str, Any]) -> None:
    with contextlib.redirect_stderr(io.StringIO()):
        getattr(reenact, command)(**settings)


def as_command(command: str, settings: dict[str, Any]) -> None:
    flags = [f"--{name.replace('_', '-')}={value}" for name, value in settings.items() if name != "dataset"]
    run(command, settings["dataset"], *flags)


def as_graph(_: str, settings: dict[str, Any]) -> None:
    arguments = [f"{name}:={value}" for name, value in settings.items()]
    run("ros2", "launch", "reenact", "replay.launch.py", "render:=none", *arguments)


def seconds(interface: Callable[[str, dict[str, Any]], None], command: str, settings: dict[str, Any]) -> float:
    with tempfile.TemporaryDirectory() as folder:
        began = time.perf_counter()
        interface(command, settings | {"out": Path(folder, "arm.yaml" if command == "fit" else "run")})
        return time.perf_counter() - began


if __name__ == "__main__":
    for name, (command, shared, small, large) in CASES.items():
        seconds(in_python, command, shared | small)
        for size in (small, large):
            warm, figures = seconds(in_python, command, shared | size), []
            for interface in (as_command, as_graph) if command == "replay" else (as_command,):
                taken = seconds(interface, command, shared | size)
                figures.append(f"{interface.__name__.removeprefix('as_')} {taken:.1f} s, {taken / warm:.1f}×")
            show(
                f"{name}, {' '.join(map(str, next(iter(size.items()))))}", f"Python {warm:.1f} s; {'; '.join(figures)}"
            )
