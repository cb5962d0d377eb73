"""Reads Parquet, through pyarrow. Import it only once there is such a file."""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

import pyarrow as pa
import pyarrow.parquet as pq

from firstcopy.events.arrow import rows_of
from firstcopy.events.batches import BATCH_EVENTS
from firstcopy.events.columnar import Records
from firstcopy.files.formats.parquet_pages import RowGroupSizes
from firstcopy.files.formats.parquet_schema import Schema
from firstcopy.files.formats.reading import Broken, Keys, Layout, Opened, Reading
from firstcopy.store.sizing import MIB
from firstcopy.terminal import excerpt

BUFFER_BYTES = 2**18
ROWS_AT_ONCE = 500
MOST_AT_ONCE = 8 * MIB  # if all the rows that are read at once are as large as they can be
OTHER_BYTES = 420 * MIB  # what a run takes beside the pages

pa.set_memory_pool(pa.system_memory_pool())  # Arrow's own keeps tens of megabytes for each thread


def read_parquet(
    path: str, name: str, reading: Reading, keys: Keys, advance: Callable[[float], None]
) -> Opened:
    """`advance` is told the share that has been read."""
    with _explained():
        file = pq.ParquetFile(
            pa.OSFile(os.fsencode(path)),
            buffer_size=BUFFER_BYTES,
            pre_buffer=False,
            coerce_int96_timestamp_unit="us",  # the year 9999 does not fit in nanoseconds
            page_checksum_verification=True,
        )
        added = {
            pa.field(key, _type_of(value)): value
            for key, value in keys.items()
            if key not in file.schema_arrow.names
        }
        schema = Schema.of(file).with_fields(list(added))

    def batches() -> Iterator[Records]:
        done, most_bytes = 0, reading.arrow_bytes
        with _explained(), Path(path).open("rb") as raw:
            sizes = _measured(raw, file, reading.memory)
            for batch in _gathered(_pieces(file, sizes, most_bytes), most_bytes):
                for field, value in added.items():
                    column = pa.repeat(pa.scalar(value, field.type), len(batch))
                    batch = batch.append_column(field, column)
                yield from rows_of(batch, name, done + 1).in_batches(2 * most_bytes)
                done += len(batch)
                advance(done / max(done, file.metadata.num_rows))  # some writers leave it at 0

    return Opened(Layout(tuple(schema.arrow.names), schema=schema), batches())


def _type_of(key: str | int | None) -> pa.DataType:
    return {str: pa.string(), int: pa.int64()}.get(type(key), pa.null())


def _measured(raw: BinaryIO, file: pq.ParquetFile, memory: int) -> list[RowGroupSizes]:
    groups = map(file.metadata.row_group, range(file.num_row_groups))
    sizes = [RowGroupSizes(raw, group) for group in groups]
    held = max((one.held_bytes() for one in sizes), default=0)
    if held + OTHER_BYTES > memory:
        raise Broken(
            f"Parquet is read a whole page at a time, and its pages take {held // MIB:,} MiB. "
            f"Set --memory {(held + OTHER_BYTES) // MIB + 1}MiB or more, or write the file with "
            "smaller pages, as write_batch_size=1 does in pyarrow and pandas."
        )
    return sizes


def _pieces(
    file: pq.ParquetFile, sizes: list[RowGroupSizes], most_bytes: int
) -> Iterator[pa.RecordBatch]:
    for group, of_group in enumerate(sizes):
        about = file.metadata.row_group(group)
        on_average = about.num_rows * most_bytes // max(about.total_byte_size, 1)
        rows = min(on_average + 1, MOST_AT_ONCE // of_group.row_bytes() + 1, ROWS_AT_ONCE)
        yield from file.iter_batches(rows, [group], use_threads=False)


def _gathered(pieces: Iterable[pa.RecordBatch], most_bytes: int) -> Iterator[pa.RecordBatch]:
    held, rows, size = [], 0, 0
    for piece in pieces:
        held.append(piece)
        rows, size = rows + len(piece), size + piece.get_total_buffer_size()
        if size >= most_bytes or rows + ROWS_AT_ONCE > BATCH_EVENTS:
            yield from merged(held)
            held, rows, size = [], 0, 0
    if rows:
        yield from merged(held)


def merged(batches: list[pa.RecordBatch]) -> list[pa.RecordBatch]:
    """As one, unless their dictionaries together have more values than the index can number."""
    try:
        return [pa.concat_batches(batches)]
    except pa.ArrowInvalid:
        return batches


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except (pa.ArrowException, OSError, UnicodeDecodeError) as error:
        if "magic bytes" in str(error) or "file size" in str(error):
            raise Broken("its Parquet data is cut short. Copy or download it again.") from error
        raise Broken(f"its Parquet data is damaged ({excerpt(str(error), 120)}).") from error
