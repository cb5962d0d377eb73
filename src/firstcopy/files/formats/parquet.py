"""Reads Parquet, through pyarrow. Import it only once there is such a file."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace

import pyarrow as pa
import pyarrow.parquet as pq

from firstcopy.errors import FirstcopyError
from firstcopy.events.arrow import rows_of
from firstcopy.events.batches import BATCH_EVENTS
from firstcopy.events.columnar import Records
from firstcopy.files.formats.reading import Broken, Keys, Layout, Opened, Reading
from firstcopy.terminal import excerpt

BUFFER_BYTES = 2**18
# A file does not say how large its rows are once they are unpacked, so few are read at once.
ROWS_AT_ONCE = 500
_CODECS = {"UNCOMPRESSED": "none", "GZIP": "gzip", "BROTLI": "brotli", "ZSTD": "zstd", "LZ4": "lz4"}

pa.set_memory_pool(pa.system_memory_pool())  # Arrow's own keeps tens of megabytes for each thread


@dataclass(frozen=True)
class Schema:
    arrow: pa.Schema
    codec: str = "snappy"
    int96: bool = False  # its times are in the older type that Spark writes

    def joined(self, schemas: Sequence["Schema"]) -> "Schema":
        """With every column of these, of which it is the first."""
        if all(one.arrow.equals(self.arrow) for one in schemas):
            return self
        try:
            fields = pa.unify_schemas([one.arrow for one in schemas], promote_options="permissive")
        except pa.ArrowException as error:
            raise misfit(error) from error
        return replace(self, arrow=pa.schema([field.with_nullable(True) for field in fields]))

    def with_fields(self, added: Sequence[pa.Field]) -> "Schema":
        """Spark would believe its own list of the columns, in the metadata, and miss these."""
        if not added:
            return self
        names = {field.name for field in added}
        own = [field for field in self.arrow if field.name not in names]
        index = {key: text for key, text in (self.arrow.metadata or {}).items() if key == b"pandas"}
        return replace(self, arrow=pa.schema([*own, *added], index))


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
        schema = _schema(file).with_fields(list(added))

    def batches() -> Iterator[Records]:
        done, most_bytes = 0, reading.arrow_bytes
        with _explained():
            for batch in _gathered(_pieces(file, most_bytes), most_bytes):
                for field, value in added.items():
                    column = pa.repeat(pa.scalar(value, field.type), len(batch))
                    batch = batch.append_column(field, column)
                yield from rows_of(batch, name, done + 1).in_batches(2 * most_bytes)
                done += len(batch)
                advance(done / file.metadata.num_rows)

    return Opened(Layout(tuple(schema.arrow.names), schema=schema), batches())


def _type_of(key: str | int | None) -> pa.DataType:
    return {str: pa.string(), int: pa.int64()}.get(type(key), pa.null())


def _schema(file: pq.ParquetFile) -> Schema:
    about, columns = file.metadata, range(file.metadata.num_columns)
    codec = about.row_group(0).column(0).compression if about.num_row_groups and columns else ""
    int96 = any(file.schema.column(at).physical_type == "INT96" for at in columns)
    return Schema(file.schema_arrow, _CODECS.get(codec, "snappy"), int96)


def _pieces(file: pq.ParquetFile, most_bytes: int) -> Iterator[pa.RecordBatch]:
    for group in range(file.num_row_groups):
        about = file.metadata.row_group(group)
        fitting = about.num_rows * most_bytes // max(about.total_byte_size, 1)
        yield from file.iter_batches(min(fitting + 1, ROWS_AT_ONCE), [group], use_threads=False)


def _gathered(pieces: Iterable[pa.RecordBatch], most_bytes: int) -> Iterator[pa.RecordBatch]:
    held, rows, size = [], 0, 0
    for piece in pieces:
        held.append(piece)
        rows, size = rows + len(piece), size + piece.get_total_buffer_size()
        if size >= most_bytes or rows + ROWS_AT_ONCE > BATCH_EVENTS:
            yield pa.concat_batches(held)
            held, rows, size = [], 0, 0
    if rows:
        yield pa.concat_batches(held)


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except (pa.ArrowException, OSError, UnicodeDecodeError) as error:
        if "magic bytes" in str(error) or "file size" in str(error):
            raise Broken("its Parquet data is cut short. Copy or download it again.") from error
        raise Broken(f"its Parquet data is damaged ({excerpt(str(error), 120)}).") from error


def misfit(error: Exception) -> FirstcopyError:
    cause = excerpt(str(error), 200)
    return FirstcopyError(f"the inputs do not fit in one table: {cause}. Write JSON Lines.")
