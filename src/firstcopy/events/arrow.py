"""Arrow's batches as records. It needs pyarrow, so import it only once there is a batch."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import types

from firstcopy.events.cells import Cells, Rows
from firstcopy.events.columnar import picked
from firstcopy.events.model import Unreadable
from firstcopy.events.python import plain_cells
from firstcopy.kernels.compiling import Int64s

_STRINGS = (pa.string(), pa.large_string(), pa.string_view())
_BYTES = (pa.binary(), pa.large_binary(), pa.binary_view())


def rows_of(
    batch: pa.RecordBatch, name: str, first: int = 1, offsets: Sequence[int] | None = None
) -> Rows:
    """Their sources are `name:first` and onwards, unless there are `offsets`."""
    numbers = range(first, first + len(batch)) if offsets is None else offsets
    return Rows.numbered(cells_of(batch), name, numbers)


def cells_of(batch: pa.RecordBatch) -> Cells:
    return ArrowCells(
        batch, sum(map(_sizes, batch.columns), np.ones(len(batch), np.int64)).tolist()
    )


class ArrowCells(Cells):
    def __init__(self, batch: pa.RecordBatch, sizes: list[int]) -> None:
        super().__init__(batch.schema.names, sizes)
        self.batch = batch

    def take(self, at: Sequence[int]) -> Cells:
        return ArrowCells(_taken(self.batch, at), picked(self.sizes, at))

    def _read(self, name: str) -> list[Any]:
        return _plain(self.batch.column(self.batch.schema.get_all_field_indices(name)[-1]))


def _taken(batch: pa.RecordBatch, at: Sequence[int]) -> pa.RecordBatch:
    if not at or (isinstance(at, range) and at.step == 1):
        return batch.slice(at[0] if at else 0, len(at))
    try:
        return batch.take(np.array(at, np.int64))
    except pa.ArrowNotImplementedError:  # for views of strings
        return pa.concat_batches([batch.slice(place, 1) for place in at])


def _plain(column: pa.Array) -> list[Any]:
    kind = column.type
    if types.is_dictionary(kind):
        return _plain(column.dictionary_decode())
    if types.is_timestamp(kind):
        return _moments(column)
    try:
        cells: list[Any] = column.to_pylist(maps_as_pydicts="lossy")
    except (ValueError, OverflowError, pa.ArrowException):
        cells = list(map(_cell, column))
    return cells if kind in _STRINGS or types.is_integer(kind) else plain_cells(cells)


def _cell(scalar: pa.Scalar) -> object:
    try:
        return scalar.as_py(maps_as_pydicts="lossy")
    except UnicodeDecodeError:
        return Unreadable("not UTF-8. Write it as UTF-8.")
    except (ValueError, OverflowError, pa.ArrowException):
        if types.is_date(scalar.type):
            return scalar.cast(pa.string()).as_py()
        return Unreadable(f"a value of the type {scalar.type} is out of range")


def _moments(column: pa.Array) -> list[str | None]:
    """In ISO 8601. Python's `datetime` has neither Arrow's range nor its nanoseconds."""
    moments = column.to_numpy(zero_copy_only=False)
    texts = np.datetime_as_string(moments, timezone="UTC" if column.type.tz else "naive")
    return [None if text == "NaT" else text for text in texts.tolist()]


def _sizes(column: pa.Array) -> Int64s:
    """Of each value: its strings and bytes, and one for anything else."""
    kind = column.type
    if kind in _STRINGS or kind in _BYTES:
        if types.is_string_view(kind) or types.is_binary_view(kind):
            column = column.cast(pa.large_binary())
        return _counts(pc.binary_length(column))
    if types.is_dictionary(kind):
        return _sizes(column.dictionary_decode())
    if types.is_struct(kind):
        return sum(map(_sizes, column.flatten()), np.zeros(len(column), np.int64))
    if types.is_list(kind) or types.is_large_list(kind) or types.is_fixed_size_list(kind):
        totals = np.append(0, _sizes(column.flatten()).cumsum())
        ends: Int64s = totals[_counts(pc.list_value_length(column)).cumsum()]
        return np.diff(ends, prepend=0)
    return np.ones(len(column), np.int64)


def _counts(column: pa.Array) -> Int64s:
    """With 0 for null."""
    counts: Int64s = np.nan_to_num(column.to_numpy(zero_copy_only=False)).astype(np.int64)
    return counts
