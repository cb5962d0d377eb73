"""Candidates in a crowded bucket, without trying every pair and without losing one.

With all shingles in one order, two similar texts share one of the few that come first in each:
their prefixes. The rarest are put first, so a template does not make its texts candidates.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from firstcopy.kernels.compiling import Bools, Int32s, Int64s, Uint32s, kernel

CANDIDATES_AT_ONCE = 2**16
# A text, a count and a slot make one number to sort by. A slot stands for the shingles that end so.
SLOT_BITS, COUNT_BITS = 23, 16
_END = -1


class _Index(NamedTuple):
    heads: Int32s  # by side and slot: the newest of the prefixes' items, which is its index
    older: Int32s  # by item
    owners: Int32s  # by item: its text
    met: Int32s  # by text: the last one that found it


def sharing_rare_shingles(
    shingles: Uint32s, bounds: Int64s, earlier: Bools, threshold: float
) -> Iterator[tuple[Int64s, Int64s]]:
    """Pairs of texts, among which are all similar ones. If any is `earlier`, just one of two is."""
    sizes, slots = np.diff(bounds), 2 ** min(len(shingles).bit_length() + 1, SLOT_BITS)
    owners = np.repeat(np.arange(len(sizes), dtype=np.int32), sizes)
    items = _rarest_first(shingles & np.uint32(slots - 1), owners)
    own_side, order = earlier.astype(np.int64), np.argsort(sizes)
    sides = np.stack([own_side, 1 - own_side if earlier.any() else own_side])
    heads, met = np.full((2, slots), _END, np.int32), np.full(len(sizes), _END, np.int32)
    index = _Index(heads, np.empty_like(items), owners, met)
    while len(order):
        found = np.empty((2, CANDIDATES_AT_ONCE + len(sizes)), np.int64)
        done, count = _probe(order, items, bounds, sides, threshold, index, found)
        order = order[done:]
        yield found[0, :count], found[1, :count]


def _rarest_first(slots: Uint32s, owners: Int32s) -> Int32s:
    ranks = owners.astype(np.int64)
    ranks <<= COUNT_BITS
    ranks |= np.bincount(slots).clip(max=2**COUNT_BITS - 1).astype(np.uint16)[slots]
    ranks <<= SLOT_BITS
    ranks |= slots
    ranks.sort()
    return ranks.astype(np.int32) & np.int32(2**SLOT_BITS - 1)


@kernel
def _probe(
    order: Int64s, items: Int32s, bounds: Int64s, sides: Int64s, threshold: float, index: _Index,
    found: Int64s,
) -> tuple[int, int]:  # fmt: skip
    """Each text meets those before it, which are no longer. Gives how many did, and their finds."""
    heads, older, owners, met = index
    count = 0
    for done, text in enumerate(order):
        if count >= CANDIDATES_AT_ONCE:
            return done, count
        start, end = bounds[text], bounds[text + 1]
        least = int((end - start) * threshold)  # that it shares with a shorter one
        for item in range(start, end - max(least - 1, 0)):
            link = heads[sides[1, text], items[item]]
            while link != _END:
                other, link = owners[link], older[link]
                if bounds[other + 1] - bounds[other] < least:
                    break
                if met[other] != text:
                    met[other], found[0, count], found[1, count] = text, text, other
                    count += 1
        least = int((end - start) * 2 * threshold / (1 + threshold))  # and with a longer one
        for item in range(start, end - max(least - 1, 0)):
            older[item] = heads[sides[0, text], items[item]]
            heads[sides[0, text], items[item]] = item
    return len(order), count
