"""Whose text the judge will read for a batch's next events."""

from firstcopy.kernels.compiling import Bools, Int64s, kernel, routine
from firstcopy.matching.buckets import NOTHING
from firstcopy.matching.candidates import gather, shortlist, sizes_allow
from firstcopy.matching.pool import ID_COLUMN, INDEX, OLDER, RULES, SIZE, Pool
from firstcopy.matching.scopes import WINDOW, ScopeRules
from firstcopy.store.rows import BUCKET_CAP, EXACT, FIRST_BAND


@kernel
def next_chunk(
    pool: Pool, start: int, sizes: Int64s, room: int, scopes: ScopeRules, wanted: Bools
) -> int:
    """Mark the indexes that are `wanted` for the events from `start` on. Gives where those end.

    The first event's candidates are known. The others' depend on verdicts that are yet to come,
    so they get all that they could have, for as long as the `sizes` of those fit the `room`.
    """
    table, _, _, buckets, heads, links, pairs, counters, _, _ = pool
    window, threshold = (
        scopes.table[table[start, RULES], WINDOW],
        scopes.thresholds[table[start, RULES]],
    )
    counters = counters.copy()  # the judge does the counting
    named, count = gather(start, table, buckets, heads, links, pairs, counters, window)
    count = named + shortlist(start, table, pairs, named, count, counters, threshold)
    for pair in range(count):
        if table[start, SIZE]:
            wanted[pairs[pair, INDEX]] = True
            room -= sizes[pairs[pair, INDEX]]
    for event in range(start + 1, len(buckets)):
        count = _want_all(event, pool, scopes.thresholds[table[event, RULES]], wanted)
        for pair in range(count):
            room -= sizes[pairs[pair, INDEX]]
        if count and room < 0:
            for pair in range(count):
                wanted[pairs[pair, INDEX]] = False
            return event
    return len(buckets)


@routine
def _want_all(event: int, pool: Pool, threshold: float, wanted: Bools) -> int:
    """List in the pool's pairs the indexes that were not wanted before. Gives their count."""
    table, _, _, buckets, heads, links, pairs, _, _, _ = pool
    count = 0
    for column in range(buckets.shape[1]):
        by_id = EXACT < column < FIRST_BAND
        if buckets[event, column] == NOTHING or (by_id and column != table[event, ID_COLUMN]):
            continue
        link, depth = heads[buckets[event, column]], 0
        while link != NOTHING and table[event, SIZE] and (by_id or depth < BUCKET_CAP):
            index, link, depth = links[link, INDEX], links[link, OLDER], depth + 1
            fits = by_id or sizes_allow(table[event, SIZE], table[index, SIZE], threshold)
            if fits and not wanted[index]:
                wanted[index], pairs[count, INDEX] = True, index
                count += 1
    return count
