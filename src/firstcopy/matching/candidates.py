"""Find, for each event of a batch in turn, the kept events that its verdict depends on.

Stored entries and the batch's own share one pool and one set of buckets, so an event meets the
same candidates wherever a batch happens to end.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from firstcopy.kernels.compiling import (
    Bools,
    Int32s,
    Int64s,
    Uint32s,
    Uint64s,
    brief_kernel,
    kernel,
)
from firstcopy.matching.buckets import NOTHING, Buckets, mask_for
from firstcopy.store.columns import EXACT, FIRST_BAND, Columns
from firstcopy.store.entry import FORGOTTEN, Entry, decode_entry
from firstcopy.store.rows import BUCKET_CAP
from firstcopy.store.store import Store

COMPARISON_CAP = 64  # candidates an event; those that share the most bands go first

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

    entries: list[bytes]  # encoded
    columns: Columns
    keys: Uint64s
    id_columns: Int64s  # under which key each looks for an earlier version
    buckets: Buckets


class Pool(NamedTuple):
    """The batch's own entries, in order, and then the stored ones that they may resemble."""

    table: Int64s
    shingles: Uint32s
    buckets: Int32s  # of the batch's own
    heads: Int32s  # each bucket's newest link
    links: Int32s
    hits: Int64s  # of the event at which the search has stopped
    counters: Int64s
    threshold: float
    window: int


class Search:
    def __init__(
        self, store: Store, batch: Signed, floors: Int64s, threshold: float, window: int
    ) -> None:
        own = len(batch.entries)
        found_keys, places, numbers, stored = store.find(batch.buckets.keys, batch.buckets.askers)
        self._entries: list[bytes | Entry] = [*batch.entries, *stored]
        self.columns = columns = batch.columns.followed_by(Columns.of(stored))

        table = np.zeros((len(self._entries), 8), np.int64)
        table[:own, NUMBER], table[own:, NUMBER] = store.summary.end + np.arange(own), numbers
        table[:, TIME] = columns.times
        table[:, START], table[:, SIZE] = columns.bounds[:-1], np.diff(columns.bounds)
        table[own:, ALIVE] = [entry is not FORGOTTEN for entry in stored]
        table[:own, FLOOR], table[:own, ID_COLUMN] = floors, batch.id_columns

        self.pool = Pool(
            table,
            columns.shingles,
            batch.buckets.of_events,
            heads=np.full(batch.keys.size, NOTHING, np.int32),
            links=np.empty((len(places) + batch.keys.size, 2), np.int32),
            hits=np.empty((batch.keys.shape[1] * BUCKET_CAP, 2), np.int64),
            counters=np.array([len(places), 0, 0], np.int64),
            threshold=float(threshold),
            window=window,
        )
        _chain(self.pool.heads, self.pool.links, found_keys, places + own)

    @property
    def capped(self) -> tuple[int, int]:
        """How many events met a full bucket, and how many had candidates left uncompared."""
        return int(self.pool.counters[CAPPED_BUCKETS]), int(self.pool.counters[CAPPED_COMPARISONS])

    def entry(self, place: int) -> Entry:
        if isinstance(entry := self._entries[place], bytes):
            self._entries[place] = entry = decode_entry(entry)
        return entry

    def number(self, place: int) -> int:
        return int(self.pool.table[place, NUMBER])

    def forget(self, place: int) -> None:
        self.pool.table[place, ALIVE] = False

    def contested(self, keep: Bools) -> Iterator[tuple[int, list[Hit]]]:
        """Each event that has hits, and those hits.

        Events are indexed as the search passes them, if `keep` says so. The caller may change
        `keep` for the event that it was just given.
        """
        place, count = next_contested(NOTHING, keep, self.pool)
        while count:
            yield place, self.pool.hits[:count].tolist()
            place, count = next_contested(place, keep, self.pool)


@brief_kernel
def _chain(heads: Int32s, links: Int32s, buckets: Int32s, places: Int64s) -> None:
    """Link postings, given newest first, so that a bucket's head is its newest."""
    for link in range(len(places) - 1, -1, -1):
        links[link, PLACE], links[link, OLDER] = places[link], heads[buckets[link]]
        heads[buckets[link]] = link


@brief_kernel
def next_contested(last: int, keep: Bools, pool: Pool) -> tuple[int, int]:
    """Go on from the `last` contested event to the next. Gives its place and its count of hits."""
    table, shingles, buckets, heads, links, hits, counters, threshold, window = pool
    for event in range(last + 1, len(keep) + 1):
        if event and keep[event - 1]:
            _post(event - 1, table, buckets, heads, links, counters)
        if event == len(keep):
            break
        named, count = _gather(event, table, buckets, heads, links, hits, counters, window)
        if count > named:
            count = named + _compare(event, table, shingles, hits[named:count], counters, threshold)
        if count:
            return event, count
    return len(keep), 0


