"""A table of numbers in a text file, as scripts and spreadsheets write it.

pyarrow parses the numbers. This finds the delimiter, the titles and the header, and says where a file is damaged.
"""

import csv
import re
from array import array
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import batched, chain, islice
from pathlib import Path
from typing import NamedTuple, TextIO

import numpy as np

from reenact.data import Array
from reenact.datasets.limits import MAX_FRAMES, check_size
from reenact.errors import InputError

MAX_LINE = 1 << 16
# The delimiter, the header and the decimal mark are detected from this many lines at the top.
_HEAD = 60
_BATCH = 4096
_ODD_SPACES = str.maketrans("\xa0\f\v", "   ")
_NUMBER = re.compile(r"\s*[-+]?([0-9]+[.,]?[0-9]*|[.,][0-9]+|nan|inf)(e[-+]?[0-9]+)?\s*", re.IGNORECASE)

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
    """Yield the non-empty lines, with their numbers."""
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
    return Table(header, values, cut, tuple(notes))


def _is_text(cells: tuple[str, ...]) -> bool:
    """Return whether a column holds text. A cell that begins like a number or an error code is a damaged number."""
    return not _numbers_in(list(cells)) and all(cell.strip()[:1].isalpha() for cell in cells)


def _delimiter(head: list[Line]) -> str:
    """Return the delimiter that yields the most numbers. A comma loses ties, as it may be the decimal mark."""
    counts = {mark: sum(_numbers_in(_cells(text, mark)) for _, text in head[-10:]) for mark in ";\t|, "}
    return max(counts, key=counts.__getitem__)


def _is_data(row: list[str], width: int) -> bool:
    """Return whether a row is a frame. A damaged first frame counts, so that it is refused and not skipped."""
    numbers = _numbers_in(row)
    return numbers > max(1, width / 2) or numbers == len(row) > 3


def _header(
    lines: list[Line], rows: list[list[str]], width: int, source: str
) -> tuple[tuple[str, ...] | None, list[str]]:
    """Return the column names from the lines above the numbers, and notes on the other lines there."""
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
    """Return the numbers, and what is wrong with the last line if that looks cut off."""
    values, width, held = array("d"), dialect.width - len(dialect.labels), list[Line]()
    for batch in batched((line for line in lines if not line[1].startswith("# ")), _BATCH):
        held += batch
        values.frombytes(_numbers(held[:-_BATCH], dialect, source).tobytes())
        check_size(source, len(values) // width, width)
        del held[:-_BATCH]
    cut = _cut(held, dialect, source)
    values.frombytes(_numbers(held[:-1] if cut else held, dialect, source).tobytes())
    check_size(source, len(values) // width, width)
    return np.frombuffer(values).reshape(-1, width), cut


def _numbers(lines: list[Line], dialect: _Dialect, source: str) -> Array:
    import pyarrow
    from pyarrow import csv as arrow

    mark, names = dialect.delimiter, [str(place) for place in range(dialect.width)]
    text = "\n".join(_plain_row(text, mark) for _, text in lines).translate(_ODD_SPACES)
    kinds = {name: pyarrow.float64() for name in names if int(name) not in dialect.labels}
    point = "," if dialect.decimal_comma else "."
    conversion = arrow.ConvertOptions(
        column_types=kinds, include_columns=list(kinds), null_values=[], decimal_point=point
    )
    reading, parsing = arrow.ReadOptions(column_names=names, use_threads=False), arrow.ParseOptions(delimiter=mark)
    try:
        table = arrow.read_csv(pyarrow.py_buffer(text.encode() + b"\n"), reading, parsing, conversion)
    except pyarrow.ArrowInvalid as error:
        fault = next(filter(None, (_fault(line, dialect, source) for line in lines)), f"{source}: {error}.")
        raise InputError(f"{fault} Repair or remove that line.") from error
    return np.column_stack([column.to_numpy() for column in table.columns])


def _plain_row(text: str, mark: str) -> str:
    """Return the row without the padding and the empty last cells that pyarrow would refuse."""
    if '"' in text or mark == " ":
        return mark.join('"' + cell.strip().replace('"', '""') + '"' for cell in _cells(text, mark))
    return text.rstrip(mark + " \t\n\f")


def _fault(line: Line, dialect: _Dialect, source: str) -> str | None:
    cells, where = _cells(line[1], dialect.delimiter), f"{source}, line {line[0]}"
    if len(cells) != dialect.width:
        return f"{where}: {len(cells)} columns, but the other lines have {dialect.width}."
    for place, cell in enumerate(cells):
        if place not in dialect.labels and (not _numbers_in([cell]) or ",."[dialect.decimal_comma] in cell):
            return f"{where}, column {place + 1}: {cell.strip()[:40]!r} is not a number like the others."
    return None


def _cut(lines: list[Line], dialect: _Dialect, source: str) -> str | None:
    (number, text), cells = lines[-1], _cells(lines[-1][1], dialect.delimiter)
    if len(cells) < dialect.width or (len(cells) == dialect.width and text[-1] != "\n" and not _numbers_in(cells[-1:])):
        return _fault(lines[-1], dialect, source)
    if text[-1] == "\n" or len(lines) <= 11 or dialect.width - 1 in dialect.labels:
        return None
    # A file that is cut within its last number still parses. Only a fixed number of decimals above gives it away.
    point = ".,"[dialect.decimal_comma]
    *above, last = (len(_cells(text, dialect.delimiter)[-1].strip().partition(point)[2]) for _, text in lines)
    is_shorter = len(set(above)) == 1 and last < above[0]
    return f"{source}, line {number}: the last number is shorter than all those above it." if is_shorter else None
