"""`--refine` beside plain TWIST2 on the first 10 s of the sample data's tracking suite; and the falls that it saves.

LAFAN1_G1 names a folder of G1 motions with falls, such as data/g1/samples of wbc-mjlab/wbc-mjlab.
"""

import json
import os
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any
from unittest.mock import patch

import mujoco
import numpy as np
from harness import show

import reenact
from reenact.control.policy.network import BoundNetwork
from reenact.planning.planner import Planner

SUITE = Path(os.environ["REENACT_SAMPLES"], "tracking_suite")
PICKS = Path(os.environ["REENACT_SAMPLES"], "arms/so101_normalised")
TARGETS = {"quick": (80, 25, 0.5), "thorough": (35, 19, 3.0)}
GLOBAL = "mpjpe_global_mm"
WINDOW_SECONDS, MOST_FALLS, CLIPS = 6, 6, ("fallAndGetUp*", "fight*", "sprint*")


def replayed(motions: Any, **settings: Any) -> tuple[list[dict[str, Any]], float]:
    """The reports, and the wall time of the whole call for a second of motion."""
    with tempfile.TemporaryDirectory() as out:
        began = time.perf_counter()
        folders = reenact.replay(motions, out=out, **{"controller": "twist2"} | settings)
        seconds, reports = (
            time.perf_counter() - began,
            [json.loads((each / "report.json").read_text()) for each in folders],
        )
    return reports, 50 * seconds / sum(report["frames"] for report in reports)


def mean(reports: list[dict[str, Any]], key: str) -> float:
    return float(np.mean([report["tracking"][key] for report in reports]))


def suite() -> None:
    plain, plain_seconds = replayed(SUITE, episode="all", duration=10)
    for effort, (most_global, most_local, most_seconds) in TARGETS.items():
        reports, seconds = replayed(SUITE, episode="all", duration=10, refine=effort)
        stood = sum(report["success"] for report in reports)
        show(f"{effort}: motions that stay up", f"{stood} of {len(reports)}", "all", stood == len(reports))
        for kind, limit in (("global", most_global), ("local", most_local)):
            own, peer = (mean(each, f"mpjpe_{kind}_mm") for each in (reports, plain))
            show(f"{effort}: {kind} MPJPE", f"{own:.1f} mm (plain {peer:.1f})", f"{limit} mm", own <= limit)
        worse = sum(
            own["tracking"][GLOBAL] > peer["tracking"][GLOBAL] for own, peer in zip(reports, plain, strict=True)
        )
        show(f"{effort}: motions that are worse than plain", str(worse), "0", not worse)
        jitter = mean(reports, "acceleration_error_mm") / mean(plain, "acceleration_error_mm")
        show(f"{effort}: acceleration error against plain", f"{jitter:.2f}x", "1.2x", jitter <= 1.2)
        figure = f"{seconds:.2f} s ({seconds / plain_seconds:.0f}x plain)"
        show(f"{effort}: wall time for a second of motion", figure, f"{most_seconds} s", seconds <= most_seconds)


def moved_cube() -> None:
    """The episodes in which the SO-101 lifts a cube that is placed for it, with that cube 2 cm away."""
    cube = {"size": [0.0125] * 3, "position": [0.3, 0, 0.0125], "mass": 0.02}
    keys = {"firm_contacts": True, "objects": {"cube": cube}, "success": {"task": {"object": "cube", "lift_m": 0.03}}}
    with tempfile.TemporaryDirectory() as folder:
        (scene := Path(folder, "pick.yaml")).write_text(json.dumps(keys))
        pick = partial(replayed, PICKS, controller="pd", source="action", scene=scene, place="cube")
        lifts = ",".join(str(report["episode"]) for report in pick(episode="all")[0] if report["success"])
        for refine in ("off", "quick"):
            runs = [pick(episode=lifts, perturb="objects=0.02", seed=seed, refine=refine) for seed in range(4)]
            done = [report["success"] for reports, _ in runs for report in reports]
            seconds = np.mean([seconds for _, seconds in runs])
            show(f"{refine}: the moved cube is lifted", f"{sum(done)} of {len(done)}, {seconds:.2f} s for a second")


def timed(function: Callable[..., Any], total: list[float]) -> Callable[..., Any]:
    def call(*arguments: Any) -> Any:
        began, result = time.perf_counter(), function(*arguments)
        total[0] += time.perf_counter() - began
        return result

    return call


def threads() -> None:
    for effort, duration in (("quick", 10), ("thorough", 3)):
        seconds = dict[int, list[float]]()
        for count in (1, 2) * 3:
            with patch.object(Planner, "plan", timed(Planner.plan, search := [0.0])):
                replayed(SUITE, episode=1, duration=duration, refine=effort, threads=count)
            seconds.setdefault(count, []).extend(search)
        ratio = min(seconds[1]) / min(seconds[2])
        show(f"{effort}: two threads against one", f"{ratio:.2f}x", "1.7x", ratio >= 1.7)
        with (
            patch.object(Planner, "plan", timed(Planner.plan, search := [0.0])),
            patch.object(mujoco, "mj_step", timed(mujoco.mj_step, engines := [0.0])),
            patch.object(BoundNetwork, "__call__", timed(BoundNetwork.__call__, engines)),
        ):
            replayed(SUITE, episode=1, duration=duration, refine=effort, threads=1)
        share = engines[0] / search[0]
        show(f"{effort}: share of the search in MuJoCo and ONNX Runtime", f"{share:.0%}", "80%", share >= 0.8)


def falls() -> None:
    """Each clip is cut into windows, which start at rest in their first pose."""
    if not (folder := os.environ.get("LAFAN1_G1")):
        show("falls that are saved", "not measured: set LAFAN1_G1")
        return
    for file in sorted(file for pattern in CLIPS for file in Path(folder).glob(pattern)):
        clip, length, windows = reenact.open_dataset(file)[0], 30 * WINDOW_SECONDS, []
        for start in range(0, clip.frames - length, length):
            series = {name: getattr(clip, name)[start : start + length] for name in ("joint_pos", "root_pose")}
            windows.append(replace(clip, index=len(windows), time=clip.time[:length], **series))
        fell = [window for window, report in zip(windows, replayed(windows)[0], strict=True) if not report["success"]]
        tried = fell[:MOST_FALLS]
        saved = sum(report["success"] for report in replayed(tried, refine="thorough")[0]) if fell else 0
        show(f"{file.name}: {len(fell)} of {len(windows)} windows fall", f"{saved} of the first {len(tried)} saved")


if __name__ == "__main__":
    for part in (suite, moved_cube, threads, falls):
        if part.__name__ in (sys.argv[1:] or [part.__name__]):
            part()
