"""The newest postings, in a hash table in memory until there are enough for a run."""

from bisect import bisect_left

import numpy as np

from firstcopy.kernels.compiling import Int64s, Uint32s, kernel, routine
from firstcopy.kernels.intrinsics import AHEAD, prefetch
from firstcopy.store.rows import HIGH, LOW, NUMBER, Found, note, share, whole_number

OLDER = 3  # a node is a posting's row, and then a link to the last node that had its slot
NEWEST, TAGS = range(2)  # a slot has a link, and a tiny Bloom filter that spares most walks
NO_NODE = 0  # links count from 1
POSTINGS_A_SLOT = 3


class Recent:
    def __init__(self, capacity: int) -> None:
        self._slots = np.zeros((capacity // POSTINGS_A_SLOT + 1, 2), np.uint32)
        self._nodes = np.empty((capacity, 4), np.uint32)
        self.capacity, self.count = capacity, 0

    def unexpired(self, floor: int, end: int) -> Uint32s:
        """A view of the rows, which the next `add` may overwrite."""
        rows = self._nodes[: self.count]
        return rows[bisect_left(rows, floor, key=lambda row: whole_number(row.item(NUMBER), end)) :]

    def add(self, rows: Uint32s) -> None:
        if self.count + len(rows) > len(self._nodes):
            self._nodes.resize((self.count + len(rows) * 2, 4), refcheck=False)
        _link(self._slots, self._nodes, self.count, rows)
        self.count += len(rows)

    def find(self, keys: Uint32s, floor: int, end: int, found: Found) -> None:
        _walk(self._slots, self._nodes, keys, floor, end, found)

    def drop(self, keys: Uint32s, numbers: Int64s, end: int) -> None:
        """Spare later walks these keys' postings of these entries. Others may walk meanwhile."""
        _unlink(self._slots, self._nodes, keys, np.sort(numbers), end)

    def clear(self) -> None:
        self._slots.fill(0)
        self.count = 0


@routine
def _tags(low: int) -> int:
    return 1 << (low & 31) | 1 << (low >> 5 & 31) | 1 << (low >> 10 & 31)


@kernel
def _link(slots: Uint32s, nodes: Uint32s, count: int, rows: Uint32s) -> None:
    for row in range(len(rows)):
        prefetch(slots, share(rows[min(row + AHEAD, len(rows) - 1), HIGH], len(slots)))
        node, slot = count + row, share(rows[row, HIGH], len(slots))
        for word in range(3):
            nodes[node, word] = rows[row, word]
        nodes[node, OLDER] = slots[slot, NEWEST]
        slots[slot, NEWEST] = node + 1
        slots[slot, TAGS] |= _tags(rows[row, LOW])


@kernel
def _walk(
    slots: Uint32s, nodes: Uint32s, keys: Uint32s, floor: int, end: int, found: Found
) -> None:
    """All chains advance a step at a time, so that many nodes can be on their way from memory."""
    asking, links, count = np.empty(len(keys), np.int32), np.empty(len(keys), np.uint32), 0
    for key in range(len(keys)):
        prefetch(slots, share(keys[min(key + AHEAD, len(keys) - 1), HIGH], len(slots)))
        slot, tags = share(keys[key, HIGH], len(slots)), _tags(keys[key, LOW])
        asking[count], links[count] = key, slots[slot, NEWEST]
        count += (slots[slot, TAGS] & tags == tags) & (slots[slot, NEWEST] != NO_NODE)

    while count:
        last, count = count - 1, 0
        for at in range(last + 1):
            prefetch(nodes, links[min(at + AHEAD, last)] - 1)
            key, node = asking[at], links[at] - 1
            number = whole_number(nodes[node, NUMBER], end)
            wanted = (number >= floor) & (found.counts[key] < found.cap)
            if (
                wanted
                & (nodes[node, HIGH] == keys[key, HIGH])
                & (nodes[node, LOW] == keys[key, LOW])
            ):
                note(found, key, number)
            asking[count], links[count] = key, nodes[node, OLDER]
            count += wanted & (links[count] != NO_NODE)


@kernel
def _unlink(slots: Uint32s, nodes: Uint32s, keys: Uint32s, numbers: Int64s, end: int) -> None:
    for key in range(len(keys)):
        slot = share(keys[key, HIGH], len(slots))
        link, newer = np.int64(slots[slot, NEWEST]), np.int64(-1)
        while link != NO_NODE:
            node, link = link - 1, np.int64(nodes[link - 1, OLDER])
            ours = nodes[node, HIGH] == keys[key, HIGH] and nodes[node, LOW] == keys[key, LOW]
            if not (ours and _has(numbers, whole_number(nodes[node, NUMBER], end))):
                newer = node
            elif newer < 0:
                slots[slot, NEWEST] = link
            else:
                nodes[newer, OLDER] = link


@routine
def _has(ordered: Int64s, number: int) -> bool:
    low, high = 0, len(ordered)
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if ordered[middle] < number else (low, middle)
    return low < len(ordered) and ordered[low] == number
