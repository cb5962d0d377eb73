"""The table of pairs: for one event, the kept events that its verdict depends on."""

from firstcopy.kernels.compiling import Int32s, Int64s, Uint32s, owning_routine, routine
from firstcopy.kernels.sets import find_slot, set_of
from firstcopy.matching.buckets import NOTHING
from firstcopy.matching.pool import (
    ALIVE,
    CAPPED_BUCKETS,
    CAPPED_COMPARISONS,
    DIGEST,
    DIGEST_CHECK,
    DUE,
    FLOOR,
    ID_COLUMN,
    INDEX,
    LINKS,
    NUMBER,
    OLDER,
    PARTITION,
    SIZE,
    TAGGED,
    TIME,
    VOTES,
    Pool,
    own_count,
    shingles_at,
)
from firstcopy.signing.signed import Texts
from firstcopy.store.rows import BUCKET_CAP, EXACT, FIRST_BAND

COMPARISON_CAP = 64  # candidates an event; those that share the most bands go first
SHINGLE_CAP = 2**22  # of all an event's candidates together, which are in memory at once

# The columns of a pair, after its INDEX in the pool. SHARED counts shingles.
FOUND_BY, SHARED, RANK = 1, 2, 3
BY_ID, BY_TOKENS, BY_BANDS = range(3)


@routine
def post(
    event: int, table: Int64s, buckets: Int32s, heads: Int32s, links: Int32s, counters: Int64s
) -> None:
    """From now on, the batch's later events meet this one."""
    table[event, ALIVE] = True
    for column in range(buckets.shape[1]):
        bucket, link = buckets[event, column], counters[LINKS]
        if bucket != NOTHING and (EXACT < column < FIRST_BAND or not table[event, TAGGED]):
            links[link, INDEX], links[link, OLDER] = event, heads[bucket]
            heads[bucket] = link
            counters[LINKS] += 1


@routine
def gather(
    event: int, table: Int64s, buckets: Int32s, heads: Int32s, links: Int32s, pairs: Int64s,
    counters: Int64s, window: int,
) -> tuple[int, int]:  # fmt: skip
    """List what is found by id or by tokens, then the candidates by band. Gives where each ends."""
    named = count = 0
    full = False
    for column in range(buckets.shape[1]):
        by_id = column != EXACT and column < FIRST_BAND
        if buckets[event, column] == NOTHING or (by_id and column != table[event, ID_COLUMN]):
            continue
        link, depth = heads[buckets[event, column]], 0
        while link != NOTHING and (by_id or depth < BUCKET_CAP):
            index, link = links[link, INDEX], links[link, OLDER]
            if table[index, NUMBER] < table[event, FLOOR]:
                break
            depth += 1
            # An edit or a delete reaches its entry however far apart their times are.
            apart = not by_id and abs(table[index, TIME] - table[event, TIME]) > window
            if apart or not table[index, ALIVE] or _is_yet_to_come(table, index, event, by_id):
                continue
            if column < FIRST_BAND:
                pairs[count, INDEX], pairs[count, SHARED] = index, table[index, SIZE]
                pairs[count, FOUND_BY] = BY_ID if by_id else BY_TOKENS
                named = count = count + 1
                continue
            if not table[index, VOTES]:
                pairs[count, INDEX], pairs[count, FOUND_BY] = index, BY_BANDS
                count += 1
            table[index, VOTES] += 1
        full |= depth == BUCKET_CAP and not by_id
    counters[CAPPED_BUCKETS] += full
    return named, count


@routine
def _is_yet_to_come(table: Int64s, index: int, event: int, by_id: bool) -> bool:
    """After a rewind, the store knows events that the first reading of this one could not meet.

    An original in another partition counts all the same: it may have been read first, that time.
    """
    unread = table[index, DUE] > event
    return bool(unread and (by_id or table[index, PARTITION] == table[event, PARTITION]))


@routine
def verify(event: int, pool: Pool, named: int, count: int, threshold: float, salt: int) -> int:
    """Keep the candidates that reach the threshold, and rank all. Gives the count of pairs."""
    table, pairs = pool.table, pool.pairs
    count = shortlist(event, table, pairs, named, count, pool.counters, threshold)
    if count:
        count = _compare(event, pool.own, pool.stored, pairs[named:][:count], threshold, salt)
    if table[event, SIZE]:  # a delete needs no order, and may have any number of pairs
        _rank(event, table, pairs[: named + count])
    return named + count


