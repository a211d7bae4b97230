"""An audit as one self-contained page, and as a spreadsheet."""

import base64
import csv
import io
import shlex
from collections.abc import Sequence
from html import escape
from pathlib import Path
from string import Template

from reenact.data.text import as_cell, plain_number
from reenact.paths import config_dir
from reenact.pipeline.analysis.audit.row import Row
from reenact.settings import format_episodes

_PLOT = (240, 64)
# Scripts may read them by position, so a new one goes last.
_COLUMNS = ["episode", "robot", "verdict", "reasons", "details", "task", "seconds", "measure", "worst", "worst_at"]
_COLUMNS += ["view", "file", "perturbation", "refine"]


def passing(rows: Sequence[Row]) -> dict[str, str]:
    """By robot: how many pass, and the flag that picks them."""
    summary = {}
    for robot in dict.fromkeys(row.robot for row in rows):
        own = [row for row in rows if row.robot == robot]
        good = [row.episode for row in own if not row.reasons]
        summary[robot] = f"{len(good)} of {len(own)} pass" + (f": --episode {format_episodes(good)}" if good else "")
    return summary


def spreadsheet(rows: Sequence[Row]) -> str:
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(_COLUMNS)
    for row in rows:
        reasons, details = "; ".join(row.reasons), "; ".join(map(str, row.findings))
        worst = f"{max(row.curve):.4f}" if row.curve else ""
        cells = [row.robot, row.verdict, reasons, details, row.task, f"{row.seconds:.2f}", row.measure, worst]
        cells += [f"{row.worst_at:.2f}", _view_command(row), row.file, row.perturbation, row.refine]
        writer.writerow([row.episode, *map(as_cell, cells)])
    return text.getvalue()


def html_page(dataset: str, rows: Sequence[Row]) -> str:
    summary = "".join(
        f"<li><b>{escape(robot)}</b> <code>{escape(text)}</code></li>" for robot, text in passing(rows).items()
    )
    # One scale for each measure, so that rows can be compared by eye.
    tops = dict.fromkeys((row.measure for row in rows), 0.0)
    for row in rows:
        tops[row.measure] = max(tops[row.measure], *row.curve, 0)
    body = "\n".join(_table_row(row, tops[row.measure]) for row in rows)
    template = Template((config_dir() / "audit.html").read_text(encoding="utf-8"))
    return template.substitute(dataset=escape(dataset), summary=summary, rows=body)


def _view_command(row: Row) -> str:
    return shlex.join(["reenact", "view", str(Path(row.folder).absolute())]) if row.folder else ""


def _table_row(row: Row, top: float) -> str:
    findings = "".join(f"<li>{escape(str(finding))}</li>" for finding in row.findings)
    pictures = {"The worst moment": row.thumbnail, "The recorded video at that moment": row.recorded}
    sources = {text: base64.b64encode(jpeg).decode() for text, jpeg in pictures.items() if jpeg}
    picture = "".join(f'<img src="data:image/jpeg;base64,{source}" alt="{text}">' for text, source in sources.items())
    picture = picture and f"<figure>{picture}</figure><small>at {row.worst_at:.2f} s</small>"
    cells = [
        (row.episode, str(row.episode)),
        (row.robot, escape(row.robot)),
        (row.verdict, f'<span class="{row.verdict}">{row.verdict}</span>'),
        (row.task, escape(row.task)),
        (row.file, escape(row.file)),
        (len(row.reasons), f"<ul>{findings}</ul><code>{escape(_view_command(row))}</code>"),
        (max(row.curve, default=0), _plot(row, top)),
        (row.worst_at, picture),
    ]
    return "<tr>" + "".join(f'<td data-key="{escape(str(key))}">{content}</td>' for key, content in cells) + "</tr>"


def _plot(row: Row, top: float) -> str:
    if not row.curve:
        return ""
    (width, height), scale = _PLOT, _PLOT[0] / (row.seconds or 1)
    step = width / max(1, len(row.curve) - 1)
    points = " ".join(
        f"{i * step:.0f},{height - 2 - (height - 4) * value / (top or 1):.1f}" for i, value in enumerate(row.curve)
    )
    marks = "".join(
        f'<rect x="{scale * start:.1f}" width="{max(1, scale * (end - start)):.1f}" height="{height}"/>'
        for finding in row.findings
        for start, end in finding.ranges
    )
    caption = f"{escape(row.measure)}: at most {plain_number(max(row.curve), 4)} in {row.seconds:.1f} s"
    return f'<svg width="{width}" height="{height}">{marks}<polyline points="{points}"/></svg><small>{caption}</small>'
