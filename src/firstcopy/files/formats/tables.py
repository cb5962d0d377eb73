"""What the readers of Parquet and Arrow have in common. It needs pyarrow."""

from collections.abc import Iterable, Iterator

import pyarrow as pa

from firstcopy.events.arrow import rows_of
from firstcopy.events.batches import BATCH_EVENTS
from firstcopy.events.columnar import Records
from firstcopy.files.formats.reading import Keys, Layout, Reading
from firstcopy.files.formats.schema import Schema
from firstcopy.store.sizing import MIB

ROWS_AT_ONCE = 500
OTHER_BYTES = 420 * MIB  # what a run takes beside the pages or batches that pyarrow holds

pa.set_memory_pool(pa.system_memory_pool())  # Arrow's own keeps tens of megabytes for each thread


def layout_of(schema: Schema, keys: Keys) -> Layout:
    schema = schema.with_fields(list(_added(schema.arrow, keys)))
    return Layout(tuple(schema.arrow.names), schema=schema)


def records_of(
    pieces: Iterable[pa.RecordBatch], name: str, reading: Reading, keys: Keys
) -> Iterator[Records]:
    """Each of the `pieces` has `ROWS_AT_ONCE` rows at most."""
    done = 0
    for batch in _gathered(pieces, reading.arrow_bytes):
        for field, value in _added(batch.schema, keys).items():
            batch = batch.append_column(field, pa.repeat(pa.scalar(value, field.type), len(batch)))
        yield from rows_of(batch, name, done + 1).in_batches(2 * reading.arrow_bytes)
        done += len(batch)


def _added(own: pa.Schema, keys: Keys) -> dict[pa.Field, str | int | None]:
    return {
        pa.field(key, _type_of(value)): value for key, value in keys.items() if key not in own.names
    }


def _type_of(key: str | int | None) -> pa.DataType:
    return {str: pa.string(), int: pa.int64()}.get(type(key), pa.null())


def _gathered(pieces: Iterable[pa.RecordBatch], most_bytes: int) -> Iterator[pa.RecordBatch]:
    held, rows, size = [], 0, 0
    for piece in pieces:
        held.append(piece)
        rows, size = rows + len(piece), size + _bytes_of(piece)
        if size >= most_bytes or rows + ROWS_AT_ONCE > BATCH_EVENTS:
            yield from merged(held)
            held, rows, size = [], 0, 0
    if rows:
        yield from merged(held)


def _bytes_of(batch: pa.RecordBatch) -> int:
    """Of a slice, only its own."""
    try:
        return int(batch.nbytes)
    except pa.ArrowTypeError:  # for views of strings
        return int(batch.get_total_buffer_size())


def merged(batches: list[pa.RecordBatch]) -> list[pa.RecordBatch]:
    """As one, unless their dictionaries together have more values than the index can number."""
    try:
        return [pa.concat_batches(batches)]
    except pa.ArrowInvalid:
        return batches
