"""An evaluation's rows, and their means."""

import csv
import io
from collections.abc import Sequence
from dataclasses import astuple, dataclass, fields
from pathlib import Path
from typing import Any

import numpy as np

from reenact.data.text import as_cell
from reenact.settings.perturb import parse_perturbations

MEASURES = {
    "mpjpe_global_mm": "global mm",
    "mpjpe_local_mm": "local mm",
    "velocity_error_mm": "velocity mm/frame",
    "acceleration_error_mm": "acceleration mm/frame²",
}


@dataclass(frozen=True)
class Result:
    """One run. Its errors are over the frames that it played, which in a fall are not all."""

    motion: str
    policy: str
    perturbation: str
    seed: int
    success: bool
    mpjpe_global_mm: float
    mpjpe_local_mm: float
    velocity_error_mm: float
    acceleration_error_mm: float
    episode: int
    frames: int
    verdict: str
    failure: str
    folder: str
    refined: str = ""
    """The effort of --refine."""

    @classmethod
    def of(
        cls, motion: str, policy: str, perturbation: str, seed: int, folder: Path, report: dict[str, Any]
    ) -> "Result":
        values = {name: report["tracking"].get(name, np.nan) for name in MEASURES}
        values |= {name: report[name] for name in ("success", "episode", "frames", "verdict")}
        values |= {name: report.get(name) or "" for name in ("failure", "refined")}
        return cls(motion, policy, perturbation, seed, **values, folder=str(folder))


def distinct(rows: Sequence[Result]) -> list[Result]:
    """Each run once. Without a perturbation, one run stands for every seed."""
    return [row for row in rows if not row.seed or parse_perturbations(row.perturbation)]


def grouped(rows: Sequence[Result], *, finished_by_all: bool = False) -> dict[tuple[str, str], list[Result]]:
    """By perturbation and policy. With `finished_by_all`, only the motions and seeds on which no policy failed."""
    failed = {(row.motion, row.perturbation, row.seed) for row in rows if finished_by_all and not row.success}
    groups: dict[tuple[str, str], list[Result]] = {}
    for perturbation in dict.fromkeys(row.perturbation for row in rows):
        groups |= {(perturbation, row.policy): [] for row in rows}
    for row in distinct(rows):
        if (row.motion, row.perturbation, row.seed) not in failed:
            groups[row.perturbation, row.policy].append(row)
    return groups


def mean_of(rows: Sequence[Result], measure: str) -> float:
    return float(np.mean([getattr(row, measure) for row in rows])) if rows else np.nan


def tables(rows: Sequence[Result]) -> dict[str, list[list[str]]]:
    """By title, each with its heading. The policy that succeeds most, and then errs least, is first."""
    every, common = grouped(rows), grouped(rows, finished_by_all=True)
    conditions = list(dict.fromkeys(row.perturbation for row in rows))
    order = sorted(
        every,
        key=lambda key: (
            conditions.index(key[0]),
            -mean_of(every[key], "success"),
            mean_of(common[key] or every[key], "mpjpe_global_mm"),
        ),
    )

    def errors(own: list[Result]) -> list[str]:
        return [f"{mean_of(own, name):.{1 if name.startswith('mpjpe') else 2}f}" if own else "-" for name in MEASURES]

    start, rest = ["perturbation", "policy", "runs"], list(MEASURES.values())
    refined = f", with --refine {rows[0].refined}" if rows[0].refined else ""
    return {
        f"All runs, each up to its end or its fall{refined}": [
            [*start, "success", *rest],
            *(
                [*key, str(len(every[key])), f"{mean_of(every[key], 'success'):.0%}", *errors(every[key])]
                for key in order
            ),
        ],
        f"Only the motions that every policy finished{refined}": [
            [*start, *rest],
            *([*key, str(len(common[key])), *errors(common[key])] for key in order),
        ],
    }


def text_table(rows: Sequence[Result]) -> str:
    lines = []
    for title, table in tables(rows).items():
        widths = [max(map(len, column)) for column in zip(*table, strict=True)]
        aligned = [[f"{cell:{'<' if n < 2 else '>'}{widths[n]}}" for n, cell in enumerate(row)] for row in table]
        lines += [f"{title}:", *("  ".join(row) for row in aligned), ""]
    return "\n".join(lines)


def spreadsheet(rows: Sequence[Result]) -> str:
    def cell(value: object) -> object:
        return as_cell(value) if isinstance(value, str) else round(value, 3) if isinstance(value, float) else value

    text = io.StringIO()
    csv.writer(text).writerows([[field.name for field in fields(Result)], *(map(cell, astuple(row)) for row in rows)])
    return text.getvalue()
