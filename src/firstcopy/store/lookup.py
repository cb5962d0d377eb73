"""Look a batch's keys up in a run, reading as few pages as give the whole answer.

A copy shares most of its keys with its original, and their pages would all name that one entry.
So one page is read for each event. The entry that it names accounts for those of the event's
other keys that it has too, where the filter says that nothing else in the run has them.
"""

from itertools import accumulate

import numpy as np

from firstcopy.kernels.compiling import Int32s, Int64s, Uint32s, Uint64s, brief_kernel, kernel
from firstcopy.store import bloom, runs
from firstcopy.store.crowding import KeysOf
from firstcopy.store.database import Database, number_keys
from firstcopy.store.rows import (
    HIGH,
    LOW,
    NUMBER,
    Found,
    halves,
    note,
    share,
    whole_number,
)
from firstcopy.store.runs import PostingRun
from firstcopy.store.sizing import POSTING_BYTES

PAGES_A_READ = 2048  # bounds the memory of a look-up when filters are too small to help


class Lookup:
    """`askers` tells, for each key, which event it is of. It never decreases.

    Anchors have none, since an entry's row of keys says nothing of them.
    """

    def __init__(
        self,
        database: Database,
        keys: Uint64s,
        askers: Int32s | None,
        floor: int,
        keys_of: KeysOf,
        cap: int,
    ) -> None:
        self._database = database
        self._keys = keys
        self._askers = askers
        self.floor = floor
        self._keys_of = keys_of
        self.halves = halves(keys)
        self.found = Found.for_keys(len(keys), cap)

    def search(self, run: PostingRun, blocks: Uint32s) -> None:
        """Add the run's postings to `found`. Runs must be searched from the newest back."""
        found = self.found
        if self._askers is None:
            present = bloom.occurrences(blocks, self.halves) != bloom.ABSENT
            indexes = np.flatnonzero(present & (found.counts < found.cap))
            self._read(run, indexes[np.argsort(self.halves[indexes, HIGH])])
            return
        leading, others, frequent = _sort_out(blocks, self.halves, self._askers, found)
        start = found.total[0]
        self._read(run, leading)
        leads = slice(start, found.total[0])
        if len(others) and leads.stop > start:
            lead_keys = self._keys_of(found.numbers[leads])
            others = _infer(self._keys, self._askers, others, start, lead_keys, found)
        self._read(run, np.concatenate([frequent, others]))

    def _read(self, run: PostingRun, indexes: Int64s) -> None:
        for start in range(0, len(indexes), PAGES_A_READ):
            asked = indexes[start : start + PAGES_A_READ]
            numbers, of_keys = _pages_of(self.halves, asked, run.pages)
            pages = runs.read(self._database, run, number_keys(numbers))
            ends = np.fromiter(accumulate(map(len, pages), initial=0), np.int64) // POSTING_BYTES
            rows, spans = runs.as_rows(pages), (ends[of_keys], ends[of_keys + 1])
            _scan(rows, spans, self.halves, asked, self.floor, run.end, self.found)


@kernel
def _sort_out(
    blocks: Uint32s, keys: Uint32s, askers: Int32s, found: Found
) -> tuple[Int64s, Int64s, Int64s]:
    """Of the keys that the run has at most once, each event's first and its others; then the rest.

    Keys that it lacks are left out, as are those that have all their postings.
    """
    occurrences = bloom.occurrences(blocks, keys)
    kinds, sizes, asker = np.empty((3, len(keys)), np.int64), np.zeros(3, np.int64), -1
    for key in range(len(keys)):
        if occurrences[key] == bloom.ABSENT or found.counts[key] == found.cap:
            continue
        kind = 2
        if occurrences[key] == bloom.ONCE:
            kind, asker = int(askers[key] == asker), askers[key]
        kinds[kind, sizes[kind]] = key
        sizes[kind] += 1
    return kinds[0, : sizes[0]], kinds[1, : sizes[1]], kinds[2, : sizes[2]]


@brief_kernel
def _pages_of(keys: Uint32s, asked: Int64s, pages: int) -> tuple[Int64s, Int64s]:
    """The pages to read, and each key's index among them. Neighbours may share one."""
    numbers, of_keys, count = np.empty(len(asked), np.int64), np.empty(len(asked), np.int64), 0
    for index, key in enumerate(asked):
        numbers[count] = share(keys[key, HIGH], pages)
        count += not count or numbers[count] != numbers[count - 1]
        of_keys[index] = count - 1
    return numbers[:count], of_keys


@brief_kernel
def _scan(
    rows: Uint32s, spans: tuple[Int64s, Int64s], keys: Uint32s, asked: Int64s, floor: int,
    end: int, found: Found,
) -> None:  # fmt: skip
    starts, ends = spans
    for index, key in enumerate(asked):
        high, low = keys[key, HIGH], keys[key, LOW]
        for row in range(ends[index] - 1, starts[index] - 1, -1):
            if rows[row, LOW] == low and rows[row, HIGH] == high:
                number = whole_number(rows[row, NUMBER], end)
                if number < floor or found.counts[key] == found.cap:
                    break
                note(found, key, number)


@brief_kernel
def _infer(
    keys: Uint64s, askers: Int32s, others: Int64s, start: int, lead_keys: Uint64s, found: Found
) -> Int64s:
    """Note the other keys that belong to the entry to which their event was led. Gives the rest.

    Those entries are in `found` from `start` on, and each has a row of `lead_keys`.
    """
    unknown, count, lead = np.empty(len(others), np.int64), 0, 0
    for key in others:
        while lead < len(lead_keys) - 1 and askers[found.keys[start + lead]] < askers[key]:
            lead += 1
        known = False
        for column in range(lead_keys.shape[1]):
            known |= lead_keys[lead, column] == keys[key]
        if known:
            note(found, key, found.numbers[start + lead])
        else:
            unknown[count] = key
            count += 1
    return unknown[:count]
