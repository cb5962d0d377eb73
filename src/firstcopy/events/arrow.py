"""Arrow's batches as records. It needs pyarrow, so import it only once there is a batch."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from firstcopy.events.arrow_measures import row_hashes, row_sizes
from firstcopy.events.arrow_values import STRINGS, plain_column
from firstcopy.events.cells import Cells, Rows
from firstcopy.events.columnar import picked
from firstcopy.kernels.strings import ABSENT, Strings

# Marks a field that the file does not hold. It is no part of the hash by which state knows a row.
NOT_STORED = {b"firstcopy": b"not stored"}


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
        fields = zip(self.batch.schema, self.batch.columns, strict=True)
        stored = [column for field, column in fields if field.metadata != NOT_STORED]
        hashes: list[bytes] = row_hashes(stored, len(self)).view("V8").tolist()
        return hashes

    def _read(self, name: str) -> list[Any]:
        return plain_column(self._array(name))

    def _strings(self, name: str) -> Strings[str | None] | None:
        if name not in self.names or (column := self._array(name)).type not in STRINGS:
            return super()._strings(name)
        column = column.cast(pa.large_string())
        try:
            column.validate(full=True)
        except pa.ArrowInvalid:  # some are not UTF-8
            return None
        _, offsets, data = column.buffers()
        bounds = np.frombuffer(offsets, np.int64)[column.offset :][: len(column) + 1]
        spans = np.column_stack([bounds[:-1], bounds[1:]])
        if column.null_count:
            spans[column.is_null().to_numpy(zero_copy_only=False)] = ABSENT
        return Strings(np.frombuffer(data or b"", np.uint8), spans)

    def _array(self, name: str) -> pa.Array:
        return self.batch.column(self.batch.schema.get_all_field_indices(name)[-1])


def _taken(batch: pa.RecordBatch, at: Sequence[int]) -> pa.RecordBatch:
    if not at or (isinstance(at, range) and at.step == 1):
        return batch.slice(at[0] if at else 0, len(at))
    try:
        return batch.take(np.array(at, np.int64))
    except pa.ArrowNotImplementedError:  # for views of strings
        return pa.concat_batches([batch.slice(index, 1) for index in at])
