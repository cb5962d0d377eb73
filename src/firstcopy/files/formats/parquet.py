"""Reads Parquet, through pyarrow. Import it only once there is such a file."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

import pyarrow as pa
import pyarrow.parquet as pq

from firstcopy.events.columnar import Records
from firstcopy.files.formats.pandas_index import RangeIndex
from firstcopy.files.formats.parquet_pages import RowGroupSizes
from firstcopy.files.formats.reading import Broken, Keys, Opened, Reading
from firstcopy.files.formats.schema import Schema
from firstcopy.files.formats.tables import OTHER_BYTES, ROWS_AT_ONCE, layout_of, records_of
from firstcopy.files.places.base import Place, PlaceError
from firstcopy.store.sizing import MIB
from firstcopy.terminal import excerpt

BUFFER_BYTES = 2**18
MOST_AT_ONCE = 8 * MIB  # if all the rows that are read at once are as large as they can be


def read_parquet(
    place: Place, name: str, reading: Reading, keys: Keys, advance: Callable[[float], None]
) -> Opened:
    """`advance` is told the share that has been read."""
    with _explained(), place.open() as end:
        schema = Schema.of(footer := _opened(end))
        index = RangeIndex.of(schema.arrow, footer.metadata.num_rows)

    def batches() -> Iterator[Records]:
        with place.on_disk(reading.stopping) as path, _explained(), Path(path).open("rb") as raw:
            file = _opened(pa.OSFile(os.fsencode(path)))
            pieces = _pieces(file, _measured(raw, file, reading.memory), reading.arrow_bytes)
            for records in records_of(
                index.beside(pieces) if index else pieces, name, reading, keys
            ):
                yield records
                done = records.offsets[-1]
                advance(done / max(done, file.metadata.num_rows))  # some writers leave it at 0

    return Opened(layout_of(index.added_to(schema) if index else schema, keys), batches())


def _opened(file: BinaryIO | pa.OSFile) -> pq.ParquetFile:
    return pq.ParquetFile(
        file,
        buffer_size=BUFFER_BYTES,
        pre_buffer=False,
        coerce_int96_timestamp_unit="us",  # the year 9999 does not fit in nanoseconds
        page_checksum_verification=True,
    )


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


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except PlaceError:
        raise
    except (pa.ArrowException, OSError, UnicodeDecodeError) as error:
        if "magic bytes" in str(error) or "file size" in str(error):
            raise Broken("its Parquet data is cut short. Copy or download it again.") from error
        raise Broken(f"its Parquet data is damaged ({excerpt(str(error), 120)}).") from error
