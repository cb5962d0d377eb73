"""Leave out of a run the postings that no look-up needs."""

from collections.abc import Callable

import numpy as np

from firstcopy.kernels.compiling import Bools, Int64s, Uint32s, Uint64s
from firstcopy.store.rows import BUCKET_CAP, HIGH, ID, LOW, NUMBER, SCOPED_ID

MOST_READ = 4096  # entries at a time

KeysOf = Callable[[Int64s], Uint64s]  # a row of keys for each entry's number


class Thinner:
    """For a run of the entries from `first` up to `end`."""

    def __init__(self, keys_of: KeysOf, first: int, end: int) -> None:
        self._keys_of = keys_of
        self._first = first
        self._forgotten = np.zeros(end - first, bool)  # as far as is known: each is read once

    def needed(self, rows: Uint32s) -> Bools:
        """Each key's newest postings, and under an id, every older one whose entry is alive."""
        keys = rows[:, HIGH].astype(np.uint64) << np.uint64(32) | rows[:, LOW]
        indexes = (rows[:, NUMBER].astype(np.int64) - self._first) & 0xFFFFFFFF
        order, keep = np.argsort(keys, kind="stable"), np.ones(len(rows), bool)
        distinct, starts, counts = np.unique(keys[order], return_index=True, return_counts=True)
        if not (full := counts > BUCKET_CAP).any():
            return keep
        distinct, starts, ends = distinct[full], starts[full], (starts + counts - BUCKET_CAP)[full]
        # Few keys are ids, and one read tells so of all the others.
        firsts = self._keys_of(indexes[order[starts]] + self._first)
        maybe_ids = ~firsts.any(axis=1) | _has_id(firsts, distinct[:, None])
        for key, start, end, maybe_id in zip(distinct, starts, ends, maybe_ids, strict=True):
            older = order[start:end]
            is_id = maybe_id and self._is_id(key, indexes[older])
            keep[older] = is_id and ~self._forgotten[indexes[older]]
        return keep

    def _is_id(self, key: np.uint64, indexes: Int64s) -> bool:
        """Only an entry can tell, and the first that is alive does. Of an id's, all are read."""
        unread, count = indexes[~self._forgotten[indexes]], 1
        while len(unread):
            asked, unread = unread[:count], unread[count:]
            keys = self._keys_of(asked + self._first)
            self._forgotten[asked] = forgotten = ~keys.any(axis=1)
            if not _has_id(keys[~forgotten], key).all():
                return False
            count = min(8 * count, MOST_READ)
        return True


def _has_id(keys: Uint64s, id: Uint64s | np.uint64) -> Bools:
    found: Bools = (keys[:, [ID, SCOPED_ID]] == id).any(axis=1)
    return found
