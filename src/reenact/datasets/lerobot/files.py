"""Opening the JSON and Parquet files of one dataset, and keeping their hashes."""

import difflib
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import msgspec
import pyarrow as pa
import pyarrow.parquet as pq

from reenact.datasets.dataset import Location
from reenact.datasets.json_files import parse_json, read_text
from reenact.datasets.limits import MAX_FILE_BYTES, MAX_METADATA_BYTES, DamagedFileError, check_file
from reenact.errors import InputError
from reenact.files import sha256_of

MAX_ROWS = 50_000_000


class Files:
    def __init__(self, location: Location) -> None:
        self.location = location
        self._digests: dict[str, str] = {}

    def label(self, name: str) -> str:
        return f"{self.location.name.rstrip('/')}/{name}"

    def digest(self, name: str) -> str:
        if name not in self._digests:
            self._digests[name] = sha256_of(self.location.file(name))
        return self._digests[name]

    def json(self, name: str) -> dict[str, Any]:
        return _object(self._text(name), self.label(name))

    def json_lines(self, name: str) -> list[dict[str, Any]]:
        label = self.label(name)
        lines = enumerate(self._text(name).split("\n"), 1)
        return [_object(line, f"{label}, line {number}") for number, line in lines if line.strip()]

    @contextmanager
    def parquet(self, name: str) -> Iterator[pq.ParquetFile]:
        check_file(path := self.location.file(name), self.label(name), MAX_FILE_BYTES, self.location.remedy)
        try:
            with pq.ParquetFile(path) as file:
                _check_expansion(file, self.label(name))
                yield file
        except (pa.ArrowException, OSError, UnicodeDecodeError) as error:
            raise DamagedFileError(
                f"{self.label(name)} is cut off, or is not a Parquet file ({str(error).strip()[:200]}). "
                f"A recording that is not finalised leaves its last files so. {self.location.remedy}"
            ) from error

    def _text(self, name: str) -> str:
        return read_text(self.location.file(name), self.label(name), MAX_METADATA_BYTES, self.location.remedy)


def _object(text: str, where: str) -> dict[str, Any]:
    content = parse_json(text, where, "Repair it.")
    if not isinstance(content, dict):
        raise InputError(f"{where}: not a JSON object. Repair it.")
    return content


def convert[T](content: dict[str, Any], schema: type[T], where: str) -> T:
    """Convert `content` to `schema`. Unknown keys are allowed, since tools add their own."""
    try:
        return msgspec.convert(content, schema, strict=False)
    except msgspec.ValidationError as error:
        hint = "Repair it."
        if missing := re.fullmatch(r"Object missing required field `(\w+)`", str(error)):
            keys = {key.lower(): key for key in content}
            if near := difflib.get_close_matches(missing[1], keys, n=1, cutoff=0.75):
                hint = f"Should {keys[near[0]]!r} be {missing[1]!r}?"
        raise InputError(f"{where}: {error}. {hint}") from error


def _check_expansion(file: pq.ParquetFile, where: str) -> None:
    """Refuse, from the footer alone, a file that would unpack to too much."""
    # Row groups only: asked about a column of a damaged footer, pyarrow aborts the process.
    groups = [file.metadata.row_group(group) for group in range(file.num_row_groups)]
    if (
        sum(group.total_byte_size for group in groups) > MAX_FILE_BYTES
        or sum(group.num_rows for group in groups) > MAX_ROWS
    ):
        raise InputError(
            f"{where} expands to over {MAX_FILE_BYTES >> 30} GiB or {MAX_ROWS:,} rows, the limit. Split it."
        )
