"""Leave out of a run the postings that no look-up needs."""

from collections.abc import Callable

import numpy as np

from firstcopy.kernels.compiling import Int64s, Uint32s, Uint64s
from firstcopy.store.columns import ID, SCOPED_ID
from firstcopy.store.rows import BUCKET_CAP, HIGH, LOW, NUMBER

MOST_READ = 4096  # entries at a time

KeysOf = Callable[[Int64s], Uint64s]  # a row of keys for each entry's number


class Thinner:
    """For a run of the entries from `first` up to `end`."""

    def __init__(self, keys_of: KeysOf, first: int, end: int) -> None:
        self._keys_of = keys_of
        self._first = first
        self._forgotten = np.zeros(end - first, bool)  # as far as is known: each is read once

    def thinned(self, rows: Uint32s) -> Uint32s:
        """Each key's newest postings, and under an id, every older one whose entry is alive."""
        keys = rows[:, HIGH].astype(np.uint64) << np.uint64(32) | rows[:, LOW]
        places = (rows[:, NUMBER].astype(np.int64) - self._first) & 0xFFFFFFFF
        keep = np.ones(len(rows), bool)
        distinct, counts = np.unique(keys, return_counts=True)
        for key in distinct[counts > BUCKET_CAP]:
            older = np.flatnonzero(keys == key)[:-BUCKET_CAP]
            keep[older] = self._is_id(key, places[older]) & ~self._forgotten[places[older]]
        return rows[keep]

    def _is_id(self, key: np.uint64, places: Int64s) -> bool:
        """Only an entry can tell, and the first that is alive does. Of an id's, all are read."""
        unread, count = places[~self._forgotten[places]], 1
        while len(unread):
            asked, unread = unread[:count], unread[count:]
            keys = self._keys_of(asked + self._first)
            self._forgotten[asked] = forgotten = ~keys.any(axis=1)
            if not (keys[~forgotten][:, [ID, SCOPED_ID]] == key).any(axis=1).all():
                return False
            count = min(8 * count, MOST_READ)
        return True
