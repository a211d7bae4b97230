"""Rules for all exported training rows: values must be finite, and idle ends are trimmed on request."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from reenact.checks.idle import idle_seconds
from reenact.data import Array
from reenact.errors import InputError


class UnwritableError(InputError):
    """An episode cannot be written, regardless of --accept."""


def without_idle(time: Array, series: Sequence[Any]) -> slice:
    """Return the rows from just before any of the (T, …) `series` moves until all have stopped."""
    before, after = idle_seconds(time, np.hstack([np.reshape(each, (len(time), -1)) for each in series]))
    first, end = np.searchsorted(time, (time[0] + before - 1e-9, time[-1] - after + 1e-9)).tolist()
    if end - first < 2:
        raise UnwritableError("it never moves, so --trim-idle leaves nothing of it. Leave out --trim-idle.")
    return slice(first, end)


def check_finite(columns: Mapping[str, Any]) -> None:
    """Raise `UnwritableError` unless all NumPy or Arrow columns are finite. A missing number counts as NaN."""
    for name, column in columns.items():
        if count := int((~np.isfinite(column if isinstance(column, np.ndarray) else _numbers_in(column))).sum()):
            raise UnwritableError(
                f"its {name} has {count} NaN or infinite values, which are never written (non_finite). "
                "Repair them, or replay another part with --start or --duration."
            )


def _numbers_in(column: Any) -> Any:
    """Return all numbers in an Arrow column, flattening lists of any depth and length."""
    missing = 0
    while hasattr(column.type, "value_field"):
        missing, column = missing + column.null_count, pc.list_flatten(column)
    is_numeric = pa.types.is_floating(column.type) or pa.types.is_integer(column.type)
    return np.r_[np.asarray(column), np.full(missing, np.nan)] if is_numeric else np.empty(0)
