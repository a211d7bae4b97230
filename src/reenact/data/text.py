"""Formatting values as text: numbers, CSV cells, and JSON with file names that are not UTF-8 escaped."""

import math
from typing import Any

import msgspec
import numpy as np


def json_bytes(content: Any) -> bytes:
    """Encode `content` as JSON, including dataclasses and NumPy values."""
    try:
        return msgspec.json.encode(content, enc_hook=_plain)
    except UnicodeEncodeError:
        return msgspec.json.encode(_escaped(msgspec.to_builtins(content, enc_hook=_plain)))


def printable(text: str) -> str:
    """Return the text with each byte of a file name that is not UTF-8 written as an escape."""
    return text.encode(errors="backslashreplace").decode()


def plain_number(value: float, most_decimals: int = 6) -> str:
    """Format with three significant digits, or as a whole number, and never with an exponent: 0.087, 19.5, 1950."""
    decimals = 2 - math.floor(math.log10(abs(value))) if value and math.isfinite(value) else 0
    text = f"{value:z.{min(max(decimals, 0), most_decimals)}f}"
    return text.rstrip("0").rstrip(".") if "." in text else text


def as_cell(text: str) -> str:
    """Escape text for a CSV cell, so that a spreadsheet does not read it as a formula."""
    return "'" + text if text.lstrip().startswith(("=", "+", "-", "@")) or text.startswith(("\t", "\r")) else text


def _escaped(value: Any) -> Any:
    if isinstance(value, dict):
        return {_escaped(key): _escaped(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [*map(_escaped, value)]
    return printable(value) if isinstance(value, str) else value


def _plain(value: Any) -> Any:
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    raise NotImplementedError(f"{type(value).__name__} has no JSON form")
