"""A table of numbers in a text file, as scripts and spreadsheets write it."""

import csv
import re
from array import array
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple, TextIO

import numpy as np

from reenact.data import Array
from reenact.datasets.limits import MAX_FRAMES, check_size
from reenact.errors import InputError

MAX_LINE = 1 << 16
# The delimiter, the header and the decimal mark are found from so many lines at the top.
_HEAD = 60
_SWAP_MARKS = str.maketrans(",.", ".,")
_NUMBER = re.compile(r"\s*[-+]?(\d+[.,]?\d*|[.,]\d+|nan|inf)(e[-+]?\d+)?\s*", re.IGNORECASE)

type Line = tuple[int, str]


@dataclass(frozen=True)
class Table:
    header: tuple[str, ...] | None
    values: Array
    """(rows, columns), without a last line that is cut off."""
    cut: str | None
    """What is wrong with the last line, if it looks cut off."""
    notes: tuple[str, ...]


class _Dialect(NamedTuple):
    delimiter: str
    decimal_comma: bool
    width: int
    labels: list[int]
    """The columns that hold text."""


def read_table(path: Path, source: str) -> Table:
    with path.open("rb") as raw:
        check_size(source, sum(block.count(b"\n") for block in iter(lambda: raw.read(1 << 20), b"")) - _HEAD)
    try:
        with path.open(encoding="utf-8-sig") as file:
            return _parse(_lines(file, source), source)
    except (UnicodeDecodeError, csv.Error) as error:
        raise InputError(f"{source} is not a table of UTF-8 text ({error}). Save it as CSV in UTF-8.") from error


def _lines(file: TextIO, source: str) -> Iterator[Line]:
    """Those that hold anything, with their numbers."""
    for number, text in enumerate(iter(lambda: file.readline(MAX_LINE), ""), 1):
        if len(text) == MAX_LINE:
            raise InputError(f"{source}, line {number}: over {MAX_LINE:,} characters, the limit. Write a frame a line.")
        if number > MAX_FRAMES + _HEAD:
            check_size(source, number)
        if text.strip(',;|" \t\n\x1a'):
            yield number, text


def _cells(text: str, delimiter: str) -> list[str]:
    if '"' in text:
        cells = next(csv.reader([text.strip("\n")], delimiter=delimiter, skipinitialspace=True))
    else:
        cells = text.split(None if delimiter == " " else delimiter)
    while cells and not cells[-1].strip():
        cells.pop()
    return cells


def _numbers_in(cells: list[str]) -> int:
    return sum(len(cell) < 100 and _NUMBER.fullmatch(cell) is not None for cell in cells)


def _parse(lines: Iterator[Line], source: str) -> Table:
    head = list(islice(lines, _HEAD))
    delimiter = _delimiter(head)
    rows = [_cells(text, delimiter) for _, text in head]
    widths = Counter(len(row) for row in rows if _numbers_in(row) > max(1, len(row) / 2))
    if not widths:
        raise InputError(f"{source} has no rows of numbers near its top. A motion has one line for each frame.")
    width = widths.most_common(1)[0][0]
    start = next(place for place, row in enumerate(rows) if _is_data(row, width))
    # A data frame without names is saved with its columns' numbers on top. In a narrow table, `0,0,1` is a frame.
    counting = ([str(n) for n in range(first, first + width - 1)] for first in (0, 1, 2))
    if width > 8 and [cell.strip() for cell in rows[start][1:]] in counting:
        start += 1
    header, notes = _header(head[:start], rows[:start], width, source)
    whole = [row for row in rows[start:] if len(row) == width]
    labels = [place for place, cells in enumerate(zip(*whole, strict=True)) if header and _is_text(cells)]
    if header and labels:
        notes.append(f"Skipped these columns of text: {', '.join(header[place] for place in labels)}.")
    body = "".join(cell for row in whole for place, cell in enumerate(row) if place not in labels)
    decimal_comma = body.count(",") > body.count(".")
    if decimal_comma:
        notes.append("Commas read as decimal marks.")
    values, cut = _values(chain(head[start:], lines), _Dialect(delimiter, decimal_comma, width, labels), source)
    if header and labels:
        header = tuple(name for place, name in enumerate(header) if place not in labels)
        values = np.delete(values, labels, axis=1)
    return Table(header, values, cut, tuple(notes))


