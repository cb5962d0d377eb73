"""Writes Parquet and Arrow IPC, through pyarrow. Import it only once there is such a file."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from firstcopy.events.arrow import ArrowCells
from firstcopy.events.columnar import Records
from firstcopy.files.formats.reading import Layout
from firstcopy.files.formats.schema import Schema, misfit
from firstcopy.files.formats.tables import merged
from firstcopy.files.formats.writing import Columns, Types, Write, as_cell, fields_of

ROW_GROUP_BYTES = 8 * 2**20
_MISFIT = (pa.ArrowException, OverflowError, TypeError)


class TableWriter:
    """Columns that have no type in the layout are text."""

    def __init__(self, write: Write, layout: Layout, types: Types, form: str) -> None:
        own = layout.schema or Schema(pa.schema((n, pa.string()) for n in layout.columns or ()))
        schema = own.with_fields([pa.field(name, _type(alias)) for name, alias in types.items()])
        self._write = write
        self._schema = schema.for_an_arrow_file() if form == "arrow" else schema.arrow
        self._held: list[pa.RecordBatch] = []
        self._held_bytes = 0
        self._made = _Made()
        if form == "parquet":
            self._writer = _parquet_writer(self._made, schema)
        else:
            new = pa.ipc.new_file if form == "arrow" else pa.ipc.new_stream
            self._writer = new(self._made, self._schema)

    def write(self, records: Records | None, columns: Columns) -> None:
        own: Columns = {}
        if records is not None and isinstance(cells := records.values, ArrowCells):
            own = dict(zip(cells.names, cells.batch.columns, strict=True))
        elif records is not None:
            own = fields_of(records, self._schema.names)
        given = {**own, **columns}
        absent = pa.nulls(len(next(iter(given.values()), ())))
        try:
            arrays = [_array(given.get(field.name, absent), field.type) for field in self._schema]
        except pa.ArrowException as error:
            raise misfit(error) from error
        self._held.append(pa.RecordBatch.from_arrays(arrays, schema=self._schema))
        self._held_bytes += self._held[-1].get_total_buffer_size()
        if self._held_bytes >= ROW_GROUP_BYTES:
            self._flush()

    def finish(self) -> None:
        self._flush()
        self._writer.close()
        self._hand_over()

    def _flush(self) -> None:
        if self._held:
            for group in merged(self._held):
                self._writer.write_batch(group)
            self._held, self._held_bytes = [], 0
            self._hand_over()

    def _hand_over(self) -> None:
        pieces, self._made.pieces = self._made.pieces, []
        for piece in pieces:
            self._write(piece)


class _Made:
    """A file for pyarrow, which would end a real one with its footer even after a failure."""

    closed = False

    def __init__(self) -> None:
        self.pieces: list[bytes] = []

    def write(self, piece: bytes) -> None:
        self.pieces.append(piece)


def _parquet_writer(made: _Made, schema: Schema) -> pq.ParquetWriter:
    try:
        writer = pq.ParquetWriter(
            made,
            schema.arrow,
            compression=schema.codec,
            use_deprecated_int96_timestamps=schema.int96,
            store_schema=not schema.int96,
        )
    except pa.ArrowException as error:  # Arrow has more types than Parquet
        raise misfit(error) from error
    if schema.int96:
        writer.add_key_value_metadata(schema.arrow.metadata or {})
    return writer


def _type(alias: str) -> pa.DataType:
    inner = alias.removeprefix("list<").removesuffix(">")
    return pa.type_for_alias(alias) if inner == alias else pa.list_(pa.type_for_alias(inner))


def _array(cells: Any, kind: pa.DataType) -> pa.Array:
    if isinstance(cells, pa.Array):
        if cells.type == kind:
            return cells
        return pa.nulls(len(cells), kind) if cells.type == pa.null() else cells.cast(kind)
    if isinstance(cells, np.ndarray) and cells.ndim == 2:
        bounds = np.arange(len(cells) + 1) * cells.shape[1]
        return pa.ListArray.from_arrays(bounds, pa.array(cells.ravel(), kind.value_type), kind)
    try:
        return pa.array(cells, kind)
    except _MISFIT:
        return pa.array(list(map(as_cell, cells)), kind)


def schema_for(batches: Callable[[], Iterable[Records]]) -> Schema:
    """For events in JSON, which are read twice. A field with no one type becomes text."""
    seen: dict[str, set[pa.DataType]] = defaultdict(set)
    for records in batches():
        for name, cells in fields_of(records).items():
            seen[name].add(_inferred(cells))
    kinds = {name: _common(found) for name, found in seen.items()}
    # A whole number may be too large for the fractions that it has to join.
    widened = [name for name in seen if len(seen[name] - {pa.null()}) > 1]
    for records in batches() if widened else ():
        for name, cells in fields_of(records, widened).items():
            kinds[name] = _inferred(cells, kinds[name])
    return Schema(pa.schema(kinds.items()))


def _inferred(cells: list[Any], kind: pa.DataType | None = None) -> pa.DataType:
    try:
        array = pa.array(cells, kind)
    except _MISFIT:
        return pa.string()
    # Arrow would take true for 1.0.
    mixed = {bool, float} <= set(map(type, cells))
    return pa.string() if mixed else array.type


def _common(kinds: set[pa.DataType]) -> pa.DataType:
    schemas = [pa.schema({"cell": kind}) for kind in sorted(kinds, key=str)]
    try:
        schema = pa.unify_schemas(schemas, promote_options="permissive")
        written = pa.BufferOutputStream()
        pq.write_table(schema.empty_table(), written)  # there is no type for {}, for one
        pq.read_schema(pa.BufferReader(written.getvalue()))
    except (pa.ArrowException, OSError):
        return pa.string()
    return pa.string() if schema[0].type == pa.null() else schema[0].type
