"""A posting is a row of three 32-bit words: the two halves of a key, and an entry's number.

Only the number's low bits are kept. Whatever holds postings spans fewer than 2**32 numbers and
knows where they end, which gives the rest.
"""

from typing import NamedTuple

import numpy as np

from firstcopy.kernels.compiling import Int32s, Int64s, Uint32s, Uint64s, brief_kernel, kernel

LOW, HIGH, NUMBER = range(3)  # as a little-endian machine lays a key out
LONGEST_SPAN = 2**31

# Only a key's newest postings are looked at, unless it is an id. More than this means a template,
# and copies of an event made from a template are found through the bands in which it differs.
BUCKET_CAP = 32


class Found(NamedTuple):
    """Postings collected for a list of keys, newest first within each key."""

    counts: Int32s  # for each key
    keys: Int32s  # for each posting, its key's place in the list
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


@kernel
def note(found: Found, key: int, number: int) -> None:
    found.keys[found.total[0]], found.numbers[found.total[0]] = key, number
    found.total[0] += 1
    found.counts[key] += 1


@kernel
def share(high: int, parts: int) -> int:
    """Which of so many equal ranges holds a key with this high half."""
    return int((np.uint64(high) * np.uint64(parts)) >> np.uint64(32))


@brief_kernel
def whole_number(low_bits: int, end: int) -> int:
    return end - ((end - int(low_bits)) & 0xFFFFFFFF)


@brief_kernel
def rows_of(keys: Uint64s, numbers: Int64s) -> Uint32s:
    """The postings of a table of keys, which has a row for each number."""
    rows = np.empty((keys.size, 3), np.uint32)
    count = 0
    for entry in range(len(numbers)):
        for key in keys[entry]:
            if key:
                rows[count, HIGH] = key >> np.uint64(32)
                rows[count, LOW] = key
                rows[count, NUMBER] = numbers[entry]
                count += 1
    return rows[:count]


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
