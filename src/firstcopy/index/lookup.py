"""Look a batch's keys up in a run, reading as few pages as give the whole answer.

A copy shares most of its keys with its original, and their pages would all name that one entry.
So one page is read for each event. The entry that it names accounts for those of the event's
other keys that it has too, where the filter says that nothing else in the run has them.
"""

from collections.abc import Callable

import numpy as np

from firstcopy.compiled import Bools, Int32s, Int64s, Uint32s, Uint64s, brief_kernel
from firstcopy.index import bloom, runs
from firstcopy.index.database import Database, number_keys
from firstcopy.index.rows import (
    BUCKET_CAP,
    HIGH,
    LOW,
    NUMBER,
    Found,
    halves,
    note,
    share,
    whole_number,
)
from firstcopy.index.runs import Run
from firstcopy.index.sizing import POSTING_BYTES

PAGES_A_READ = 2048  # bounds the memory of a look-up when filters are too small to help

KeysOf = Callable[[Int64s], Uint64s]  # a row of keys for each entry's number


class Lookup:
    """`askers` tells, for each key, which event it is of. It never decreases."""

    def __init__(
        self, database: Database, keys: Uint64s, askers: Int32s, floor: int, keys_of: KeysOf
    ) -> None:
        self._database = database
        self._keys = keys
        self._askers = askers
        self._floor = floor
        self._keys_of = keys_of
        self.halves = halves(keys)
        self.found = Found.for_keys(len(keys))

    def search(self, run: Run, blocks: Uint32s) -> None:
        """Add the run's postings to `found`. Runs must be searched from the newest back."""
        found = self.found
        occurrences = bloom.occurrences(blocks, self.halves)
        likely = np.flatnonzero(occurrences)
        likely = likely[found.counts[likely] < BUCKET_CAP]
        once = occurrences[likely] == bloom.ONCE
        lone = likely[once]
        leading = np.diff(self._askers[lone], prepend=-1) != 0

        start = found.total[0]
        self._read(run, lone[leading])
        leads = slice(start, found.total[0])
        others = lone[~leading]
        if len(others) and leads.stop > start:
            askers, numbers = self._askers[found.keys[leads]], found.numbers[leads]
            known = _infer(
                self._keys, self._askers, others, askers, numbers, self._keys_of(numbers), found
            )
            others = others[~known]
        self._read(run, np.concatenate([likely[~once], others]))

    def _read(self, run: Run, places: Int64s) -> None:
        for start in range(0, len(places), PAGES_A_READ):
            asked = places[start : start + PAGES_A_READ]
            keys = number_keys(_pages_of(self.halves, asked, run.pages))
            pages = runs.read(self._database, run, keys)
            sizes = np.fromiter(map(len, pages), np.int64, len(pages)) // POSTING_BYTES
            _scan(runs.as_rows(pages), sizes, self.halves, asked, self._floor, run.end, self.found)


@brief_kernel
def _pages_of(keys: Uint32s, asked: Int64s, pages: int) -> Int64s:
    result = np.empty(len(asked), np.int64)
    for place, key in enumerate(asked):
        result[place] = share(keys[key, HIGH], pages)
    return result


@brief_kernel
def _scan(
    rows: Uint32s, sizes: Int64s, keys: Uint32s, asked: Int64s, floor: int, end: int, found: Found
) -> None:
    start = 0
    for place, key in enumerate(asked):
        high, low = keys[key, HIGH], keys[key, LOW]
        for row in range(start + sizes[place] - 1, start - 1, -1):
            if rows[row, LOW] == low and rows[row, HIGH] == high:
                number = whole_number(rows[row, NUMBER], end)
                if number < floor or found.counts[key] == BUCKET_CAP:
                    break
                note(found, key, number)
        start += sizes[place]


@brief_kernel
def _infer(
    keys: Uint64s, askers: Int32s, others: Int64s,
    lead_askers: Int32s, lead_numbers: Int64s, lead_keys: Uint64s, found: Found,
) -> Bools:  # fmt: skip
    """Which of the other keys belong to the entry that their event was led to. Notes those."""
    known = np.zeros(len(others), np.bool_)
    lead = 0
    for place, key in enumerate(others):
        while lead < len(lead_askers) - 1 and lead_askers[lead] < askers[key]:
            lead += 1
        for column in range(lead_keys.shape[1]):
            known[place] |= lead_keys[lead, column] == keys[key]
        if known[place]:
            note(found, key, lead_numbers[lead])
    return known
