"""Arrow's batches as records. It needs pyarrow, so import it only once there is a batch."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa
from pyarrow import types

from firstcopy.events.arrow_measures import STRINGS, row_hashes, row_sizes
from firstcopy.events.cells import Cells, Rows
from firstcopy.events.columnar import picked
from firstcopy.events.model import Unreadable
from firstcopy.events.python import plain_cells


def rows_of(
    batch: pa.RecordBatch, name: str, first: int = 1, offsets: Sequence[int] | None = None
) -> Rows:
    """Their sources are `name:first` and onwards, unless there are `offsets`."""
    numbers = range(first, first + len(batch)) if offsets is None else offsets
    return Rows.numbered(cells_of(batch), name, numbers)


def cells_of(batch: pa.RecordBatch) -> Cells:
    return ArrowCells(batch, row_sizes(batch.columns, len(batch)).tolist())


class ArrowCells(Cells):
    def __init__(self, batch: pa.RecordBatch, sizes: list[int]) -> None:
        super().__init__(batch.schema.names, sizes)
        self.batch = batch

    def take(self, at: Sequence[int]) -> Cells:
        return ArrowCells(_taken(self.batch, at), picked(self.sizes, at))

    def contents(self) -> list[bytes]:
        hashes: list[bytes] = row_hashes(self.batch.columns, len(self)).view("V8").tolist()
        return hashes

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
        # The option is many times slower, even where there is no map.
        options = {"maps_as_pydicts": "lossy"} if "map<" in str(kind) else {}
        cells: list[Any] = column.to_pylist(**options)
    except (ValueError, OverflowError, pa.ArrowException):
        cells = list(map(_cell, column))
    return cells if kind in STRINGS or types.is_integer(kind) else plain_cells(cells)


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