def _is_text(cells: tuple[str, ...]) -> bool:
    """Such as a clip's name. What begins like a number or an error code is a damaged number instead."""
    return not _numbers_in(list(cells)) and all(cell.strip()[:1].isalpha() for cell in cells)


def _delimiter(head: list[Line]) -> str:
    """The one that leaves the most numbers. A comma is the last choice, as it may be the decimal mark."""
    counts = {mark: sum(_numbers_in(_cells(text, mark)) for _, text in head[-10:]) for mark in ";\t|, "}
    return max(counts, key=counts.__getitem__)


def _is_data(row: list[str], width: int) -> bool:
    """A damaged first frame counts too, so that it is refused and not skipped as a title."""
    numbers = _numbers_in(row)
    return numbers > max(1, width / 2) or numbers == len(row) > 3


def _header(
    lines: list[Line], rows: list[list[str]], width: int, source: str
) -> tuple[tuple[str, ...] | None, list[str]]:
    """The names, from the lines above the numbers, and notes on the other lines there."""
    header = None
    notes = []
    for (number, text), row in zip(lines, rows, strict=True):
        if row and row[0].strip() == "#" and len(row) == width + 1:
            row = row[1:]
        if sum(bool(cell.strip()) for cell in row) <= width / 2:
            notes.append(f"Skipped line {number}, taken for a title: {text.strip()[:60]!r}.")
        elif header:
            raise InputError(f"{source}, line {number}: a second line of names above the numbers. Keep one.")
        elif len(row) != width:
            raise InputError(
                f"{source}, line {number}: {len(row)} names, but the lines below have {width} columns. Name each one."
            )
        else:
            header = tuple(cell.strip().lstrip("#").strip() for cell in row)
    return header, notes


def _values(lines: Iterator[Line], dialect: _Dialect, source: str) -> tuple[Array, str | None]:
    delimiter, decimal_comma, width, labels = dialect
    values = array("d")
    rows = 0
    cut = None
    decimals: set[int] = set()
    for number, text in lines:
        if text.startswith("# "):
            continue
        if cut:
            raise InputError(f"{cut} Repair or remove that line.")
        cells = _cells(text, delimiter)
        if len(cells) != width:
            cut = f"{source}, line {number}: {len(cells)} columns, but the other lines have {width}."
            if len(cells) > width:
                raise InputError(f"{cut} Repair or remove that line.")
            continue
        for place in labels:
            cells[place] = "0"
        if decimal_comma:
            cells = [cell.translate(_SWAP_MARKS) for cell in cells]
        # A file cut within its last number still parses. Only a fixed number of decimals above gives it away.
        tail = len(cells[-1].strip().partition(".")[2])
        if not text.endswith("\n") and rows > 10 and len(decimals) == 1 and tail < min(decimals):
            cut = f"{source}, line {number}: the last number is shorter than all those above it."
            continue
        decimals.add(tail)
        try:
            values.extend(list(map(float, cells)))
        except ValueError:
            column = next(place for place, cell in enumerate(cells) if not _is_float(cell))
            cell = _cells(text, delimiter)[column].strip()[:40]
            cut = f"{source}, line {number}, column {column + 1}: {cell!r} is not a number like the others."
            if text.endswith("\n") or column < width - 1:
                raise InputError(f"{cut} Repair or remove that line.") from None
            continue
        rows += 1
        if rows % 1024 == 1:
            check_size(source, rows, width)
    return np.frombuffer(values).reshape(rows, width), cut


def _is_float(cell: str) -> bool:
    try:
        float(cell)
    except ValueError:
        return False
    return True