@routine
def sizes_allow(ours: int, theirs: int, threshold: float) -> bool:
    return min(ours, theirs) / max(ours, theirs) >= threshold


@routine
def shortlist(
    event: int, table: Int64s, gathered: Int64s, named: int, end: int, counters: Int64s,
    threshold: float,
) -> int:  # fmt: skip
    """Keep the candidates whose size allows a match, and of too many, those with most votes."""
    for pair in range(named):
        if gathered[pair, FOUND_BY] == BY_TOKENS:
            table[gathered[pair, INDEX], VOTES] = 0  # listed already
    pairs, count = gathered[named:end], 0
    for candidate in range(len(pairs)):
        index = pairs[candidate, INDEX]
        votes, table[index, VOTES] = table[index, VOTES], 0
        if votes and sizes_allow(table[event, SIZE], table[index, SIZE], threshold):
            pairs[count, INDEX], pairs[count, SHARED] = index, votes
            count += 1
    most = max(1, min(COMPARISON_CAP, SHINGLE_CAP // max(table[event, SIZE], 1)))
    if count <= most:
        return count
    counters[CAPPED_COMPARISONS] += 1
    chosen, votes = 0, 0
    for candidate in range(count):
        votes = max(votes, pairs[candidate, SHARED])
    while chosen < most:
        for candidate in range(chosen, count):
            if pairs[candidate, SHARED] == votes:
                _swap(pairs, chosen, candidate)
                chosen += 1
        votes -= 1
    return most


@owning_routine
def _compare(
    event: int, own: Texts, stored: Texts, pairs: Int64s, threshold: float, salt: int
) -> int:
    shingles = shingles_at(own, stored, event)
    return _count_all(set_of(shingles, salt), len(shingles), own, stored, pairs, threshold, salt)


@routine
def _count_all(
    ours: Uint32s, size: int, own: Texts, stored: Texts, pairs: Int64s, threshold: float, salt: int
) -> int:
    matches = 0
    for candidate in range(len(pairs)):
        index = pairs[candidate, INDEX]
        at = index - own_count(own)
        texts, at = (own, index) if at < 0 else (stored, at)
        theirs = texts.shingles[texts.shingle_bounds[at] : texts.shingle_bounds[at + 1]]
        needed = int((size + len(theirs)) * threshold / (1 + threshold))
        shared = _count_shared(ours, theirs, needed, salt)
        # One shared 32-bit hash may be chance. Texts that short match by their tokens alone.
        if shared >= 2 and shared / (size + len(theirs) - shared) >= threshold:
            pairs[matches, INDEX], pairs[matches, SHARED] = index, shared
            matches += 1
    return matches


@routine
def _count_shared(ours: Uint32s, shingles: Uint32s, needed: int, salt: int) -> int:
    """How many of the shingles are in the set; or 0, as soon as it cannot be `needed`."""
    shared = len(shingles)
    for shingle in shingles:
        shared -= ours[find_slot(ours, shingle, salt)] == 0
        if shared < needed:
            return 0
    return shared


@routine
def _rank(event: int, table: Int64s, pairs: Int64s) -> None:
    """By how they were found; then the same tokens first, the most similar, and the earliest."""
    for pair in range(len(pairs)):
        index = pairs[pair, INDEX]
        closeness = similarity(table, event, index, pairs[pair, SHARED])
        closeness += same_tokens(table, event, index)
        pairs[pair, RANK] = (pairs[pair, FOUND_BY] << 60) - int(closeness * 2.0**56)
    for pair in range(len(pairs) - 1):
        best, rank, number = pair, pairs[pair, RANK], table[pairs[pair, INDEX], NUMBER]
        for other in range(pair + 1, len(pairs)):
            its_rank, its_number = pairs[other, RANK], table[pairs[other, INDEX], NUMBER]
            if its_rank < rank or (its_rank == rank and its_number < number):
                best, rank, number = other, its_rank, its_number
        _swap(pairs, pair, best)


@routine
def _swap(pairs: Int64s, one: int, other: int) -> None:
    for column in range(pairs.shape[1]):
        pairs[one, column], pairs[other, column] = pairs[other, column], pairs[one, column]


@routine
def similarity(table: Int64s, event: int, index: int, shared: int) -> float:
    return float(shared / max(table[event, SIZE] + table[index, SIZE] - shared, 1))


@routine
def same_tokens(table: Int64s, event: int, index: int) -> bool:
    return bool(
        table[event, DIGEST] == table[index, DIGEST]
        and table[event, DIGEST_CHECK] == table[index, DIGEST_CHECK]
    )
