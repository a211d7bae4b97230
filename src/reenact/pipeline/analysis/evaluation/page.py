"""An evaluation as one self-contained page."""

import base64
import io
from collections.abc import Callable, Sequence
from html import escape
from pathlib import Path
from string import Template

import numpy as np

from reenact.paths import config_dir
from reenact.pipeline.analysis.evaluation.ranking import conclusions
from reenact.pipeline.analysis.evaluation.results import Result, distinct, grouped, mean_of, tables
from reenact.pipeline.output import view_command

_MOST_MOTIONS = 40


def html_page(dataset: str, folder: Path, rows: Sequence[Result]) -> str:
    every, common, first = grouped(rows), grouped(rows, finished_by_all=True), rows[0].perturbation
    conditions, policies = (list(dict.fromkeys(key[place] for key in every)) for place in (0, 1))
    plots = [
        _bars("Faithful runs, %", conditions, policies, lambda *key: 100 * mean_of(every[key], "is_faithful"), 100)
    ]
    # Where no motion is finished by all, those plots would be empty.
    basis, which = (common, "finished by every policy") if common[first, policies[0]] else (every, "all runs")
    for kind in ("global", "local"):
        name = f"mpjpe_{kind}_mm"
        title = f"{kind.capitalize()} MPJPE in mm, {which}"
        plots.append(_bars(title, conditions, policies, lambda *key, name=name: mean_of(basis[key], name)))

    def of_motion(motion: str, policy: str) -> float:
        return mean_of([row for row in every[first, policy] if row.motion == motion and row.success], "mpjpe_global_mm")

    worst = sorted(rows, key=lambda row: (row.perturbation != first, row.success, -row.mpjpe_global_mm))
    motions = list(dict.fromkeys(row.motion for row in worst))[:_MOST_MOTIONS]
    plots.append(_bars(f"Global MPJPE in mm by motion, of the finished runs ({first})", motions, policies, of_motion))
    template = Template((config_dir() / "evaluation.html").read_text(encoding="utf-8"))
    return template.substitute(
        dataset=escape(dataset),
        conclusions="".join(f"<li>{escape(sentence)}</li>" for sentence in conclusions(rows)),
        view=_view_command(folder),
        means="".join(_means(title, table) for title, table in tables(rows).items()),
        plots="".join(plots),
        runs="".join(map(_run, sorted(distinct(rows), key=_worst_first))),
    )


def _worst_first(row: Result) -> tuple[bool, bool, float]:
    return row.success, row.is_faithful, -row.mpjpe_global_mm


def _view_command(folder: Path) -> str:
    return f"<code>{escape(view_command(folder))}</code>"


def _run(row: Result) -> str:
    errors = f"{row.mpjpe_global_mm:.0f}", f"{row.mpjpe_local_mm:.0f}"
    cells = _cells("td", [row.motion, row.policy, row.perturbation, str(row.seed), row.verdict, *errors])
    details = f"<td><p>{escape(row.finding)}</p>{_view_command(Path(row.folder))}</td>"
    return f'<tr class="{escape(row.verdict)}">{cells}{details}</tr>'


def _means(title: str, table: list[list[str]]) -> str:
    lines = [_cells("th", table[0]), *(_cells("td", row) for row in table[1:])]
    return f"<h2>{title}</h2><div><table>{''.join(f'<tr>{line}</tr>' for line in lines)}</table></div>"


def _cells(tag: str, texts: Sequence[str]) -> str:
    return "".join(f"<{tag}>{escape(text)}</{tag}>" for text in texts)


def _bars(
    title: str, groups: list[str], policies: list[str], value: Callable[..., float], most: float | None = None
) -> str:
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    with rc_context({"text.parse_math": False}):
        figure = Figure(
            (6, 1.3 + 0.2 * len(policies) + len(groups) * (0.1 + 0.16 * len(policies))), layout="constrained"
        )
        axes, thickness, bars = figure.subplots(), 0.8 / len(policies), []
        for place, policy in enumerate(policies):
            values = np.array([value(group, policy) for group in groups])
            bars.append(
                axes.barh(np.arange(len(groups)) - 0.4 + (place + 0.5) * thickness, np.nan_to_num(values), thickness)
            )
            axes.bar_label(
                bars[-1], ["-" if np.isnan(each) else f"{each:.0f}" for each in values], padding=2, fontsize=8
            )
        axes.set_yticks(range(len(groups)), [group[-36:] for group in groups])
        axes.set_xlim(0, 1.08 * (most or axes.get_xlim()[1]))
        axes.invert_yaxis()
        axes.spines[["top", "right"]].set_visible(False)
        figure.suptitle(title, fontsize=10)
        figure.legend(
            [each[0] for each in bars],
            [policy[-60:] for policy in policies],
            loc="outside lower center",
            frameon=False,
            fontsize=9,
        )
        figure.savefig(picture := io.BytesIO(), format="svg")
    return (
        f'<img alt="{escape(title)}" src="data:image/svg+xml;base64,{base64.b64encode(picture.getvalue()).decode()}">'
    )
