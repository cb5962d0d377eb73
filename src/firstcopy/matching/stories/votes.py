"""From an event's anchors to the few earlier events that are worth reading.

Stored postings and those of the batch's own kept events share one set of buckets, so an event gets
the same candidates wherever a batch ends.
"""

from typing import NamedTuple

import numpy as np

from firstcopy.kernels.compiling import Bools, Int32s, Int64s, Uint64s, kernel, routine
from firstcopy.kernels.intrinsics import AHEAD, prefetch
from firstcopy.kernels.sets import table_size
from firstcopy.matching.buckets import NOTHING
from firstcopy.store.anchor_cache import ANCHOR_CAP
from firstcopy.store.rows import Anchors

# What each gets, by how many there are. A rare anchor says most, and a full one next to nothing.
WEIGHTS = np.array([0, *(100 / n**0.5 for n in range(1, ANCHOR_CAP)), 15], np.int64)
LEAST_VOTES = 140  # more than one anchor can give
ANCHORS_A_STEP = 60  # an event with more needs as many times the votes, up to twice
COUNTERS = 2048  # that numbers share, in a rough count of votes

# The columns of a table of candidates. A RANK counts from 0, for the one with most VOTES. RARE is
# how many more of its votes came from anchors that are not full than from full ones.
EVENT, NUMBER, RANK, VOTES, RARE, WIDTH = range(6)
_START, _END = range(2)


class AnchorIndex(NamedTuple):
    buckets: Int32s  # for each of the batch's anchors; NOTHING if no event searches by it
    starts: Int64s  # of each event's
    ends: Int64s
    bucket_count: int
    stored_buckets: Int32s  # for each stored posting, newest first
    stored_numbers: Int64s
    stored_due: Int64s  # after a rewind, the index of the first event that may meet it; else empty


class _Postings(NamedTuple):
    bounds: Int32s  # of each bucket's, which are oldest first, with room for the batch's own
    numbers: Int64s
    due: Int64s


