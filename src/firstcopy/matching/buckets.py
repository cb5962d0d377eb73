"""Number the distinct keys of a batch, so that each is looked up once."""

from typing import NamedTuple

import numpy as np

from firstcopy.kernels.compiling import Int32s, Int64s, Uint64s, kernel, routine
from firstcopy.matching.pool import ID_COLUMN
from firstcopy.store.rows import ID, SCOPED_ID

NOTHING = -1


class Buckets(NamedTuple):
    of_events: Int32s  # like the batch's table of keys; NOTHING where no event looks into it
    keys: Uint64s
    askers: Int32s  # for each bucket, the first event that looks into it
    ids: Int32s  # the buckets that are looked into for an id
    shares_ids: bool  # whether two events have one of those


@routine
def mask_for(size: int) -> int:
    """For a hash table with more slots than this."""
    mask = 63
    while mask < size:
        mask = mask * 2 + 1
    return mask


@kernel
def number_buckets(keys: Uint64s, table: Int64s) -> tuple[Int32s, Uint64s, Int32s, Int32s, bool]:
    """An event is posted under both of its id keys, and looks into its ID_COLUMN, if any."""
    mask = mask_for(keys.size * 2)
    slots = np.full(mask + 1, NOTHING, np.int32)
    buckets = np.full(keys.shape, NOTHING, np.int32)
    distinct, askers = np.empty(keys.size, np.uint64), np.empty(keys.size, np.int32)
    ids, count, id_count, shares_ids = np.empty(len(keys), np.int32), 0, 0, False
    for asking in (True, False):
        for event in range(keys.shape[0]):
            for column in range(keys.shape[1]) if asking else range(ID, SCOPED_ID + 1):
                key = keys[event, column]
                is_id = ID <= column <= SCOPED_ID
                unused = is_id and column != table[event, ID_COLUMN]
                if not key or asking == unused:
                    continue
                slot = np.int64(key) & mask
                while slots[slot] != NOTHING and distinct[slots[slot]] != key:
                    slot = (slot + 1) & mask
                shares_ids |= is_id and slots[slot] != NOTHING
                if asking and slots[slot] == NOTHING:
                    if is_id:
                        ids[id_count], id_count = count, id_count + 1
                    slots[slot], distinct[count], askers[count] = count, key, event
                    count += 1
                buckets[event, column] = slots[slot]
    return buckets, distinct[:count], askers[:count], ids[:id_count], shares_ids
