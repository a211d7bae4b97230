"""Whole-body motion with objects and on terrain, in physics under the planner. body_cases.py names the data.

    python benchmarks/bench_objects.py [2] [0.1] [climbs] [held-out]

The first two are the objects' masses in kg. `held-out` plays six clips that were not used in development, at 2 kg.
"""

import contextlib
import io
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np
from body_cases import ROOT, TERRAIN_SCALE, climb, with_furniture, with_objects
from harness import report_of, show

import reenact
from reenact.pipeline.analysis.verify import verify


def planned(settings: dict[str, Any], scratch: Path) -> tuple[dict[str, Any], float]:
    """The report, and the wall time for a second of the motion that was played."""
    began = time.perf_counter()
    with contextlib.redirect_stderr(io.StringIO()):
        (folder,) = reenact.replay(**settings, controller="planner", out=tempfile.mkdtemp(dir=scratch))
    seconds = time.perf_counter() - began
    verify(folder)
    return (report := report_of(folder.parent)), seconds * 50 / report["frames"]


def objects(cases: dict[str, dict[str, Any]], mass: float, scratch: Path) -> None:
    """By SBTO's rule: the robot stays up, and the object's mean errors are under 10 cm and 25°."""
    passes, times = [], []
    for name, settings in cases.items():
        report, seconds = planned(settings | {"object_mass": mass}, scratch)
        (errors,) = report["tracking"]["objects"].values()
        mean, most, turn = (
            errors["position_error_mean_m"],
            errors["position_error_max_m"],
            errors["rotation_error_mean_deg"],
        )
        passes.append(report["success"] and mean < 0.1 and turn < 25)
        times.append(seconds)
        figures = f"{100 * mean:.1f} and {100 * most:.1f} cm, {turn:.0f}°, {report['verdict']}, {seconds:.1f} s"
        if name.startswith("sample"):
            show(f"{mass:g} kg, {name}", figures, "3 and 8 cm", mean <= 0.03 and most <= 0.08)
        else:
            show(f"{mass:g} kg, {name}", figures + ("" if passes[-1] else ", fails"))
    show(f"{mass:g} kg: succeed", f"{sum(passes)} of {len(passes)}", "85%", bool(np.mean(passes) >= 0.85))
    show(
        f"{mass:g} kg: wall time for a second, mean and most",
        f"{np.mean(times):.1f} and {max(times):.1f} s",
        "10 s",
        max(times) <= 10,
    )


def climbs(scratch: Path) -> None:
    for name, scale in (
        ("OmniRetarget's terrain", TERRAIN_SCALE),
        ("the full-size terrain", 1.0),
        ("inferred supports", None),
    ):
        runs = [planned(climb(number, scratch, scale), scratch) for number in range(5)]
        errors = [report["tracking"]["mpjpe_global_mm"] for report, _ in runs if report["success"]]
        listed = ", ".join(f"{each:.0f}" for each in errors)
        figures = (
            f"{len(errors)} of 5 finish, within {listed} mm, in {np.mean([each for _, each in runs]):.1f} s a second"
        )
        show(f"climbs on {name}", figures, "4 within 40 mm", sum(each <= 40 for each in errors) >= 4)


if __name__ == "__main__":
    if not ROOT.is_dir():
        print("Skipped: BODY_DATA is not set.")
        sys.exit()
    with tempfile.TemporaryDirectory() as folder:
        for word in sys.argv[1:] or ("2", "0.1", "climbs", "held-out"):
            if word == "climbs":
                climbs(Path(folder))
            elif word == "held-out":
                objects(with_furniture(slice(4, 7)), 2, Path(folder))
            else:
                objects(with_objects(Path(folder)), float(word), Path(folder))
