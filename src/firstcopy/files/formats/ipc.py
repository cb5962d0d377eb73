"""Reads Arrow IPC files and streams. Import it only once there is such a file."""

import io
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import chain

import pyarrow as pa

from firstcopy.events.columnar import Records
from firstcopy.files.formats.reading import Broken, Keys, Opened, Reading
from firstcopy.files.formats.schema import Schema
from firstcopy.files.formats.tables import OTHER_BYTES, ROWS_AT_ONCE, layout_of, records_of
from firstcopy.files.places.base import Place, PlaceError
from firstcopy.store.sizing import MIB
from firstcopy.terminal import excerpt

_CUT_SHORT = "its Arrow data is cut short. Copy or download it again."
_OPTIONS = pa.ipc.IpcReadOptions(use_threads=False)


def read_ipc_file(
    place: Place, name: str, reading: Reading, keys: Keys, advance: Callable[[float], None]
) -> Opened:
    """`advance` is told the share that has been read."""
    with _explained(), place.open() as end:
        arrow = pa.ipc.open_file(end, options=_OPTIONS).schema
    schema = Schema.of_ipc(arrow, "arrow")

    def stored() -> Iterator[pa.RecordBatch]:
        with place.on_disk(reading.stopping) as path, _File(path, reading.memory) as raw:
            file = pa.ipc.open_file(raw, options=_OPTIONS)
            for number in range(file.num_record_batches):
                yield file.get_batch(number)
                advance((number + 1) / file.num_record_batches)

    return Opened(layout_of(schema, keys), _records(stored(), name, reading, keys))


def read_ipc_stream(blocks: Iterator[bytes], name: str, reading: Reading, keys: Keys) -> Opened:
    raw = _Stream(blocks, reading.memory)
    with _explained():
        stream = pa.ipc.open_stream(raw, options=_OPTIONS)

    def stored() -> Iterator[pa.RecordBatch]:
        yield from stream
        if not raw.is_at_end():
            raise Broken("more data follows the end of its Arrow stream. Name each file alone.")

    schema = Schema.of_ipc(stream.schema, "arrows")
    return Opened(layout_of(schema, keys), _records(stored(), name, reading, keys))


def _records(
    stored: Iterable[pa.RecordBatch], name: str, reading: Reading, keys: Keys
) -> Iterator[Records]:
    with _explained():
        pieces = chain.from_iterable(_pieces(batch, reading.arrow_bytes) for batch in stored)
        yield from records_of(pieces, name, reading, keys)


def _pieces(batch: pa.RecordBatch, most_bytes: int) -> Iterator[pa.RecordBatch]:
    """A stored batch may have any size."""
    batch.validate(full=True)  # pyarrow trusts the offsets in the file, and so do the kernels
    on_average = len(batch) * most_bytes // max(batch.get_total_buffer_size(), 1)
    rows = min(on_average + 1, ROWS_AT_ONCE)
    for start in range(0, len(batch), rows):
        yield batch.slice(start, rows)


def _refuse_large_read(size: int, memory: int) -> None:
    """pyarrow reads a batch at once, while the one before it is still in use."""
    if (needed := 2 * size + OTHER_BYTES) > memory:
        raise Broken(
            f"Arrow is read a whole record batch at a time, and one takes {size // MIB:,} MiB. "
            f"Set --memory {needed // MIB + 1}MiB or more, or write the file with smaller "
            "batches, as chunksize=1000 does in pandas."
        )


class _File(io.BufferedReader):
    def __init__(self, path: str, memory: int) -> None:
        super().__init__(io.FileIO(path))
        self._memory = memory

    def read(self, size: int | None = -1) -> bytes:
        _refuse_large_read(size or 0, self._memory)
        return super().read(size)


class _Stream:
    """Blocks as a file. pyarrow would take an end between two batches for the stream's own."""

    closed = False

    def __init__(self, blocks: Iterator[bytes], memory: int) -> None:
        self._blocks, self._memory = filter(None, blocks), memory
        self._left = memoryview(b"")

    def read(self, size: int) -> pa.Buffer:
        _refuse_large_read(size, self._memory)
        data, filled = pa.allocate_buffer(size), 0  # aligned, as the columns in it must be
        room = memoryview(data).cast("B")
        while filled < size:
            if self.is_at_end():
                raise Broken(_CUT_SHORT)
            piece, self._left = self._left[: size - filled], self._left[size - filled :]
            room[filled : filled + len(piece)] = piece
            filled += len(piece)
        return data

    def is_at_end(self) -> bool:
        self._left = self._left or memoryview(next(self._blocks, b""))
        return not self._left


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except PlaceError:
        raise
    except (pa.ArrowException, OSError, UnicodeDecodeError) as error:
        if "Not an Arrow file" in str(error) or "too small" in str(error):
            raise Broken(_CUT_SHORT) from error
        raise Broken(f"its Arrow data is damaged ({excerpt(str(error), 120)}).") from error
