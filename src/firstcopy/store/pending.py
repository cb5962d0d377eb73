"""A delta in the making, and the store as it will be once that is applied."""

from itertools import chain
from typing import NamedTuple

import numpy as np

from firstcopy.kernels.compiling import Int32s, Int64s, Uint32s, Uint64s
from firstcopy.store.anchor_cache import ANCHOR_CAP, AnchorCache
from firstcopy.store.database import Database, explained
from firstcopy.store.delta import Delta
from firstcopy.store.expiry import TICK, Clock, Sample, Ticker
from firstcopy.store.lookup import Lookup
from firstcopy.store.postings import Postings
from firstcopy.store.reader import Reader
from firstcopy.store.recent import Recent
from firstcopy.store.rows import BUCKET_CAP, Found
from firstcopy.threads import on_two_threads

UNWRITTEN_POSTINGS = 2**16  # to begin with
WORTH_A_THREAD = 10_000  # anchors
DEEPER = 8  # how many times as far each look into a full bucket goes


class Posted(NamedTuple):
    keys: Int32s  # for each posting, newest first, its key's index among those asked for
    indexes: Int64s  # and its entry's index among the numbers
    numbers: Int64s


class PendingDelta:
    """Starts from an empty `delta`, and the store's clock and samples. Never writes the store."""

    def __init__(
        self,
        database: Database,
        postings: Postings,
        anchor_cache: AnchorCache,
        reader: Reader,
        delta: Delta,
        clock: Clock,
        waiting: list[Sample],
    ) -> None:
        self.reader, self.delta = reader, delta
        self.clock, self.waiting = clock, waiting
        self._database, self._postings, self._anchor_cache = database, postings, anchor_cache
        self._unwritten: Recent | None = None
        self._readable = 0  # how many of the delta's entries can be read back

    def add(
        self, count: int, numbers: Int64s, entries: list[bytes], rows: Uint32s, forgotten: list[int]
    ) -> None:
        """Take the next `count` numbers, of which these get an entry, and `rows` of postings."""
        delta = self.delta
        delta.numbers += numbers.tolist()
        delta.entries += entries
        delta.forgotten += forgotten
        delta.postings = rows if delta.postings is None else np.concatenate([delta.postings, rows])
        delta.end += count

    def set_clock(self, clock: Clock | None, samples: list[Sample]) -> None:
        """As a delta has them: the clock if it has ticked, and the samples that are new since."""
        if clock:
            self.clock = self.delta.clock = clock
            self.waiting, self.delta.samples = [], []
        self.waiting = self.waiting + samples
        self.delta.samples += samples

    def sweep(self, ticker: Ticker) -> None:
        """Take one step of the sweep that is due."""
        self._catch_up()
        entries = self.reader.encoded(list(ticker.to_sweep(self.clock)))
        clock, carried = ticker.sweep(self.clock, entries, self.waiting, self.delta.end)
        if carried:
            numbers = self.delta.end + np.arange(len(carried))
            rows = self.reader.postings_of(numbers, carried.values())
            self.add(TICK, numbers, list(carried.values()), rows, list(carried))
        self.set_clock(clock, self.waiting)

    def find(self, keys: Uint64s, askers: Int32s, ids: Int32s) -> Posted:
        """What is posted under these keys. `askers` groups them by event, which saves reads.

        A key gives its newest postings. One whose place is in `ids` gives every live entry.
        """
        self._catch_up()
        found = self._search(keys, askers, BUCKET_CAP)
        indexes, numbers = found.postings()
        if not len(numbers):
            return Posted(indexes, numbers, numbers)
        if len(numbers) >= BUCKET_CAP and len(
            full := np.unique(ids[found.counts[ids] == BUCKET_CAP])
        ):
            others = ~np.isin(indexes, full)
            more_indexes, more_numbers = self._all_alive(keys, full)
            indexes = np.concatenate([indexes[others], more_indexes])
            numbers = np.concatenate([numbers[others], more_numbers])
        distinct, entries = np.unique(numbers, return_inverse=True)
        return Posted(indexes, entries, distinct)

    def find_anchors(self, keys: Uint64s, cap: int = ANCHOR_CAP) -> tuple[Int32s, Int64s]:
        """Each one's newest postings, newest first: their keys' indexes, and their numbers."""
        self._catch_up()
        if self._unwritten or cap != ANCHOR_CAP:  # the cache knows only what is stored
            return self._search_anchors(keys, cap)
        cache, end = self._anchor_cache, self.delta.first
        cached_indexes, cached_numbers, missed = cache.find(keys, self.clock.floor, end)
        indexes, numbers = self._search_anchors(others := keys.take(missed), cap)
        cache.admit(others, indexes, numbers, end)
        indexes = np.concatenate([cached_indexes, missed.take(indexes)])
        return indexes, np.concatenate([cached_numbers, numbers])

    def _search_anchors(self, keys: Uint64s, cap: int) -> tuple[Int32s, Int64s]:
        def search(part: slice) -> tuple[Int32s, Int64s]:
            indexes, numbers = self._search(keys[part], None, cap).postings()
            return indexes + part.start, numbers

        indexes, numbers = zip(*on_two_threads(search, len(keys), WORTH_A_THREAD), strict=True)
        return np.concatenate(indexes), np.concatenate(numbers)

    def _all_alive(self, keys: Uint64s, asked: Int32s) -> tuple[Int32s, Int64s]:
        all_indexes, all_numbers, cap = [], [], BUCKET_CAP
        while len(asked):
            cap *= DEEPER
            found = self._search(keys[asked], np.arange(len(asked), dtype=np.int32), cap)
            (indexes, numbers), full = found.postings(), found.counts == cap
            indexes, numbers = asked[indexes[~full[indexes]]], numbers[~full[indexes]]
            alive = np.fromiter(
                map(bool, chain.from_iterable(self.reader.stored(numbers.tolist()))),
                bool,
                len(numbers),
            )
            alive |= numbers >= self.delta.first
            self._postings.drop(keys[asked[~full]], numbers[~alive])
            all_indexes.append(indexes[alive])
            all_numbers.append(numbers[alive])
            asked = asked[full]
        return np.concatenate(all_indexes), np.concatenate(all_numbers)

    def _search(self, keys: Uint64s, askers: Int32s | None, cap: int) -> Found:
        floor = self.clock.floor
        lookup = Lookup(self._database, keys, askers, floor, self.reader.keys_at, cap)
        if self._unwritten:
            self._unwritten.find(lookup.halves, floor, self.delta.end, lookup.found)
        with explained(self._database.path):
            self._postings.find(lookup)
        return lookup.found

    def _catch_up(self) -> None:
        """Put off until now, since most are never read after they are added to."""
        delta, new = self.delta, slice(self._readable, None)
        if delta.postings is not None:
            self._unwritten = self._unwritten or Recent(UNWRITTEN_POSTINGS)
            self._unwritten.add(delta.postings[self._unwritten.count :])
            self.reader.unwritten.update(zip(delta.numbers[new], delta.entries[new], strict=True))
            self.reader.unwritten.update(dict.fromkeys(delta.forgotten))
            self._readable = len(delta.numbers)
