"""Sorts more rows than fit in memory: sorted runs go to a file, and are merged as they are read."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from tempfile import TemporaryFile, gettempdir

import numpy as np

from firstcopy.errors import FirstcopyError
from firstcopy.kernels.compiling import Bytes, Int64s
from firstcopy.kernels.strings import END, START, ByteStrings
from firstcopy.terminal import printable

BLOCK_ROWS = 256  # of a run's index, which are read at once
LEAST_BLOCKS = 64  # that are merged at once
WRITTEN_ROWS = 4096
ROW_BYTES = 128  # what sorting takes beside the row itself


class Sorter:
    """Call `add` for all rows, and then `take`. It holds about `room` bytes at once.

    A key is a row of `width` integers, and no two are the same. A row of an index is a key, and
    then where its bytes start and end in the file. Raises FirstcopyError if the disk fails.
    """

    def __init__(self, width: int, room: int) -> None:
        self._width, self._room = width, room
        with explained_working_files():
            self._file = TemporaryFile(buffering=0)  # noqa: SIM115
        self._data, self._rows = bytearray(), 0
        self._held: list[Int64s] = []  # an index of `_data`
        self._blocks: list[Int64s] = []  # for each run, an index of the blocks of its index
        self._merged = self._merge()
        self._next = np.empty((0, 2), np.int64)

    def close(self) -> None:
        self._file.close()

    def add(self, keys: Int64s, rows: ByteStrings[bytes]) -> None:
        self._held.append(np.column_stack([keys, rows.spans + len(self._data)]))
        self._data += rows.data.data
        self._rows += len(rows)
        if len(self._data) + ROW_BYTES * self._rows >= self._room:
            self._write_run()

    def take(self, most_rows: int, most_bytes: int | None = None) -> ByteStrings[bytes]:
        """The next rows in order of key, up to the one that fills `most_bytes`."""
        while len(self._next) < most_rows and (more := next(self._merged, None)) is not None:
            self._next = np.concatenate([self._next, more])
        spans = self._next[:most_rows]
        if most_bytes is not None:
            spans = spans[: np.cumsum(spans[:, END] - spans[:, START]).searchsorted(most_bytes) + 1]
        self._next = self._next[len(spans) :]
        return self._read(spans)

    def _order(self, index: Int64s) -> Int64s:
        return np.lexsort(index[:, : self._width].T[::-1])

    def _write_run(self) -> None:
        if not self._rows:
            return
        index, data = np.concatenate(self._held), np.frombuffer(self._data, np.uint8)
        index, start = index[self._order(index)], self._file.tell()
        self._held, self._data, self._rows = [], bytearray(), 0
        rows: ByteStrings[bytes] = ByteStrings(data, index[:, self._width :].copy())
        for first in range(0, len(rows), WRITTEN_ROWS):
            self._write(rows[first : first + WRITTEN_ROWS].joined())
        ends = start + rows.sizes.cumsum()
        index[:, self._width :] = np.column_stack([ends - rows.sizes, ends])

        blocks, row_bytes = index[::BLOCK_ROWS].copy(), index[0].nbytes
        bounds = np.append(np.arange(0, len(index), BLOCK_ROWS), len(index)) * row_bytes + ends[-1]
        blocks[:, self._width :] = np.column_stack([bounds[:-1], bounds[1:]])
        self._blocks.append(blocks)
        self._write(index.reshape(-1).view(np.uint8))

    def _write(self, data: Bytes) -> None:
        with explained_working_files():
            while len(data):
                data = data[self._file.write(data.data) :]

    def _merge(self) -> Iterator[Int64s]:
        """Where the rows are, in order of key."""
        self._write_run()
        waiting = np.empty((0, self._width + 2), np.int64)
        blocks, step = (
            np.concatenate([waiting, *self._blocks]),
            max(len(self._blocks), LEAST_BLOCKS),
        )
        blocks = blocks[self._order(blocks)]
        for first in range(0, len(blocks), step):
            read = self._read(blocks[first : first + step, self._width :]).joined().view(np.int64)
            # No row that is yet to be read comes before the first of the next block.
            following = blocks[first + step :][:1]
            index = np.concatenate([following, waiting, read.reshape(-1, self._width + 2)])
            order = self._order(index)
            ready = int(order.argmin()) if len(following) else len(order)
            waiting = index[order[ready + 1 :]]
            yield index[order[:ready], self._width :]

    def _read(self, spans: Int64s) -> ByteStrings[bytes]:
        """Those that lie side by side in the file are read together."""
        order = spans[:, START].argsort()
        starts, ends = spans[order].T
        bounds = np.append(0, (ends - starts).cumsum())
        firsts = np.flatnonzero(starts != np.append(-1, ends[:-1]))
        data, cuts = np.empty(bounds[-1], np.uint8), [*bounds[firsts].tolist(), int(bounds[-1])]
        with explained_working_files():
            for start, at, end in zip(starts[firsts].tolist(), cuts, cuts[1:], strict=False):
                if os.preadv(self._file.fileno(), [data[at:end].data], start) != end - at:
                    raise OSError(0, "a file is shorter than it was written")
        within = np.empty((len(spans), 2), np.int64)
        within[order] = np.column_stack([bounds[:-1], bounds[1:]])
        return ByteStrings(data, within)


@contextmanager
def explained_working_files() -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        raise FirstcopyError(
            f"cannot keep working files in {printable(gettempdir())}: {error.strerror}. "
            "Set TMPDIR to a directory with more room."
        ) from error
