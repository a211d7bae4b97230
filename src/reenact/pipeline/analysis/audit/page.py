"""An audit as one self-contained page, and as a spreadsheet."""

import base64
import csv
import io
from collections.abc import Sequence
from html import escape
from pathlib import Path
from string import Template

from reenact.data.text import as_cell, plain_number
from reenact.paths import config_dir
from reenact.pipeline.analysis.audit.row import Row
from reenact.pipeline.output import view_command
from reenact.settings import format_episodes

_PLOT, _STRIP_HEIGHT = (200, 56), 14
# Scripts may read the columns by position, so add a new one at the end.
_COLUMNS = ["episode", "robot", "verdict", "reasons", "details", "task", "seconds", "measure", "worst", "worst_at"]
_COLUMNS += ["view", "file", "perturbation", "refine", "part", "idle_start", "idle_end"]


def passing(rows: Sequence[Row], part_flags: str) -> dict[str, str]:
    """Return a line for each robot: how many episodes pass, and the flags that select them."""
    summary = {}
    for robot in dict.fromkeys(row.robot for row in rows):
        own = [row for row in rows if row.robot == robot]
        good = [row.episode for row in own if not row.reasons]
        part = next((row.part for row in own if row.part and not row.reasons), "")
        summary[robot] = f"{len(good)} of {len(own)} pass" + (f", checked only {part}" if part else "")
        summary[robot] += f": --episode {format_episodes(good)}{part_flags if part else ''}" if good else ""
    return summary


def idle_summary(rows: Sequence[Row]) -> str:
    """Summarise the idle time of the first robot's episodes, or return "" if it is negligible."""
    own = [row for row in rows if row.robot == rows[0].robot]
    start, end = sum(row.idle_start or 0 for row in own), sum(row.idle_end or 0 for row in own)
    if (share := (start + end) / (sum(row.seconds for row in own) or 1)) < 0.005:
        return ""
    total = f"{start:.1f} s at the starts and {end:.1f} s at the ends, {min(share, 1):.0%} of the time"
    return f"Idle: {total} (`reenact export --trim-idle` cuts it)."


def spreadsheet(rows: Sequence[Row]) -> str:
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(_COLUMNS)
    for row in rows:
        reasons, details = "; ".join(row.reasons), "; ".join(map(str, row.findings))
        worst = "" if row.worst is None else f"{row.worst:.4f}"
        cells = [row.robot, row.verdict, reasons, details, row.task, f"{row.seconds:.2f}", row.measure]
        more = [f"{row.worst_at:.2f}", _view_command(row), row.file, row.perturbation, row.refine, row.part]
        idle = ("" if seconds is None else f"{seconds:.2f}" for seconds in (row.idle_start, row.idle_end))
        writer.writerow([row.episode, *map(as_cell, cells), worst, *map(as_cell, more), *idle])
    return text.getvalue()


def html_page(dataset: str, rows: Sequence[Row], part_flags: str) -> str:
    passes = passing(rows, part_flags).items()
    summary = "".join(f"<li><b>{escape(robot)}</b> <code>{escape(text)}</code></li>" for robot, text in passes)
    summary += "".join(f"<li>{escape(idle)}</li>" for idle in [idle_summary(rows)] if idle)
    # One scale for each measure, so that rows can be compared by eye.
    tops = dict.fromkeys((row.measure for row in rows), 0.0)
    for row in rows:
        tops[row.measure] = max(tops[row.measure], *row.curve, 0)
    body = "\n".join(_table_row(row, tops[row.measure]) for row in rows)
    template = Template((config_dir() / "audit.html").read_text(encoding="utf-8"))
    return template.substitute(dataset=escape(dataset), summary=summary, rows=body)


def _view_command(row: Row) -> str:
    return view_command(Path(row.folder)) if row.folder else ""


def _table_row(row: Row, top: float) -> str:
    findings = "".join(f"<li{' class=minor' * each.minor}>{escape(str(each))}</li>" for each in row.findings)
    pictures = {"The worst moment": row.thumbnail, "The recorded video at that moment": row.recorded}
    sources = {text: base64.b64encode(jpeg).decode() for text, jpeg in pictures.items() if jpeg}
    picture = "".join(f'<img src="data:image/jpeg;base64,{source}" alt="{text}">' for text, source in sources.items())
    picture = picture and f"<figure>{picture}</figure><small>at {row.worst_at:.2f} s</small>"
    part = row.part and f"<small>only {row.part}</small>"
    idle = ""
    if row.idle_start is not None:
        idle = f"<small>{row.seconds:.1f} s; idle {row.idle_start:.1f} s + {row.idle_end:.1f} s</small>"
    cells = [
        (row.episode, str(row.episode)),
        (row.robot, escape(row.robot)),
        (row.verdict, f'<span class="{row.verdict}">{row.verdict}</span>{part}'),
        (row.task, escape(row.task)),
        (row.file, escape(row.file)),
        (len(row.reasons), f"<ul>{findings}</ul><code>{escape(_view_command(row))}</code>"),
        (f"{row.verdict} {row.measure} {abs(row.worst or 0):020.6f}", _plot(row, top) + idle),
        (row.worst_at, picture),
    ]
    return "<tr>" + "".join(f'<td data-key="{escape(str(key))}">{content}</td>' for key, content in cells) + "</tr>"


def _plot(row: Row, top: float) -> str:
    """Return an SVG of the row's curve, or else a plain timeline, with the worst finding's intervals marked."""
    if not row.measure:
        return ""
    width, height = _PLOT[0], _PLOT[1] if row.curve else _STRIP_HEIGHT
    stretches = next((finding.ranges for finding in row.findings if not finding.minor), ())
    scale = width / (max(row.seconds, *(end for _, end in stretches), 0) or 1)
    step = width / max(1, len(row.curve) - 1)
    points = " ".join(
        f"{i * step:.0f},{height - 2 - (height - 4) * value / (top or 1):.1f}" for i, value in enumerate(row.curve)
    )
    marks = "".join(
        f'<rect x="{min(scale * start, width - 2):.1f}" width="{max(2, scale * (end - start)):.1f}" height="{height}"/>'
        for start, end in stretches
    )
    name, _, unit = row.measure.partition(", ")
    value = "" if row.worst is None else f": {plain_number(row.worst, 4)} {unit}"
    caption = f"<b>{escape(name + value)}</b>" if row.reasons else escape(f"{name}, at most{value[1:]}")
    return f'{caption}<svg width="{width}" height="{height}">{marks}<polyline points="{points}"/></svg>'
