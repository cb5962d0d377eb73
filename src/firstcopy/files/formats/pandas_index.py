"""pandas stores an index of evenly spaced numbers as a range in the metadata, with no column.

If it has a name, it is the user's ids. A range cannot say which rows were kept, so it is made a
column.
"""

import json
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Annotated, Any, NamedTuple, Self

import msgspec
import pyarrow as pa

from firstcopy.events.arrow import NOT_STORED
from firstcopy.files.formats.schema import Schema

_Int64 = Annotated[int, msgspec.Meta(ge=-(2**63), le=2**63 - 1)]


class _Range(msgspec.Struct):
    name: str
    start: _Int64
    stop: _Int64
    step: _Int64


class _Metadata(msgspec.Struct):
    index_columns: tuple[_Range]
    columns: list[Any]


class RangeIndex(NamedTuple):
    name: str
    numbers: range

    @classmethod
    def of(cls, arrow: pa.Schema, rows: int) -> Self | None:
        """Like pandas, it ignores a range that does not fit the rows."""
        try:
            about = msgspec.json.decode((arrow.metadata or {})[b"pandas"], type=_Metadata)
            [index] = about.index_columns
            numbers = range(index.start, index.stop, index.step)
            fits = len(numbers) == rows and index.name not in arrow.names
        except (KeyError, ValueError, OverflowError):
            return None
        return cls(index.name, numbers) if fits else None

    def added_to(self, schema: Schema) -> Schema:
        about = json.loads(schema.arrow.metadata[b"pandas"])
        column = dict.fromkeys(("name", "field_name"), self.name)
        column |= dict.fromkeys(("pandas_type", "numpy_type"), "int64")
        about["columns"].append({**column, "metadata": None})
        about["index_columns"] = [self.name]
        arrow = schema.arrow.with_metadata({**schema.arrow.metadata, b"pandas": json.dumps(about)})
        return replace(schema, arrow=arrow).with_fields([pa.field(self.name, pa.int64())])

    def beside(self, pieces: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        left, field = self.numbers, pa.field(self.name, pa.int64(), metadata=NOT_STORED)
        for piece in pieces:
            own, left = left[: len(piece)], left[len(piece) :]
            yield piece.append_column(field, pa.array(own, field.type))
