"""Every similar pair of a corpus, on one machine: the entries and postings wait on disk."""

import os
from collections.abc import Iterator
from itertools import compress
from pathlib import Path
from typing import BinaryIO

import numpy as np

from firstcopy.corpus import postings
from firstcopy.corpus.postings import BAND, EVENT, KEY, SIZE, WIDTH
from firstcopy.corpus.search import Measure, Search
from firstcopy.corpus.spill import Spill
from firstcopy.kernels.compiling import Int64s
from firstcopy.matching.batch import Batch

FIXED_BYTES = 320 * 2**20  # the interpreter, the kernels and the output's buffers
GROWTH = 24  # to so many times their size, entries grow in a search, with the postings in hand
MOST_ROOM = 256 * 2**20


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
        signed = postings.has_text(batch)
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
        events, places = np.unique(buckets[:, EVENT], return_index=True)
        spans = zip(
            buckets[places, SIZE].tolist(), postings.unflipped(events).tolist(), strict=True
        )
        descriptor = self._entries.fileno()
        return Search(buckets, (os.pread(descriptor, *span) for span in spans), self._measure)


def _band(tile: Int64s) -> int:
    return int(tile[0, KEY] & BAND)
