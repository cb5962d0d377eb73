"""Puts the records of several partitions in order of time, and keeps each partition's own order."""

from collections.abc import Collection
from itertools import count

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from firstcopy.events.parsed import Parsed
from firstcopy.kafka.changelog import Offsets
from firstcopy.kafka.records import sizes_of
from firstcopy.kernels.compiling import Int64s

EARLIEST = 365 * 86_400_000  # a time in 1970 comes from a clock that was never set
CLOCK_SKEW = 60_000  # milliseconds by which a plausible time may be ahead of ours
NO_TIME = 2**44 - 1  # later than any plausible time
BLOCK = 16  # records whose median time stands for them
BLOCKS_AHEAD = 16  # a time is an outlier if one of so many blocks after it is earlier
MOST_WITHOUT_TIME = 1000  # records in a row, after which their partition is not waited for
RECORD_OVERHEAD = 300  # bytes of Python objects

# What the merge's table says of each record. SIZE counts towards a batch, and MEMORY towards the
# room. INDEX is the record's position in its chunk.
PARTITION, OFFSET, TIME, SIZE, MEMORY, CHUNK, INDEX = FIELDS = range(7)


class PartitionMerge:
    """Holds records until no partition can still bring an earlier one. It does no I/O.

    Each record has a sort time: the latest plausible time up to it in its partition. So a record
    with an implausible time goes right after the one before it, and holds nothing up.

    When `room` is full, the records with the latest sort times are dropped and their partitions are
    paused: not to be read until `resume` names them. The sort time at which each goes on is kept,
    so a small room costs fetches, and does not spoil the order.
    """

    def __init__(self, partitions: Collection[str], room: int) -> None:
        self._names = list(partitions)
        self._numbers = {name: number for number, name in enumerate(self._names)}
        self._room = room
        self._span = 0  # of the sort times that the room held when it was last full
        self._chunks: dict[int, Parsed] = {}  # the records, as they were added
        self._chunk_memory: dict[int, int] = {}
        self._next_chunk = count()
        # An item for each record, in order of partition and offset.
        self._table = np.empty((len(FIELDS), 0), np.int64)
        self._sort_times = np.empty(0, np.int64)
        # An item for each partition.
        self._without_time = np.zeros(len(self._names), np.int64)
        self._first_dropped = np.zeros(len(self._names), np.int64)  # its sort time, until refetched
        self._paused = np.zeros(len(self._names), np.bool_)

    def add(self, chunk: Parsed, now: int) -> None:
        records, number = chunk.records, next(self._next_chunk)
        new = np.empty((len(FIELDS), len(records)), np.int64)
        new[PARTITION] = list(map(self._numbers.__getitem__, records.partitions))
        new[OFFSET], new[SIZE] = records.offsets, sizes_of(records)
        # Parsed fields take about as much room again as the value.
        new[MEMORY] = new[SIZE] * (2 if chunk.columns else 1) + RECORD_OVERHEAD
        new[CHUNK], new[INDEX] = number, np.arange(len(records))
        new[TIME] = chunk.times if len(self._names) > 1 else NO_TIME
        plausible = (new[TIME] > EARLIEST) & (new[TIME] < now + CLOCK_SKEW)
        new[TIME, ~plausible] = NO_TIME
        self._chunks[number], self._chunk_memory[number] = chunk, int(new[MEMORY].sum())

        self._without_time += np.bincount(new[PARTITION], minlength=len(self._names))
        self._without_time[new[PARTITION, plausible]] = 0
        self._first_dropped[new[PARTITION]] = 0
        table = np.concatenate([self._table, new], axis=1)
        self._table = table.take(np.argsort(table[PARTITION], kind="stable"), axis=1)
        self._sort_times = _sort_times(self._table[PARTITION], self._table[TIME])

    def due(self, unread: Collection[str]) -> Int64s:
        """The rows that may be taken, in order. `unread` are the partitions to wait for."""
        watermark = self._watermarks()[self._waited_for(unread) | self._paused].min(initial=NO_TIME)
        rows = np.flatnonzero(self._sort_times <= watermark)
        return rows[np.argsort(self._sort_times[rows], kind="stable")]

    def fitting(self, rows: Int64s, size: int) -> Int64s:
        """The first rows that have at most `size` bytes between them, and at least one."""
        sizes = self._table[SIZE, rows].cumsum()
        return rows[: max(1, int(np.searchsorted(sizes, size, "right")))]

    def take(self, rows: Int64s) -> Parsed:
        """`rows` must be the first of those that are due."""
        chunks, indexes = self._table[CHUNK, rows], self._table[INDEX, rows]
        parts = [self._chunks[n].take(indexes[chunks == n].tolist()) for n in np.unique(chunks)]
        self._remove(rows)
        if len(parts) == 1:
            return parts[0]
        by_chunk = np.argsort(chunks, kind="stable")
        return Parsed.concatenate(parts).take(np.argsort(by_chunk).tolist())

    def heads(self) -> Offsets:
        """The offset of the first record that is held of each partition."""
        return self._offsets(np.flatnonzero(np.diff(self._table[PARTITION], prepend=-1)))

    def make_room(self) -> Offsets:
        """Make room, if need be. Returns where each partition that lost records must go on."""
        memory = self._table[MEMORY]
        if memory.sum() <= self._room:
            return {}
        rows = np.argsort(self._sort_times, kind="stable")
        kept = max(1, int(np.searchsorted(memory[rows].cumsum(), self._room * 3 // 4)))
        dropped, times = rows[kept:], self._sort_times[rows[:kept]]
        self._span = int(times[-1] - times[np.argmax(times > 0)])
        partitions, firsts = np.unique(self._table[PARTITION, dropped], return_index=True)
        self._paused[partitions] = True
        self._first_dropped[partitions] = self._sort_times[dropped[firsts]]
        offsets = self._offsets(dropped[firsts])
        self._remove(dropped)
        return offsets

    def resume(self, unread: Collection[str]) -> list[str]:
        """Once the others catch up with a paused partition: it, and all that will soon be due."""
        if not self._paused.any():
            return []
        watermarks = self._watermarks()
        first = watermarks[self._paused].min()
        if first > watermarks[self._waited_for(unread) & ~self._paused].min(initial=NO_TIME):
            return []
        numbers = np.flatnonzero(self._paused & (watermarks <= first + self._span))
        self._paused[numbers] = False
        return [self._names[number] for number in numbers]

    def _waited_for(self, unread: Collection[str]) -> np.ndarray:
        named = np.zeros_like(self._paused)
        named[[self._numbers[name] for name in unread]] = True
        return named & (self._without_time < MOST_WITHOUT_TIME)

    def _watermarks(self) -> Int64s:
        """For each partition, a sort time that none of its unread records comes before."""
        counts = np.bincount(self._table[PARTITION], minlength=len(self._names))
        # The last few have no block after them yet, so any of them may be an outlier.
        trusted = counts.cumsum() - 1 - np.minimum(counts // 2, 2 * BLOCK)
        watermarks = self._first_dropped.copy()
        watermarks[counts > 0] = self._sort_times[trusted[counts > 0]]
        return np.maximum(watermarks, self._first_dropped)

    def _offsets(self, rows: Int64s) -> Offsets:
        names = map(self._names.__getitem__, self._table[PARTITION, rows].tolist())
        return dict(zip(names, self._table[OFFSET, rows].tolist(), strict=True))

    def _remove(self, rows: Int64s) -> None:
        self._table, self._sort_times = (
            np.delete(self._table, rows, 1),
            np.delete(self._sort_times, rows),
        )
        numbers = set(np.unique(self._table[CHUNK]).tolist())
        for number in self._chunks.keys() - numbers:
            del self._chunks[number], self._chunk_memory[number]
        if sum(self._chunk_memory.values()) - self._table[MEMORY].sum() > self._room // 4:
            for number in numbers:
                self._compact(number)

    def _compact(self, number: int) -> None:
        """Copy what is left of a chunk that is half gone, so that the rest of it can be freed."""
        left = np.flatnonzero(self._table[CHUNK] == number)
        memory = int(self._table[MEMORY, left].sum())
        if 2 * memory <= self._chunk_memory[number]:
            rest = self._chunks[number].take(self._table[INDEX, left].tolist())
            self._chunks[number], self._chunk_memory[number] = Parsed.concatenate([rest]), memory
            self._table[INDEX, left] = np.arange(len(left))


def _sort_times(partitions: Int64s, times: Int64s) -> Int64s:
    # With the partition in the high bits, no partition's times have a say in another's.
    floors = partitions * (NO_TIME + 1)
    stamps = floors + times
    blocks = stamps[: len(stamps) // BLOCK * BLOCK].reshape(-1, BLOCK)
    medians = np.partition(blocks, BLOCK // 2)[:, BLOCK // 2]
    later = np.append(medians, np.full(BLOCKS_AHEAD + 1, np.iinfo(np.int64).max))[1:]
    ceilings = sliding_window_view(later, BLOCKS_AHEAD).min(axis=1).repeat(BLOCK)[: len(stamps)]
    plausible = (times != NO_TIME) & (stamps <= ceilings)
    sort_times: Int64s = np.maximum.accumulate(np.where(plausible, stamps, floors)) - floors
    return sort_times
