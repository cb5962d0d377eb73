"""Find, for each event of a batch in turn, the kept events that its verdict depends on.

Stored entries and the batch's own share one pool and one set of buckets, so an event meets the
same candidates wherever a batch happens to end.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from firstcopy.compiled import Bools, Int32s, Int64s, Uint32s, Uint64s, brief_kernel, kernel
from firstcopy.index.buckets import NOTHING, Buckets, mask_for
from firstcopy.index.entry import EXACT, FIRST_BAND, FORGOTTEN, Entry, shingles_of
from firstcopy.index.rows import BUCKET_CAP
from firstcopy.index.store import Store

COMPARISON_CAP = 64  # candidates an event; those that share the most bands go first
FAR_TIME = 2**60  # a record may be stamped with any 64-bit number, and gaps must not overflow

# The columns of the pool's table.
NUMBER, TIME, START, SIZE, ALIVE, FLOOR, ID_COLUMN, VOTES = range(8)
# The columns of a hit. In place of a count of shared shingles, it may say how it was found.
PLACE, SHARED = range(2)
BY_ID, BY_TOKENS = -1, -2
# A link of a bucket's chain has a place in the pool, and the next link.
OLDER = 1
# The counters.
LINKS, CAPPED_BUCKETS, CAPPED_COMPARISONS = range(3)

Hit = list[int]


class Signed(NamedTuple):
    """A batch of entries, with the arrays that kernels want."""

    entries: list[Entry]
    shingles: Uint32s
    bounds: Int64s
    keys: Uint64s
    id_columns: Int64s  # under which key each looks for an earlier version
    buckets: Buckets


class Search:
    """`entries[place]` is any entry of the pool. The batch's own come first, in order."""

    def __init__(
        self, store: Store, batch: Signed, floors: Int64s, threshold: float, window: int
    ) -> None:
        self._threshold, self._window = threshold, window
        own = len(batch.entries)
        found_keys, places, numbers, stored = store.find(batch.buckets.keys, batch.buckets.askers)
        self._buckets = batch.buckets.of_events

        self.entries = batch.entries + stored
        shingles, bounds = shingles_of(stored)
        self._shingles = np.concatenate([batch.shingles, shingles])
        bounds = np.concatenate([batch.bounds[:-1], bounds + len(batch.shingles)])
        self._pool = pool = np.zeros((len(self.entries), 8), np.int64)
        pool[:own, NUMBER], pool[own:, NUMBER] = store.summary.end + np.arange(own), numbers
        pool[:, TIME] = np.clip([entry.time for entry in self.entries], -FAR_TIME, FAR_TIME)
        pool[:, START], pool[:, SIZE] = bounds[:-1], np.diff(bounds)
        pool[own:, ALIVE] = [entry is not FORGOTTEN for entry in stored]
        pool[:own, FLOOR], pool[:own, ID_COLUMN] = floors, batch.id_columns

        self._heads = np.full(batch.keys.size, NOTHING, np.int32)
        self._links = np.empty((len(places) + batch.keys.size, 2), np.int32)
        self._counters = np.array([len(places), 0, 0], np.int64)
        _chain(self._heads, self._links, found_keys, places + own)
        self._hits = np.empty((batch.keys.shape[1] * BUCKET_CAP, 2), np.int64)

    @property
    def capped(self) -> tuple[int, int]:
        """How many events met a full bucket, and how many had candidates left uncompared."""
        return int(self._counters[CAPPED_BUCKETS]), int(self._counters[CAPPED_COMPARISONS])

    def number(self, place: int) -> int:
        return int(self._pool[place, NUMBER])

    def forget(self, place: int) -> None:
        self._pool[place, ALIVE] = False

    def kept(self) -> Int64s:
        """The places of the batch's own entries that were indexed, even if forgotten since."""
        return np.flatnonzero(self._keep)

    def contested(self, keep: Bools) -> Iterator[tuple[int, list[Hit]]]:
        """Each event that has hits, and those hits.

        Events are indexed as the search passes them, if `keep` says so. The caller may change
        `keep` for the event that it was just given.
        """
        place, self._keep = NOTHING, keep
        while True:
            place, count = _next_contested(
                place, keep, self._pool, self._shingles, self._buckets, self._heads, self._links,
                self._hits, self._counters, self._threshold, self._window,
            )  # fmt: skip
            if not count:
                return
            yield place, self._hits[:count].tolist()


@kernel
def _chain(heads: Int32s, links: Int32s, buckets: Int32s, places: Int64s) -> None:
    """Link postings, given newest first, so that a bucket's head is its newest."""
    for link in range(len(places) - 1, -1, -1):
        links[link, PLACE], links[link, OLDER] = places[link], heads[buckets[link]]
        heads[buckets[link]] = link


@brief_kernel
def _next_contested(
    last: int, keep: Bools, pool: Int64s, shingles: Uint32s, buckets: Int32s, heads: Int32s,
    links: Int32s, hits: Int64s, counters: Int64s, threshold: float, window: int,
) -> tuple[int, int]:  # fmt: skip
    """Go on from the `last` contested event to the next. Gives its place and its count of hits."""
    for event in range(last + 1, len(keep) + 1):
        if event and keep[event - 1]:
            _post(event - 1, pool, buckets, heads, links, counters)
        if event == len(keep):
            break
        named, count = _gather(event, pool, buckets, heads, links, hits, counters, window)
        if count > named:
            count = named + _compare(event, pool, shingles, hits[named:count], counters, threshold)
        if count:
            return event, count
    return len(keep), 0


