"""Find the items of an array that match a pattern, many at a time."""

from typing import Any

import numpy as np
from numba.cpython.unsafe.numbers import leading_zeros, trailing_zeros
from numpy.typing import NDArray

from firstcopy.kernels.compiling import Int64s, Uint32s, inlined_routine, routine
from firstcopy.kernels.intrinsics import LANES, match_lanes

EVERY_BIT = 2**32 - 1
SPARE = 16

Patterns = tuple[tuple[int, int], ...]  # an item matches if `item & mask == value` for any pair


@inlined_routine
def matches(items: NDArray[Any], start: int, end: int, patterns: Patterns) -> np.uint64:
    """A bit for each item from `start` up to `end`, or for the first LANES of them."""
    first = min(start, len(items) - LANES)  # at the array's end, read some items again
    if first >= 0:
        bits: np.uint64 = match_lanes(items, first, patterns) >> np.uint64(start - first)
        return bits & low_bits(end - start)
    return _matches_one_by_one(items, start, end, patterns)


@routine
def _matches_one_by_one(items: NDArray[Any], start: int, end: int, patterns: Patterns) -> np.uint64:
    bits = np.uint64(0)
    for at in range(start, end):
        for mask, value in patterns:
            bits |= np.uint64(items[at] & mask == value) << np.uint64(at - start)
    return bits


@routine
def find_all(items: NDArray[Any], mask: int, value: int, found: Int64s) -> int:
    """Put in `found` each index where `item & mask == value`, and give their count."""
    count = np.uint64(0)
    for start in range(0, len(items), LANES):
        bits = matches(items, start, len(items), ((mask, value),))
        while bits:
            found[count] = start + lowest_bit(bits)
            count, bits = count + np.uint64(1), bits & bits - np.uint64(1)
    return int(np.int64(count))


@inlined_routine
def list_bits(bits: np.uint64, first: int, found: Uint32s, count: int) -> int:
    """Add `first` plus the index of each bit to the `count` in `found`. Gives the new count.

    It writes up to SPARE more, since a loop of a fixed length is never mispredicted.
    """
    while True:
        at = np.uint64(count)
        for step in range(SPARE):
            found[at + np.uint64(step)] = first + lowest_bit(bits)
            count += bits != 0
            bits &= bits - np.uint64(1)
        if not bits:
            return count


@inlined_routine
def find_first(items: NDArray[Any], start: int, end: int, patterns: Patterns) -> int:
    """The index of the first match from `start` on, or else `end`."""
    while start < end:
        bits = matches(items, start, end, patterns)
        if bits:
            return start + lowest_bit(bits)
        start += LANES
    return end


@routine
def low_bits(count: int) -> np.uint64:
    """Of a positive count."""
    return ~np.uint64(0) >> np.uint64(max(LANES - count, 0))


@routine
def lowest_bit(bits: np.uint64) -> int:
    """LANES if there is none."""
    return int(np.int64(trailing_zeros(bits)))


@routine
def highest_bit(bits: np.uint64) -> int:
    return LANES - 1 - int(np.int64(leading_zeros(bits)))


@routine
def longest(bounds: Int64s) -> int:
    most = 0
    for at in range(1, len(bounds)):
        most = max(most, bounds[at] - bounds[at - 1])
    return most
