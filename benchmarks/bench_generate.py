"""Transfer between arms, and `reenact generate`, on the sample SO-101 picks and on robosuite's demonstrations.

    python benchmarks/bench_generate.py [transfer] [rates] [speed]

ROBOSUITE_ASSETS names `robosuite/models/assets` of robosuite at commit 8cd1f48, which has the demonstrations.
"""

import contextlib
import io
import json
import os
import resource
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

from harness import report_of, run, show

import reenact
from reenact.pipeline.analysis.verify import verify

ARMS = ("panda", "ur5e", "xarm7", "piper_single")
PICK = """
firm_contacts: true
objects: {cube: {size: [0.0125, 0.0125, 0.0125], position: [0.3, 0, 0.0125], mass: 0.02}}
success: {task: {object: cube, lift_m: 0.03}}
"""
SPREAD = {"spread_m": 0.08, "spread_deg": 45, "seed": 1}


def demonstrations(scratch: Path) -> dict[str, dict[str, Any]]:
    (scratch / "pick.yaml").write_text(PICK)
    pick = {
        "dataset": Path(os.environ["REENACT_SAMPLES"], "arms/so101_normalised"),
        "scene": scratch / "pick.yaml",
        "place": "cube",
    }
    found = {f"SO-101 pick {number}": pick | {"episode": number} for number in range(7)}
    if assets := os.environ.get("ROBOSUITE_ASSETS"):
        for task in ("lift", "stack", "pick-place", "nut-assembly"):
            found[task] = {"dataset": Path(assets, "demonstrations", task, "demo.hdf5"), "assets": assets}
    return found


def transfer(found: dict[str, dict[str, Any]], scratch: Path) -> None:
    for name, settings in found.items():
        words, successes = [], 0
        for arm in ARMS:
            with contextlib.redirect_stderr(io.StringIO()):
                (folder,) = reenact.replay(robot=arm, out=tempfile.mkdtemp(dir=scratch), **settings)
            verify(folder)
            report = report_of(folder.parent, settings.get("episode", 0))
            words.append(f"{report['verdict']} ({report['transfer']['rehearsals']})")
            successes += report["success"]
        show(f"{name} on {', '.join(ARMS)}", "  " + ", ".join(words), "all succeed", successes == len(ARMS))


def generated(settings: dict[str, Any], count: int, scratch: Path) -> tuple[dict[str, Any], float]:
    out, began = tempfile.mkdtemp(dir=scratch), time.perf_counter()
    flags = [f"--{name.replace('_', '-')}={value}" for name, value in (settings | SPREAD).items() if name != "dataset"]
    run("generate", settings["dataset"], *flags, "--count", count, "--jobs", 2, "--out", out)
    return json.loads(Path(out, "generate.json").read_text()), time.perf_counter() - began


def rates(found: dict[str, dict[str, Any]], scratch: Path) -> None:
    """The nut is the demonstration's first, in its first 23 s."""
    for name, count, least in (
        ("SO-101 pick 0", 100, 0.95),
        ("lift", 40, 0.95),
        ("stack", 40, 0.95),
        ("nut-assembly", 40, 0.8),
    ):
        if name in found:
            summary, seconds = generated(found[name] | ({"duration": 23} if "nut" in name else {}), count, scratch)
            rate = summary["success_rate"]
            show(f"{name}: of {summary['attempts']} attempts succeed", f"{rate:.0%}", f"{least:.0%}", rate >= least)
            show(f"{name}: without the search", f"{summary['success_rate_without_search']:.0%}")
            show(f"{name}: verdicts, and seconds for an episode", f"{summary['verdicts']}, {seconds / count:.2f}")


def speed(found: dict[str, dict[str, Any]], scratch: Path) -> None:
    for count in (100, 1000):
        seconds = generated(found["SO-101 pick 0"], count, scratch)[1] / count
        show(f"{count} picks: the whole command, for each", f"{seconds:.2f} s", "1 s", seconds <= 1)
        show(
            f"{count} picks: the largest process",
            f"{resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024:.0f} MB",
        )


if __name__ == "__main__":
    if "REENACT_SAMPLES" not in os.environ:
        print("Skipped: REENACT_SAMPLES is not set.")
        sys.exit()
    with tempfile.TemporaryDirectory() as folder:
        for part in (speed, rates, transfer):
            if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
                part(demonstrations(Path(folder)), Path(folder))