@kernel
def _post(
    event: int, pool: Int64s, buckets: Int32s, heads: Int32s, links: Int32s, counters: Int64s
) -> None:
    pool[event, ALIVE] = True
    for column in range(buckets.shape[1]):
        bucket, link = buckets[event, column], counters[LINKS]
        if bucket != NOTHING:
            links[link, PLACE], links[link, OLDER] = event, heads[bucket]
            heads[bucket] = link
            counters[LINKS] += 1


@kernel
def _gather(
    event: int, pool: Int64s, buckets: Int32s, heads: Int32s, links: Int32s, hits: Int64s,
    counters: Int64s, window: int,
) -> tuple[int, int]:  # fmt: skip
    """List the hits by id and by tokens, then the candidates by band. Gives where each ends."""
    named = count = 0
    full = False
    for column in range(buckets.shape[1]):
        by_id = column != EXACT and column < FIRST_BAND
        if buckets[event, column] == NOTHING or (by_id and column != pool[event, ID_COLUMN]):
            continue
        link, depth = heads[buckets[event, column]], 0
        while link != NOTHING and depth < BUCKET_CAP:
            place, link = links[link, PLACE], links[link, OLDER]
            if pool[place, NUMBER] < pool[event, FLOOR]:
                break
            depth += 1
            # An edit or a delete reaches its entry however far apart their times are.
            apart = not by_id and abs(pool[place, TIME] - pool[event, TIME]) > window
            if apart or not pool[place, ALIVE]:
                continue
            if column < FIRST_BAND:
                hits[count, PLACE], hits[count, SHARED] = place, BY_ID if by_id else BY_TOKENS
                named = count = count + 1
                continue
            if not pool[place, VOTES]:
                hits[count, PLACE] = place
                count += 1
            pool[place, VOTES] += 1
        full |= depth == BUCKET_CAP and not by_id
    counters[CAPPED_BUCKETS] += full
    return named, count


@kernel
def _compare(
    event: int, pool: Int64s, shingles: Uint32s, hits: Int64s, counters: Int64s, threshold: float
) -> int:
    """Move the candidates that reach the threshold to the front of `hits`, and count them."""
    size = pool[event, SIZE]
    count = _shortlist(size, pool, hits, counters, threshold)
    if not count:
        return 0
    table = _table_of(shingles[pool[event, START] :][:size])
    matches = 0
    for candidate in range(count):
        place = hits[candidate, PLACE]
        theirs = shingles[pool[place, START] :][: pool[place, SIZE]]
        needed = int((size + len(theirs)) * threshold / (1 + threshold))
        shared = _count_shared(table, theirs, needed)
        # One shared 32-bit hash may be chance. Texts that short match by their tokens alone.
        if shared >= 2 and shared / (size + len(theirs) - shared) >= threshold:
            hits[matches, PLACE], hits[matches, SHARED] = place, shared
            matches += 1
    return matches


@kernel
def _shortlist(size: int, pool: Int64s, hits: Int64s, counters: Int64s, threshold: float) -> int:
    """Keep the candidates whose size allows a match, and of too many, those with most votes."""
    count = 0
    for candidate in range(len(hits)):
        place = hits[candidate, PLACE]
        votes, pool[place, VOTES] = pool[place, VOTES], 0
        if min(size, pool[place, SIZE]) / max(size, pool[place, SIZE]) >= threshold:
            hits[count, PLACE], hits[count, SHARED] = place, votes
            count += 1
    if count <= COMPARISON_CAP:
        return count
    counters[CAPPED_COMPARISONS] += 1
    chosen, votes = 0, 0
    for candidate in range(count):
        votes = max(votes, hits[candidate, SHARED])
    while chosen < COMPARISON_CAP:
        for candidate in range(chosen, count):
            if hits[candidate, SHARED] == votes:
                for word in (PLACE, SHARED):
                    moved = hits[chosen, word]
                    hits[chosen, word], hits[candidate, word] = hits[candidate, word], moved
                chosen += 1
        votes -= 1
    return COMPARISON_CAP


@kernel
def _table_of(shingles: Uint32s) -> Int64s:
    """A hash set, roomy enough that most look-ups end at the first slot."""
    mask = mask_for(min(len(shingles) * 6, len(shingles) * 2 + 4096))
    table = np.full(mask + 1, NOTHING, np.int64)
    for shingle in shingles:
        slot = shingle & mask
        while table[slot] != NOTHING:
            slot = (slot + 1) & mask
        table[slot] = shingle
    return table


@kernel
def _count_shared(table: Int64s, shingles: Uint32s, needed: int) -> int:
    """How many of the shingles are in the table; or 0, as soon as it cannot be `needed`."""
    mask, shared = len(table) - 1, len(shingles)
    for shingle in shingles:
        slot = shingle & mask
        while table[slot] != shingle and table[slot] != NOTHING:
            slot = (slot + 1) & mask
        if table[slot] == NOTHING:
            shared -= 1
            if shared < needed:
                return 0
    return shared
