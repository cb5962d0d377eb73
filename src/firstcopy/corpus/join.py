"""Every similar pair of a corpus, on one machine: the entries and postings wait on disk."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import compress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import BinaryIO

import numpy as np

from firstcopy.cleaning.sorter import explained_working_files
from firstcopy.corpus import postings
from firstcopy.corpus.postings import BAND, EVENT, KEY, SIZE, WIDTH, by_part, scrambled
from firstcopy.corpus.search import Measure, Search
from firstcopy.kernels.compiling import Int64s
from firstcopy.matching.batch import Batch

PARTS = 64
LEVELS = 4  # a part that is still too large by then has few values, and cannot be split

FIXED_BYTES = 320 * 2**20  # the interpreter, the kernels and the output's buffers
GROWTH = 24  # to so many times their size, entries grow in a search, with the postings in hand
MOST_ROOM = 256 * 2**20


class Spill:
    """Takes rows, and gives them back in parts. Rows that agree in `column` stay together.

    It holds about `room` bytes at once, and the rest in files whose names start with `stem`.
    """

    def __init__(self, stem: Path, width: int, column: int, room: int, level: int = 0) -> None:
        self._stem, self._width, self._column = stem, width, column
        self._room, self._level = room, level
        self._held = [np.empty((0, width), np.int64)]
        self._held_bytes = 0
        self._files: set[Path] = set()

    def add(self, rows: Int64s) -> None:
        self._held.append(rows)
        self._held_bytes += rows.nbytes
        if self._held_bytes > self._room:
            self._write()

    def parts(self) -> Iterator[Int64s]:
        """Once."""
        if not self._files:
            yield self._take()
            return
        self._write()
        for path in sorted(self._files):
            if path.stat().st_size <= self._room or self._level == LEVELS:
                yield np.fromfile(path, np.int64).reshape(-1, self._width)
            else:
                yield from self._split(path).parts()
            path.unlink()

    def _take(self) -> Int64s:
        rows = np.concatenate(self._held)
        self._held, self._held_bytes = [rows[:0].copy()], 0
        return rows

    def _write(self) -> None:
        rows = self._take()
        parts = scrambled(rows[:, self._column]) // PARTS**self._level % PARTS
        for part, its_rows in by_part(rows, parts):
            path = Path(f"{self._stem}-{part}")
            self._files.add(path)
            with path.open("ab") as file:
                file.write(its_rows.data)

    def _split(self, path: Path) -> "Spill":
        finer = Spill(path, self._width, self._column, self._room, self._level + 1)
        with path.open("rb") as file:
            while len(piece := np.fromfile(file, np.int64, self._room // 64 * self._width)):
                finer.add(piece.reshape(-1, self._width))
        return finer


def room_in(memory: int) -> int:
    """Bytes of entries, or of postings, to work on at once."""
    return min((memory - FIXED_BYTES) // GROWTH, MOST_ROOM)


class Join:
    """`entries` is an empty file to write and read. With `across`, a pair has one reference."""

    def __init__(
        self, entries: BinaryIO, scratch: Path, measure: Measure, room: int, across: bool
    ) -> None:
        self._entries, self._measure, self._room, self._across = entries, measure, room, across
        self._by_key = Spill(scratch / "keys", WIDTH, KEY, room)
        self._by_first = Spill(scratch / "firsts", WIDTH + 1, WIDTH, room)

    def add(self, batch: Batch, reference: bool = False) -> None:
        """An event is known by where its entry starts."""
        signed = batch.has_text
        sizes = np.fromiter(map(len, batch.entries), np.int64, len(signed)) * signed
        events = self._entries.tell() + np.cumsum(sizes) - sizes
        self._entries.write(b"".join(compress(batch.entries, signed.tolist())))
        events = postings.flipped(events) if reference else events
        self._by_key.add(postings.band_postings(batch, events, signed))

    def searches(self) -> Iterator[Search]:
        """Once, when all events have been added."""
        self._entries.flush()
        return map(self._search, self._pieces())

    def _pieces(self) -> Iterator[Int64s]:
        waiting: dict[
            int, Int64s
        ] = {}  # by members: the tile of the first band, which has the pairs
        for part in self._by_key.parts():
            buckets = postings.buckets_in(part, self._across)
            heavy = postings.heavy(buckets, self._room)
            # Brought together, the many buckets that two copies share need them read only once.
            self._by_first.add(np.column_stack([buckets, postings.firsts(buckets)])[~heavy])
            for bucket in postings.each_bucket(buckets[heavy]):
                for tile in postings.tiles(bucket, self._room):
                    if (members := postings.members_of(tile)) is None:
                        yield tile
                    elif members not in waiting or _band(tile) < _band(waiting[members]):
                        waiting[members] = tile.copy()
        yield from waiting.values()
        for part in self._by_first.parts():
            yield from postings.bundles(postings.buckets_in(part, self._across), self._room)

    def _search(self, buckets: Int64s) -> Search:
        events, indexes = np.unique(buckets[:, EVENT], return_index=True)
        spans = zip(
            buckets[indexes, SIZE].tolist(), postings.unflipped(events).tolist(), strict=True
        )
        descriptor = self._entries.fileno()
        return Search(buckets, (os.pread(descriptor, *span) for span in spans), self._measure)


@contextmanager
def temporary_join(measure: Measure, memory: int, across: bool) -> Iterator[Join]:
    with (
        explained_working_files(),
        TemporaryDirectory(prefix="firstcopy-") as scratch,
        Path(scratch, "entries").open("w+b") as entries,
    ):
        yield Join(entries, Path(scratch), measure, room_in(memory), across)


def _band(tile: Int64s) -> int:
    return int(tile[0, KEY] & BAND)
