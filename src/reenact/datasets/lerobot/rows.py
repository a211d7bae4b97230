"""One episode's rows of a Parquet file that may hold many, read without the rest."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from reenact.data import Array
from reenact.datasets.limits import check_size
from reenact.errors import InputError

EPISODE = "episode_index"
CLOCKS = ("timestamp", "frame_index")
_BATCH_ROWS = 16_384


def read_rows(file: pq.ParquetFile, index: int | None, columns: Sequence[str], where: str) -> dict[str, Array]:
    """Return (T, N) for each column, or nothing if the file lacks the episode. With no `index`, read every row."""
    sizes = [max(0, file.metadata.row_group(group).num_rows) for group in range(file.num_row_groups)]
    chosen = np.ones(sum(sizes), bool) if index is None else episode_numbers(file, where) == index
    check_size(where, int(chosen.sum()))
    if not chosen.any():
        return {}
    by_group = {group: rows for group, rows in enumerate(np.split(chosen, np.cumsum(sizes)[:-1])) if rows.any()}
    groups, wanted = list(by_group), np.flatnonzero(np.concatenate(list(by_group.values())))
    result: dict[str, Array] = {}
    start = 0
    for batch in file.iter_batches(_BATCH_ROWS, groups, list(columns), use_threads=False):
        low, high = np.searchsorted(wanted, (start, start + len(batch)))
        if low < high:
            rows = wanted[low:high] - start
            span = batch.slice(rows[0], rows[-1] - rows[0] + 1)
            for name in columns:
                values = _numbers(span.column(name), name, where)[rows - rows[0]]
                if name not in result:
                    check_size(where, len(wanted), values.shape[1])
                    result[name] = np.empty((len(wanted), values.shape[1]))
                if values.shape[1] != result[name].shape[1]:
                    raise _ragged(name, where)
                result[name][low:high] = values
        start += len(batch)
        if high == len(wanted):
            return result
    raise InputError(f"{where} has fewer rows than its footer says, so it is damaged. Get a whole copy.")


class HeldFile:
    """A data file in memory, for a job that takes many of its episodes one after another."""

    def __init__(self, file: pq.ParquetFile, name: str, where: str, part: tuple[Sequence[str], range] | None) -> None:
        """With a `part`, only those columns of those episodes are kept."""
        self.name, self.is_whole, self._where = name, part is None, where
        self._table = _read_part(file, *part, where) if part else file.read(use_threads=False)
        self._numbers: np.ndarray | None = None
        self._order: np.ndarray | None = None
        if EPISODE in self._table.column_names and len(self._table):
            numbers = _numbers(self._table[EPISODE].combine_chunks(), EPISODE, where)[:, 0]
            self._order = np.argsort(numbers, kind="stable")
            self._numbers = numbers[self._order]

    def table(self, index: int | None) -> pa.Table:
        """Return an episode's rows, or none if the file lacks it. With no `index`, return every row."""
        if index is None or self._numbers is None or self._order is None:
            return self._table
        rows = self._order[slice(*np.searchsorted(self._numbers, (index, index + 0.5)))]
        # Arrow would join all chunks of a column to take rows from it.
        return self._table.slice(rows[0], rows[-1] - rows[0] + 1).take(rows - rows[0]) if len(rows) else self._table[:0]

    def rows(self, index: int, columns: Sequence[str]) -> dict[str, Array]:
        """Return the same as `read_rows`, or nothing if a column is absent."""
        table = self.table(index)
        if not len(table) or not set(columns) <= set(table.column_names):
            return {}
        wanted = [*columns, *(name for name in CLOCKS if name in table.column_names)]
        return {name: _numbers(table[name].combine_chunks(), name, self._where).astype(float) for name in wanted}


def _read_part(file: pq.ParquetFile, columns: Sequence[str], episodes: range, where: str) -> pa.Table:
    names = [name for name in dict.fromkeys([*columns, *CLOCKS, EPISODE]) if name in file.schema_arrow.names]
    numbers = episode_numbers(file, where)
    wanted = np.flatnonzero((numbers >= episodes.start) & (numbers < episodes.stop))
    if not len(wanted):
        return pa.table({})
    check_size(where, int(wanted[-1] - wanted[0]))
    ends = np.cumsum([max(0, file.metadata.row_group(group).num_rows) for group in range(file.num_row_groups)])
    first, last = np.searchsorted(ends, wanted[[0, -1]], "right")
    batches, start = [], int(ends[first - 1]) if first else 0
    for batch in file.iter_batches(_BATCH_ROWS, list(range(first, last + 1)), names, use_threads=False):
        low, high = np.searchsorted(wanted, (start, start := start + len(batch)))
        batches.append(batch.take(wanted[low:high] - start + len(batch)))
        if high == len(wanted):
            break
    return pa.Table.from_batches(batches) if batches else pa.table({})


def episode_numbers(file: pq.ParquetFile, where: str) -> np.ndarray:
    """Return the episode number of each row."""
    batches = file.iter_batches(1 << 20, columns=[EPISODE], use_threads=False)
    return np.concatenate([np.empty(0), *(_numbers(batch.column(0), EPISODE, where)[:, 0] for batch in batches)])


def _numbers(column: pa.Array, name: str, where: str) -> np.ndarray:
    """Convert a column of numbers, or of lists of numbers, to (rows, N). A missing number becomes NaN."""
    rows = len(column)
    while isinstance(column, pa.ListArray | pa.LargeListArray | pa.FixedSizeListArray):
        fixed = isinstance(column, pa.FixedSizeListArray)
        if column.null_count or not (fixed or len(np.unique(np.diff(column.offsets.to_numpy()))) == 1):
            raise _ragged(name, where)
        column = column.flatten()
    if (
        not len(column)
        or not isinstance(column, pa.NumericArray | pa.BooleanArray)
        or pa.types.is_temporal(column.type)
    ):
        raise InputError(
            f"{where}: {name} holds {column.type if len(column) else 'nothing'}, not numbers. Check the file."
        )
    return column.to_numpy(zero_copy_only=False).reshape(rows, -1)


def _ragged(name: str, where: str) -> InputError:
    return InputError(f"{where}: some rows of {name} are missing or differ in length. Repair or drop that episode.")
