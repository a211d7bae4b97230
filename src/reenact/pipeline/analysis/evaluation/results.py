"""An evaluation's rows, and their means."""

import csv
import io
from collections.abc import Sequence
from dataclasses import astuple, dataclass, fields
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from reenact.data import Outcome
from reenact.data.text import as_cell
from reenact.settings.perturb import parse_perturbations
from reenact.trace.report import migrated

VERDICTS = ("faithful", "review", "failed")
MEASURES = {
    "mpjpe_global_mm": "global mm",
    "mpjpe_local_mm": "local mm",
    "velocity_error_mm": "velocity mm/frame",
    "acceleration_error_mm": "acceleration mm/frame²",
}


@dataclass(frozen=True)
class Result:
    """The result of one run. Its errors cover only the frames that were played, which a fall cuts short."""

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
    """The value of --refine."""
    finding: str = ""
    """The worst finding that makes the run fail or need review."""

    @property
    def is_faithful(self) -> bool:
        return self.verdict == "faithful"

    @classmethod
    def of(
        cls, motion: str, policy: str, perturbation: str, seed: int, folder: Path, report: dict[str, Any]
    ) -> "Result":
        outcome = msgspec.convert(migrated(report) | {"ticks": report["frames"]}, Outcome)
        values = {name: report["tracking"].get(name, np.nan) for name in MEASURES}
        values |= {name: report[name] for name in ("success", "episode", "frames")}
        worst = next((f"{each.kind}: {each.text}" for each in outcome.major_findings), "")
        values |= {"verdict": outcome.verdict, "finding": worst}
        values |= {name: report.get(name) or "" for name in ("failure", "refined")}
        return cls(motion, policy, perturbation, seed, **values, folder=str(folder))


def distinct(rows: Sequence[Result]) -> list[Result]:
    """Return each run once. Without a perturbation, one run represents every seed."""
    return [row for row in rows if not row.seed or parse_perturbations(row.perturbation)]


def grouped(rows: Sequence[Result], *, finished_by_all: bool = False) -> dict[tuple[str, str], list[Result]]:
    """Group the runs by perturbation and policy.

    `finished_by_all` drops the motions and seeds that any policy failed.
    """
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


def standing(runs: Sequence[Result]) -> tuple[float, float]:
    """Return the fractions of finished and of faithful runs, which outrank any error."""
    return mean_of(runs, "success"), mean_of(runs, "is_faithful")


def ranked(rows: Sequence[Result]) -> list[tuple[str, str]]:
    """Return the keys of `grouped`, sorted within each perturbation by standing and then by error."""
    every, conditions = grouped(rows), list(dict.fromkeys(row.perturbation for row in rows))

    def place(key: tuple[str, str]) -> tuple[float, ...]:
        # The error only breaks ties, so compare it over the runs that all tied policies finished.
        level = [each for each in every if each[0] == key[0] and standing(every[each]) == standing(every[key])]
        common = grouped([row for each in level for row in every[each]], finished_by_all=True).get(key)
        error = mean_of(common or every[key], "mpjpe_global_mm")
        return conditions.index(key[0]), *(-share for share in standing(every[key])), error

    return sorted(every, key=place)


def tables(rows: Sequence[Result]) -> dict[str, list[list[str]]]:
    """Return the summary tables by title, each with a heading row and the best policy first."""
    every, common, order = grouped(rows), grouped(rows, finished_by_all=True), ranked(rows)
    verdicts = list(dict.fromkeys([*VERDICTS, *(row.verdict for row in rows)]))

    def counts(own: list[Result]) -> list[str]:
        return [str(sum(row.verdict == verdict for row in own)) for verdict in verdicts]

    def errors(own: list[Result]) -> list[str]:
        return [f"{mean_of(own, name):.{1 if name.startswith('mpjpe') else 2}f}" if own else "-" for name in MEASURES]

    start, rest = ["perturbation", "policy", "runs"], list(MEASURES.values())
    budgets = {row.refined for row in rows}  # The planner has a budget even if the others are not refined.
    refined = f", with --refine {rows[0].refined}" if rows[0].refined and len(budgets) == 1 else ""
    return {
        f"All runs, each up to its end or its fall{refined}": [
            [*start, "finished", *rest, *verdicts],
            *(
                [*key, str(len(own)), f"{mean_of(own, 'success'):.0%}", *errors(own), *counts(own)]
                for key in order
                for own in [every[key]]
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
