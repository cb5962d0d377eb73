"""A posting is a row of three 32-bit words: the two halves of a key, and an entry's number.

Only the number's low bits are kept. Whatever holds postings spans fewer than 2**32 numbers and
knows where they end, which gives the rest.
"""

from typing import NamedTuple

import numpy as np

from firstcopy.kernels.compiling import (
    Int32s,
    Int64s,
    Uint32s,
    Uint64s,
    brief_kernel,
    kernel,
    routine,
)

LOW, HIGH, NUMBER = range(3)  # as a little-endian machine lays a key out
LONGEST_SPAN = 2**31

# The columns of a table of keys, which has a row for each entry. The bands follow.
EXACT, ID, SCOPED_ID, FIRST_BAND = range(4)
NO_KEY = 0

# Only a key's newest postings are looked at, unless it is an id. More than this means a template,
# and copies of an event made from a template are found through the bands in which it differs.
BUCKET_CAP = 32


class Anchors(NamedTuple):
    """Entry i has the keys from its start up to its end: see anchors.py."""

    keys: Uint64s
    starts: Int64s
    ends: Int64s

    def take(self, indexes: Int64s) -> "Anchors":
        return Anchors(self.keys, self.starts[indexes], self.ends[indexes])


_NO_ANCHORS = Anchors(np.empty(0, np.uint64), np.empty(0, np.int64), np.empty(0, np.int64))


class Found(NamedTuple):
    """Postings collected for a list of keys, newest first within each key."""

    counts: Int32s  # for each key
    keys: Int32s  # for each posting, its key's index in the list
    numbers: Int64s
    total: Int64s  # of one element, so that kernels can raise it
    cap: int  # for each key

    @classmethod
    def for_keys(cls, count: int, cap: int) -> "Found":
        room = count * cap
        return cls(
            np.zeros(count, np.int32),
            np.empty(room, np.int32),
            np.empty(room, np.int64),
            np.zeros(1, np.int64),
            cap,
        )

    def postings(self) -> tuple[Int32s, Int64s]:
        return self.keys[: self.total[0]], self.numbers[: self.total[0]]


@routine
def note(found: Found, key: int, number: int) -> None:
    found.keys[found.total[0]], found.numbers[found.total[0]] = key, number
    found.total[0] += 1
    found.counts[key] += 1


@routine
def share(high: int, parts: int) -> int:
    """Which of so many equal ranges holds a key with this high half."""
    return int((np.uint64(high) * np.uint64(parts)) >> np.uint64(32))


@routine
def whole_number(low_bits: int, end: int) -> int:
    return end - ((end - int(low_bits)) & 0xFFFFFFFF)


def rows_of(keys: Uint64s, numbers: Int64s, anchors: Anchors | None = None) -> Uint32s:
    """The postings of a table of keys, which has a row for each number, in order of number."""
    return _rows_of(keys, numbers, anchors or _NO_ANCHORS)


@brief_kernel
def _rows_of(keys: Uint64s, numbers: Int64s, anchors: Anchors) -> Uint32s:
    rows = np.empty((keys.size + len(anchors.keys), 3), np.uint32)
    count = 0
    for entry in range(len(numbers)):
        for key in keys[entry]:
            count += _put(rows, count, key, numbers[entry])
        if len(anchors.starts):
            for at in range(anchors.starts[entry], anchors.ends[entry]):
                count += _put(rows, count, anchors.keys[at], numbers[entry])
    return rows[:count]


@routine
def _put(rows: Uint32s, row: int, key: np.uint64, number: int) -> bool:
    rows[row, HIGH], rows[row, LOW], rows[row, NUMBER] = key >> np.uint64(32), key, number
    return bool(key)


def halves(keys: Uint64s) -> Uint32s:
    """Keys as the first two words of a row."""
    return keys.view(np.uint32).reshape(-1, 2)


@kernel
def grouped(
    rows: Uint32s, parts: int, first: int, count: int, floor: int, end: int
) -> tuple[Uint32s, Int64s]:
    """The unexpired rows in `count` of `parts` ranges of keys, by range, and the ranges' bounds.

    A counting sort, and stable: a key's postings stay in order of age.
    """
    bounds = np.zeros(count + 2, np.int64)
    for row in range(len(rows)):
        part = share(rows[row, HIGH], parts) - first
        if 0 <= part < count and whole_number(rows[row, NUMBER], end) >= floor:
            bounds[part + 2] += 1
    for part in range(count):
        bounds[part + 2] += bounds[part + 1]
    result = np.empty((bounds[-1], 3), np.uint32)
    for row in range(len(rows)):
        part = share(rows[row, HIGH], parts) - first
        if 0 <= part < count and whole_number(rows[row, NUMBER], end) >= floor:
            for word in range(3):
                result[bounds[part + 1], word] = rows[row, word]
            bounds[part + 1] += 1
    return result, bounds[:-1]