@kernel
def shingles_at(pool: Pool, place: int) -> Uint32s:
    return pool.shingles[pool.table[place, START] :][: pool.table[place, SIZE]]


@kernel
def _post(
    event: int, table: Int64s, buckets: Int32s, heads: Int32s, links: Int32s, counters: Int64s
) -> None:
    table[event, ALIVE] = True
    for column in range(buckets.shape[1]):
        bucket, link = buckets[event, column], counters[LINKS]
        if bucket != NOTHING:
            links[link, PLACE], links[link, OLDER] = event, heads[bucket]
            heads[bucket] = link
            counters[LINKS] += 1


@kernel
def _gather(
    event: int, table: Int64s, buckets: Int32s, heads: Int32s, links: Int32s, hits: Int64s,
    counters: Int64s, window: int,
) -> tuple[int, int]:  # fmt: skip
    """List the hits by id and by tokens, then the candidates by band. Gives where each ends."""
    named = count = 0
    full = False
    for column in range(buckets.shape[1]):
        by_id = column != EXACT and column < FIRST_BAND
        if buckets[event, column] == NOTHING or (by_id and column != table[event, ID_COLUMN]):
            continue
        link, depth = heads[buckets[event, column]], 0
        while link != NOTHING and depth < BUCKET_CAP:
            place, link = links[link, PLACE], links[link, OLDER]
            if table[place, NUMBER] < table[event, FLOOR]:
                break
            depth += 1
            # An edit or a delete reaches its entry however far apart their times are.
            apart = not by_id and abs(table[place, TIME] - table[event, TIME]) > window
            if apart or not table[place, ALIVE]:
                continue
            if column < FIRST_BAND:
                hits[count, PLACE], hits[count, SHARED] = place, BY_ID if by_id else BY_TOKENS
                named = count = count + 1
                continue
            if not table[place, VOTES]:
                hits[count, PLACE] = place
                count += 1
            table[place, VOTES] += 1
        full |= depth == BUCKET_CAP and not by_id
    counters[CAPPED_BUCKETS] += full
    return named, count


@kernel
def _compare(
    event: int, table: Int64s, shingles: Uint32s, hits: Int64s, counters: Int64s, threshold: float
) -> int:
    """Move the candidates that reach the threshold to the front of `hits`, and count them."""
    size = table[event, SIZE]
    count = _shortlist(size, table, hits, counters, threshold)
    if not count:
        return 0
    ours = _set_of(shingles[table[event, START] :][:size])
    matches = 0
    for candidate in range(count):
        place = hits[candidate, PLACE]
        theirs = shingles[table[place, START] :][: table[place, SIZE]]
        needed = int((size + len(theirs)) * threshold / (1 + threshold))
        shared = _count_shared(ours, theirs, needed)
        # One shared 32-bit hash may be chance. Texts that short match by their tokens alone.
        if shared >= 2 and shared / (size + len(theirs) - shared) >= threshold:
            hits[matches, PLACE], hits[matches, SHARED] = place, shared
            matches += 1
    return matches


@kernel
def _shortlist(size: int, table: Int64s, hits: Int64s, counters: Int64s, threshold: float) -> int:
    """Keep the candidates whose size allows a match, and of too many, those with most votes."""
    count = 0
    for candidate in range(len(hits)):
        place = hits[candidate, PLACE]
        votes, table[place, VOTES] = table[place, VOTES], 0
        if min(size, table[place, SIZE]) / max(size, table[place, SIZE]) >= threshold:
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
def _set_of(shingles: Uint32s) -> Int64s:
    """A hash set, roomy enough that most look-ups end at the first slot."""
    mask = mask_for(min(len(shingles) * 6, len(shingles) * 2 + 4096))
    slots = np.full(mask + 1, NOTHING, np.int64)
    for shingle in shingles:
        slot = shingle & mask
        while slots[slot] != NOTHING:
            slot = (slot + 1) & mask
        slots[slot] = shingle
    return slots


@kernel
def _count_shared(slots: Int64s, shingles: Uint32s, needed: int) -> int:
    """How many of the shingles are in the set; or 0, as soon as it cannot be `needed`."""
    mask, shared = len(slots) - 1, len(shingles)
    for shingle in shingles:
        slot = shingle & mask
        while slots[slot] != shingle and slots[slot] != NOTHING:
            slot = (slot + 1) & mask
        if slots[slot] == NOTHING:
            shared -= 1
            if shared < needed:
                return 0
    return shared
