"""Reading the JSON files of a dataset."""

import json
from collections import Counter
from pathlib import Path
from typing import Any

from reenact.datasets.limits import check_file
from reenact.errors import InputError


def read_text(path: Path, source: str, max_bytes: int, remedy: str) -> str:
    """Read a UTF-8 file. `remedy` is the advice to give if the file is missing or empty."""
    check_file(path, source, max_bytes, remedy)
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise InputError(f"{source} is not UTF-8 text. Save it as UTF-8.") from error


def parse_json(text: str, where: str, remedy: str) -> Any:
    """Parse JSON. A repeated key is refused, as only its last value would count."""
    try:
        return json.loads(text, object_pairs_hook=_without_repeats)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{where}: not valid JSON ({error}). {remedy}") from error


def read_json(path: Path, max_bytes: int, remedy: str) -> Any:
    return parse_json(read_text(path, str(path), max_bytes, remedy), str(path), remedy)


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    content = dict(pairs)
    if len(content) < len(pairs):
        repeated = Counter(key for key, _ in pairs).most_common(1)[0][0]
        raise ValueError(f"the key {repeated!r} is given twice")
    return content
