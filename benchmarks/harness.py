"""What the benchmarks share: running the command line, and printing a figure beside its target."""

import json
import subprocess
import sys
from pathlib import Path
from typing import Any

REENACT = [sys.executable, "-m", "reenact"]


def run(*arguments: object) -> None:
    subprocess.run([*REENACT, *map(str, arguments)], check=True, capture_output=True)


def report_of(run_folder: Path, episode: int = 0) -> dict[str, Any]:
    return json.loads((run_folder / f"episode_{episode}" / "report.json").read_text())


def show(what: str, figure: str, target: str = "", met: bool = True) -> None:
    verdict = f"  (target {target}: {'met' if met else 'MISSED'})" if target else ""
    print(f"{what:<58}{figure}{verdict}", flush=True)
