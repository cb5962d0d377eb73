"""From an event's anchors to the few earlier events that are worth reading.

Stored postings and those of the batch's own kept events share one set of buckets, so an event gets
the same candidates wherever a batch ends.
"""

from typing import NamedTuple

import numpy as np

from firstcopy.kernels.compiling import Bools, Int32s, Int64s, Uint64s, kernel, routine
from firstcopy.kernels.sets import table_size
from firstcopy.matching.buckets import NOTHING
from firstcopy.store.rows import Anchors

ANCHOR_CAP = 12  # an anchor's newest postings, that are looked at
# What each gets, by how many there are. A rare anchor says most, and a full one next to nothing.
WEIGHTS = np.array([0, *(100 / n**0.5 for n in range(1, ANCHOR_CAP)), 15], np.int64)
LEAST_VOTES = 140  # more than one anchor can give
ANCHORS_A_STEP = 60  # an event with more needs as many times the votes, up to twice

# The columns of a table of candidates. A RANK counts from 0, for the one with most VOTES. RARE is
# how many more of its votes came from anchors that are not full than from full ones.
EVENT, NUMBER, RANK, VOTES, RARE, WIDTH = range(6)


class Ballot(NamedTuple):
    buckets: Int32s  # for each of the batch's anchors; NOTHING if no event asks for it
    starts: Int64s  # of each event's
    ends: Int64s
    bucket_count: int
    stored_buckets: Int32s  # for each stored posting, newest first
    stored_numbers: Int64s
    stored_due: Int64s  # after a rewind, the place of the first event that may meet it; or else 0


@kernel
def number_anchors(anchors: Anchors, asking: Bools) -> tuple[Int32s, Uint64s]:
    """The bucket of each, and the key of each bucket."""
    keys, starts, ends = anchors
    mask = table_size(len(keys) // 2 + 1) - 1
    slots, buckets = np.full(mask + 1, NOTHING, np.int32), np.empty(len(keys), np.int32)
    distinct, count = np.empty(len(keys), np.uint64), 0
    for asks in (True, False):
        for event in range(len(asking)):
            for at in range(starts[event], ends[event] * (asking[event] == asks)):
                slot = np.int64(keys[at] >> np.uint64(8)) & mask
                while slots[slot] != NOTHING and distinct[slots[slot]] != keys[at]:
                    slot = (slot + 1) & mask
                if asks and slots[slot] == NOTHING:
                    slots[slot], distinct[count], count = count, keys[at], count + 1
                buckets[at] = slots[slot]
    return buckets, distinct[:count]


@kernel
def nominate(
    ballot: Ballot, asking: Bools, kept: Bools, floors: Int64s, first: int, least: int, most: int
) -> Int64s:
    """Up to `most` candidates for each event that asks. The batch's numbers start at `first`."""
    buckets, starts, ends, count, stored_buckets, stored_numbers, stored_due = ballot
    heads, links = np.full(count, NOTHING, np.int32), len(stored_numbers)
    numbers, older = (
        np.empty(links + len(buckets), np.int64),
        np.empty(links + len(buckets), np.int32),
    )
    due = np.zeros(len(numbers), np.int64)
    for link in range(links - 1, -1, -1):
        numbers[link], older[link] = stored_numbers[link], heads[stored_buckets[link]]
        heads[stored_buckets[link]], due[link] = link, stored_due[link]
    widest = 0
    for event in range(len(asking)):
        widest = max(widest, ends[event] - starts[event])
    voted = min(widest * ANCHOR_CAP, links + len(asking))
    tally, used = np.zeros((table_size(voted // 2 + 1), 3), np.int64), np.empty(voted + 1, np.int64)
    candidates, found = np.empty((len(asking) * most, WIDTH), np.int64), 0
    for event in range(len(asking)):
        own = buckets[starts[event] : ends[event]]
        if asking[event]:
            part = tally[: table_size(min(len(own) * ANCHOR_CAP, voted) // 2 + 1)]
            chains = heads, numbers, older, due
            slots = used[: _vote(own, chains, event, floors[event], part, used)]
            needed = int(least * min(max(len(own) / ANCHORS_A_STEP, 1), 2))
            found += _elect(event, part, slots, needed, candidates[found : found + most])
        for bucket in own[: len(own) * kept[event]]:
            if bucket != NOTHING:
                numbers[links], older[links], heads[bucket] = first + event, heads[bucket], links
                links += 1
    return candidates[:found].copy()


@routine
def _vote(
    buckets: Int32s, chains: tuple[Int32s, Int64s, Int32s, Int64s], event: int, floor: int,
    tally: Int64s, used: Int64s,
) -> int:  # fmt: skip
    """A row of the tally has a number, its votes and its RARE. Gives how many are `used`."""
    (heads, numbers, older, due), count, mask = chains, 0, len(tally) - 1
    for bucket in buckets:
        link, depth = heads[bucket], 0
        while link != NOTHING and depth < ANCHOR_CAP and numbers[link] >= floor:
            link, depth = older[link], depth + (due[link] <= event)
        end, link = link, heads[bucket]
        while link != end:
            number, is_read, link = numbers[link], due[link] <= event, older[link]
            if not is_read:
                continue
            slot = number * 0x61C88647 >> 16 & mask
            while tally[slot, 1] and tally[slot, 0] != number:
                slot = slot + 1 & mask
            used[count] = slot
            count += tally[slot, 1] == 0
            tally[slot, 0], tally[slot, 1] = number, tally[slot, 1] + WEIGHTS[depth]
            tally[slot, 2] += 1 if depth < ANCHOR_CAP else -1
    return count


@routine
def _elect(event: int, tally: Int64s, slots: Int64s, least: int, rows: Int64s) -> int:
    """Fill rows with those that have most votes, on a tie the newest, and empty the tally."""
    count = 0
    for slot in slots:
        number, votes, tally[slot, 1] = tally[slot, 0], tally[slot, 1], 0
        at, rare, tally[slot, 2] = count, tally[slot, 2], 0
        while (
            at and (votes, number) > (rows[at - 1, VOTES], rows[at - 1, NUMBER]) and votes >= least
        ):
            at -= 1
        if votes < least or at == len(rows):
            continue
        count = min(count + 1, len(rows))
        for row in range(count - 1, at, -1):
            rows[row, NUMBER], rows[row, VOTES] = rows[row - 1, NUMBER], rows[row - 1, VOTES]
            rows[row, RARE] = rows[row - 1, RARE]
        rows[at, NUMBER], rows[at, VOTES], rows[at, RARE] = number, votes, rare
    for rank in range(count):
        rows[rank, EVENT], rows[rank, RANK] = event, rank
    return count
