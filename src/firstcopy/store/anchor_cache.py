"""The newest postings of anchors that recur, so that they need not be read from the runs.

Most anchors occur once, and the runs' filters spare those a read. The rest are everyday phrases,
which are looked up again and again. The cache is write-through, and so changes no answer.
"""

import threading

import numpy as np

from firstcopy.kernels.compiling import Int32s, Int64s, Uint32s, Uint64s, kernel, routine
from firstcopy.kernels.intrinsics import AHEAD, prefetch
from firstcopy.store.rows import HIGH, LONGEST_SPAN, LOW, NUMBER, share, whole_number

ANCHOR_CAP = 12  # an anchor's newest postings, that are looked at
LEAST_POSTINGS = 4  # of an anchor that is worth a slot
WAYS = 8  # slots that a key may take; their keys fill one cache line
# A slot is a row: when it was last written, how many numbers it has, and those, newest first.
_WRITTEN, _COUNT, _NEWEST = range(3)
_WIDTH = _NEWEST + ANCHOR_CAP
_MISSING = -1


class AnchorCache:
    """Takes so many bytes once it is used. Any thread may `find` and `admit`."""

    def __init__(self, size: int) -> None:
        self._sets = size // (WAYS * (8 + 4 * _WIDTH)) + 1
        self._lock = threading.Lock()
        self._tables: tuple[Uint64s, Uint32s] | None = None
        self._era = 0

    def find(self, keys: Uint64s, floor: int, end: int) -> tuple[Int32s, Int64s, Int32s]:
        """The postings of cached keys, as key indexes and numbers; and the other keys' indexes."""
        with self._lock:
            return _find(*self._open(end), keys, floor, end)

    def admit(self, keys: Uint64s, indexes: Int32s, numbers: Int64s, end: int) -> None:
        """These must be all that the store has for the keys, up to the cap, newest first."""
        with self._lock:
            _admit(*self._open(end), keys, indexes, numbers, end)

    def add(self, rows: Uint32s, end: int) -> None:
        """Must be given every posting that the store gets."""
        with self._lock:
            if self._tables:
                _add(*self._open(end), rows, end)

    def _open(self, end: int) -> tuple[Uint64s, Uint32s]:
        """Only a number's low bits are kept, so it starts empty before they can mislead."""
        if not self._tables or self._era != end // LONGEST_SPAN:
            slots = np.zeros((self._sets * WAYS, _WIDTH), np.uint32)
            self._tables = np.zeros((self._sets, WAYS), np.uint64), slots
            self._era = end // LONGEST_SPAN
        return self._tables


@routine
def _set_of(cached: Uint64s, key: np.uint64) -> int:
    return share(int(np.int64(key >> np.uint64(32))), len(cached))


@routine
def _slot_of(cached: Uint64s, key: np.uint64) -> int:
    row, slot = _set_of(cached, key), _MISSING
    for way in range(WAYS):
        slot = row * WAYS + way if cached[row, way] == key else slot
    return slot


@routine
def _push(slots: Uint32s, slot: int, number: int, end: int) -> None:
    for column in range(_WIDTH - 1, _NEWEST, -1):
        slots[slot, column] = slots[slot, column - 1]
    slots[slot, _NEWEST], slots[slot, _WRITTEN] = number & 0xFFFFFFFF, end % LONGEST_SPAN
    slots[slot, _COUNT] = min(slots[slot, _COUNT] + 1, ANCHOR_CAP)


@kernel
def _find(
    cached: Uint64s, slots: Uint32s, keys: Uint64s, floor: int, end: int
) -> tuple[Int32s, Int64s, Int32s]:
    hits, missed = np.empty((len(keys), 2), np.int32), np.empty(len(keys), np.int32)
    hit_count = 0
    for index in range(len(keys)):
        prefetch(cached, _set_of(cached, keys[min(index + AHEAD, len(keys) - 1)]))
        slot = _slot_of(cached, keys[index])
        hits[hit_count, 0], hits[hit_count, 1], missed[index - hit_count] = index, slot, index
        hit_count += slot != _MISSING
    indexes = np.empty(hit_count * ANCHOR_CAP, np.int32)
    numbers, count = np.empty(len(indexes), np.int64), 0
    for hit in range(hit_count):
        prefetch(slots, hits[min(hit + AHEAD, hit_count - 1), 1])
        index, slot = hits[hit, 0], hits[hit, 1]
        for age in range(ANCHOR_CAP):
            indexes[count], numbers[count] = index, whole_number(slots[slot, _NEWEST + age], end)
            count += (age < slots[slot, _COUNT]) & (numbers[count] >= floor)
    return indexes[:count], numbers[:count], missed[: len(keys) - hit_count]


@kernel
def _admit(
    cached: Uint64s, slots: Uint32s, keys: Uint64s, indexes: Int32s, numbers: Int64s, end: int
) -> None:
    counts = np.zeros(len(keys), np.int32)
    for posting in range(len(indexes)):
        is_near = end - numbers[posting] < LONGEST_SPAN
        counts[indexes[posting]] += 1 if is_near else -ANCHOR_CAP
    for index in range(len(keys)):
        if counts[index] >= LEAST_POSTINGS:
            slot = _slot_of(cached, keys[index])
            if slot == _MISSING:
                slot = first = _set_of(cached, keys[index]) * WAYS
                for other in range(first + 1, first + WAYS):
                    slot = other if slots[other, _WRITTEN] < slots[slot, _WRITTEN] else slot
            cached[slot // WAYS, slot % WAYS] = keys[index]
            slots[slot, _WRITTEN], slots[slot, _COUNT] = end % LONGEST_SPAN, 0
    for posting in range(len(indexes) - 1, -1, -1):
        if counts[indexes[posting]] >= LEAST_POSTINGS:
            slot = _slot_of(cached, keys[indexes[posting]])
            if slot != _MISSING:  # a later key may have taken it
                _push(slots, slot, numbers[posting], end)


@kernel
def _add(cached: Uint64s, slots: Uint32s, rows: Uint32s, end: int) -> None:
    hits, count = np.empty((len(rows), 2), np.int32), 0
    for row in range(len(rows)):
        prefetch(cached, share(rows[min(row + AHEAD, len(rows) - 1), HIGH], len(cached)))
        key = np.uint64(rows[row, HIGH]) << np.uint64(32) | np.uint64(rows[row, LOW])
        hits[count, 0], hits[count, 1] = row, _slot_of(cached, key)
        count += hits[count, 1] != _MISSING
    for hit in range(count):
        prefetch(slots, hits[min(hit + AHEAD, count - 1), 1])
        _push(slots, hits[hit, 1], int(np.int64(rows[hits[hit, 0], NUMBER])), end)
