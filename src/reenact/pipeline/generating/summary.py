"""Writing generate.json, and a plot of the objects' placements that reveals any bias."""

import json
from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np

from reenact.files import staged, write_json
from reenact.trace.folders import episode_folder
from reenact.trace.report import read_report

SUMMARY, PLOT = "generate.json", "generate.png"
_KINDS = {
    "succeeded at once": ((True, True), "o", "tab:blue"),
    "succeeded after the search": ((True, False), "^", "tab:orange"),
    "failed": ((False, False), "x", "tab:red"),
}


def write_summary(run: Path, count: int) -> Path:
    rows, verdicts = list[dict[str, Any]](), Counter[str]()
    for number in range(count):
        report = read_report(episode_folder(run, number))
        about = {"episode": number, "source_episode": report["generate"]["source_episode"]}
        rows += [about | attempt for attempt in report["generate"]["attempts"]]
        verdicts[report["verdict"]] += 1
    summary = {
        "episodes": count,
        "attempts": len(rows),
        "success_rate": count / len(rows),
        "success_rate_without_search": sum(row["without_search"] for row in rows) / len(rows),
        "verdicts": dict(verdicts),
        "placements": rows,
    }
    with staged(run / PLOT) as draft:
        _plot(rows, draft)
    write_json(run / SUMMARY, summary)
    return run / SUMMARY


def described(file: Path) -> str:
    summary = json.loads(file.read_bytes())
    verdicts = ", ".join(f"{count} {name}" for name, count in sorted(summary["verdicts"].items()))
    return (
        f"{summary['episodes']} episodes ({verdicts}) from {summary['attempts']} attempts: "
        f"{summary['success_rate']:.0%} succeeded, and {summary['success_rate_without_search']:.0%} without the search."
        f"\n  {file}\n  {file.with_name(PLOT)}"
    )


def _plot(rows: list[dict[str, Any]], path: Path) -> None:
    from matplotlib.figure import Figure

    names = list(dict.fromkeys(name for row in rows for name in row["objects"]))
    figure = Figure((10, 0.6 + 4 * len(names)), layout="constrained")
    for name, (places, turns) in zip(names, figure.subplots(len(names), 2, squeeze=False), strict=True):
        for label, (kind, marker, colour) in _KINDS.items():
            own = [
                row["objects"][name]
                for row in rows
                if name in row["objects"] and (row["success"], row["without_search"]) == kind
            ]
            x, y, turn = np.reshape(own, (-1, 3)).T
            places.scatter(x, y, 16, colour, marker=marker, label=label)
            turns.scatter(np.hypot(x, y), turn, 16, colour, marker=marker)
        places.set(xlabel="x, m", ylabel="y, m", aspect="equal")
        places.set_title(name, parse_math=False)
        turns.set(xlabel="distance from the robot, m", ylabel="turn, degrees")
    figure.legend(*places.get_legend_handles_labels(), loc="outside upper center", ncols=3)
    figure.savefig(path, dpi=100)