@kernel
def number_anchors(anchors: Anchors, searching: Bools) -> tuple[Int32s, Uint64s]:
    """The bucket of each, and the key of each bucket."""
    keys, starts, ends = anchors
    mask = table_size(len(keys) // 2 + 1) - 1
    slots, buckets = np.full(mask + 1, NOTHING, np.int32), np.empty(len(keys), np.int32)
    distinct, count = np.empty(len(keys), np.uint64), 0
    for searches in (True, False):
        for event in range(len(searching)):
            if searching[event] != searches:
                continue
            for at in range(starts[event], ends[event]):
                ahead = keys[min(at + AHEAD, len(keys) - 1)]
                prefetch(slots, np.int64(ahead >> np.uint64(8)) & mask)
                slot = np.int64(keys[at] >> np.uint64(8)) & mask
                while slots[slot] != NOTHING and distinct[slots[slot]] != keys[at]:
                    slot = (slot + 1) & mask
                if searches and slots[slot] == NOTHING:
                    slots[slot], distinct[count], count = count, keys[at], count + 1
                buckets[at] = slots[slot]
    return buckets, distinct[:count]


@kernel
def rank_candidates(
    index: AnchorIndex, searching: Bools, kept: Bools, floors: Int64s, first: int, least: int,
    most: int,
) -> Int64s:  # fmt: skip
    """Up to `most` for each event that is searching. The batch's numbers start at `first`."""
    bounds = np.zeros((index.bucket_count, 2), np.int32)
    size, widest = _make_room(index, kept, bounds)
    due = np.zeros(size if len(index.stored_due) else 0, np.int64)
    postings = _Postings(bounds, np.empty(size, np.int64), due)
    _post_stored(index, postings)
    most_votes = min(widest * ANCHOR_CAP, size) + 1
    votes, used = np.empty((most_votes, 2), np.int64), np.empty(most_votes, np.int64)
    tally = np.zeros((table_size(most_votes // 2 + 1), 3), np.int64)
    counters = np.zeros(COUNTERS, np.int64)
    candidates, found = np.empty((len(searching) * most, WIDTH), np.int64), 0
    for event in range(len(searching)):
        if searching[event]:
            count = _cast_votes(index, event, postings, floors[event], votes)
            anchors = index.ends[event] - index.starts[event]
            needed = int(least * min(max(anchors / ANCHORS_A_STEP, 1), 2))
            remaining = _drop_hopeless(votes, count, needed, counters)
            if remaining:
                slots = used[: _count_votes(votes, remaining, tally, used)]
                found += _take_best(event, tally, slots, needed, candidates[found : found + most])
        if kept[event]:
            _post(index, event, first + event, postings)
    return candidates[:found].copy()


@routine
def _make_room(index: AnchorIndex, kept: Bools, bounds: Int32s) -> tuple[int, int]:
    """Gives how many postings there will be, and the most anchors that an event has."""
    size = widest = 0
    for bucket in index.stored_buckets:
        bounds[bucket, _END] += 1
    for event in range(len(kept)):
        own = index.buckets[index.starts[event] : index.ends[event]]
        widest = max(widest, len(own))
        for bucket in own:
            if bucket != NOTHING:
                bounds[bucket, _END] += kept[event]
    for bucket in range(len(bounds)):
        start, size = size, size + bounds[bucket, _END]
        bounds[bucket, _START] = bounds[bucket, _END] = start
    return size, widest


@routine
def _post_stored(index: AnchorIndex, postings: _Postings) -> None:
    bounds, numbers, due = postings
    for posting in range(len(index.stored_buckets) - 1, -1, -1):
        bucket = index.stored_buckets[posting]
        at = bounds[bucket, _END]
        numbers[at], bounds[bucket, _END] = index.stored_numbers[posting], at + 1
        if len(due):
            due[at] = index.stored_due[posting]


@routine
def _post(index: AnchorIndex, event: int, number: int, postings: _Postings) -> None:
    for bucket in index.buckets[index.starts[event] : index.ends[event]]:
        if bucket != NOTHING:
            postings.numbers[postings.bounds[bucket, _END]] = number
            postings.bounds[bucket, _END] += 1


@routine
def _cast_votes(
    index: AnchorIndex, event: int, postings: _Postings, floor: int, votes: Int64s
) -> int:
    """A vote is a row with a number and a weight. Gives their count."""
    (bounds, numbers, due), count = postings, 0
    for bucket in index.buckets[index.starts[event] : index.ends[event]]:
        start, at, first = bounds[bucket, _START], bounds[bucket, _END] - 1, count
        while at >= start and count - first < ANCHOR_CAP and numbers[at] >= floor:
            votes[count, 0] = numbers[at]
            count, at = count + (not len(due) or due[at] <= event), at - 1
        weight = WEIGHTS[count - first]
        for vote in range(first, count):
            votes[vote, 1] = weight
    return count


@routine
def _drop_hopeless(votes: Int64s, count: int, needed: int, counters: Int64s) -> int:
    """Most numbers have one vote, and a rough count rules them out. Gives how many votes remain."""
    highest = 0
    for vote in range(count):
        counter = votes[vote, 0] & COUNTERS - 1
        counters[counter] += votes[vote, 1]
        highest = max(highest, counters[counter])
    remaining = 0
    if highest >= needed:
        for vote in range(count):
            number, weight = votes[vote, 0], votes[vote, 1]
            if counters[number & COUNTERS - 1] >= needed:
                votes[vote, 0] = votes[remaining, 0]  # its counter is still to be cleared
                votes[remaining, 0], votes[remaining, 1], remaining = number, weight, remaining + 1
    for vote in range(count):
        counters[votes[vote, 0] & COUNTERS - 1] = 0
    return remaining


@routine
def _count_votes(votes: Int64s, count: int, tally: Int64s, used: Int64s) -> int:
    """A row of the tally has a number, its votes and its RARE. Gives how many are `used`."""
    distinct, mask = 0, table_size(count // 2 + 1) - 1
    for vote in range(count):
        number, weight = votes[vote, 0], votes[vote, 1]
        slot = number * 0x61C88647 >> 16 & mask
        while tally[slot, 1] and tally[slot, 0] != number:
            slot = slot + 1 & mask
        used[distinct] = slot
        distinct += tally[slot, 1] == 0
        tally[slot, 0], tally[slot, 1] = number, tally[slot, 1] + weight
        tally[slot, 2] += 1 if weight > WEIGHTS[ANCHOR_CAP] else -1
    return distinct


@routine
def _take_best(event: int, tally: Int64s, slots: Int64s, least: int, rows: Int64s) -> int:
    """Fill rows with those that have most votes, on a tie the newest, and empty the tally."""
    count = 0
    for slot in slots:
        number, votes, rare = tally[slot, 0], tally[slot, 1], tally[slot, 2]
        tally[slot, 1] = tally[slot, 2] = 0
        if votes < least:
            continue
        at = count
        while at and (votes, number) > (rows[at - 1, VOTES], rows[at - 1, NUMBER]):
            at -= 1
        if at == len(rows):
            continue
        count = min(count + 1, len(rows))
        for row in range(count - 1, at, -1):
            rows[row, NUMBER], rows[row, VOTES] = rows[row - 1, NUMBER], rows[row - 1, VOTES]
            rows[row, RARE] = rows[row - 1, RARE]
        rows[at, NUMBER], rows[at, VOTES], rows[at, RARE] = number, votes, rare
    for rank in range(count):
        rows[rank, EVENT], rows[rank, RANK] = event, rank
    return count
