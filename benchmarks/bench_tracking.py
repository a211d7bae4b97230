"""How closely `auto` follows the first 10 s of each motion in a folder.

bench_tracking.py [FOLDER]    (default: tracking_suite in REENACT_SAMPLES)
"""

import os
import sys
import tempfile
from collections import Counter
from pathlib import Path

import numpy as np
from harness import report_of, run, show


def main(motions: Path, out: Path) -> None:
    run("replay", motions, "--episode", "all", "--duration", 10, "--out", out)
    reports = [report_of(out, episode) for episode in range(len(list(out.glob("episode_*"))))]
    stood = sum(report["success"] for report in reports)
    show(
        f"motions that stay up under {reports[0]['controller']}",
        f"{stood} of {len(reports)}",
        "all",
        stood == len(reports),
    )
    for name, limit in (("global", 350), ("local", 32)):
        mean = np.mean([report["tracking"][f"mpjpe_{name}_mm"] for report in reports])
        show(f"mean {name} MPJPE", f"{mean:.1f} mm", f"{limit} mm", mean <= limit)
    show("mean joint error", f"{np.mean([report['tracking']['joint_error_mean_rad'] for report in reports]):.3f} rad")
    show("verdicts", ", ".join(f"{count} {name}" for name, count in Counter(r["verdict"] for r in reports).items()))


if __name__ == "__main__":
    folder = Path(sys.argv[1]) if sys.argv[1:] else Path(os.environ.get("REENACT_SAMPLES", ""), "tracking_suite")
    if folder.is_dir():
        with tempfile.TemporaryDirectory() as scratch:
            main(folder, Path(scratch))
    else:
        show("tracking errors", "not measured: give a folder of G1 motions, or set REENACT_SAMPLES")
