"""Puts the records of several partitions in order of time, and keeps each partition's own order."""

from collections.abc import Collection, Sequence

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from firstcopy.events.model import Record
from firstcopy.kafka.changelog import Offsets
from firstcopy.kafka.records import size_of
from firstcopy.kernels.compiling import Int64s

EARLIEST = 365 * 86_400_000  # a time in 1970 comes from a clock that was never set
CLOCK_SKEW = 60_000  # milliseconds by which a believable time may be ahead of ours
NO_TIME = 2**44 - 1  # later than any believable time
BLOCK = 16  # records whose median time stands for them
BLOCKS_AHEAD = 16  # a time is a stray if one of so many blocks after it is earlier
MOST_WITHOUT_TIME = 1000  # records in a row, after which their partition is not waited for
RECORD_OVERHEAD = 300  # bytes of Python objects


class PartitionMerge:
    """Holds records until no partition can still bring an earlier one. It does no I/O.

    Each record has a turn: the latest believable time up to it in its partition. So a record with
    a wild time goes right after the one before it, and holds nothing up.

    When `room` is full, the records with the latest turns are dropped and their partitions are
    parked: not to be read until `unpark` names them. The turn at which each goes on is remembered,
    so a small room costs fetches, and does not spoil the order.
    """

    def __init__(self, partitions: Collection[str], room: int) -> None:
        self._names = list(partitions)
        self._numbers = {name: number for number, name in enumerate(self._names)}
        self._room = room
        self._span = 0  # of the turns that the room held when it was last full
        # A row for each record, in order of partition and offset.
        self._records = np.empty(0, object)
        self._partitions = self._times = self._sizes = self._turns = np.empty(0, np.int64)
        # A row for each partition.
        self._without_time = np.zeros(len(self._names), np.int64)
        self._first_dropped = np.zeros(len(self._names), np.int64)  # its turn, until it is back
        self._parked = np.zeros(len(self._names), np.bool_)

    def add(self, records: list[Record], times: Sequence[int], now: int) -> None:
        count, numbers = len(records), self._numbers
        partitions = np.fromiter([numbers[r.partition] for r in records], np.int64, count)
        believed = np.array([t if EARLIEST < t < now + CLOCK_SKEW else NO_TIME for t in times])
        self._without_time += np.bincount(partitions, minlength=len(numbers))
        self._without_time[partitions[believed != NO_TIME]] = 0
        self._first_dropped[partitions] = 0
        self._records = np.append(self._records, np.fromiter(records, object, count))
        self._partitions = np.append(self._partitions, partitions)
        self._times = np.append(self._times, believed)
        self._sizes = np.append(self._sizes, np.fromiter(map(size_of, records), np.int64, count))
        self._turns = np.zeros_like(self._times)
        self._keep(np.argsort(self._partitions, kind="stable"))
        self._turns = _turns(self._partitions, self._times)

    def due(self, unread: Collection[str]) -> Int64s:
        """The rows whose turn has come, in order. `unread` are the partitions to wait for."""
        horizon = self._frontiers()[self._waited_for(unread) | self._parked].min(initial=NO_TIME)
        rows = np.flatnonzero(self._turns <= horizon)
        return rows[np.argsort(self._turns[rows], kind="stable")]

    def fitting(self, rows: Int64s, size: int) -> Int64s:
        """The first rows that have at most `size` bytes between them, and at least one."""
        return rows[: max(1, int(np.searchsorted(self._sizes[rows].cumsum(), size, "right")))]

    def take(self, rows: Int64s) -> list[Record]:
        """`rows` must be the first of those that are due."""
        records: list[Record] = self._records[rows].tolist()
        self._remove(rows)
        return records

    def heads(self) -> Offsets:
        """The offset of the first record that is held of each partition."""
        firsts = self._records[np.flatnonzero(np.diff(self._partitions, prepend=-1))]
        return {record.partition: record.offset for record in firsts}

    def park(self) -> Offsets:
        """Make room, if need be. Returns where each partition that lost records must go on."""
        weights = self._sizes + RECORD_OVERHEAD
        if weights.sum() <= self._room:
            return {}
        rows = np.argsort(self._turns, kind="stable")
        kept = max(1, int(np.searchsorted(weights[rows].cumsum(), self._room * 3 // 4)))
        dropped, turns = rows[kept:], self._turns[rows[:kept]]
        self._span = int(turns[-1] - turns[np.argmax(turns > 0)])
        partitions, places = np.unique(self._partitions[dropped], return_index=True)
        self._parked[partitions] = True
        self._first_dropped[partitions] = self._turns[dropped[places]]
        offsets = {record.partition: record.offset for record in self._records[dropped[places]]}
        self._remove(dropped)
        return offsets

    def unpark(self, unread: Collection[str]) -> list[str]:
        """Once the others catch up with a parked partition: it, and all that will soon be due."""
        if not self._parked.any():
            return []
        frontiers = self._frontiers()
        first = frontiers[self._parked].min()
        if first > frontiers[self._waited_for(unread) & ~self._parked].min(initial=NO_TIME):
            return []
        numbers = np.flatnonzero(self._parked & (frontiers <= first + self._span))
        self._parked[numbers] = False
        return [self._names[number] for number in numbers]

    def _waited_for(self, unread: Collection[str]) -> np.ndarray:
        named = np.zeros_like(self._parked)
        named[[self._numbers[name] for name in unread]] = True
        return named & (self._without_time < MOST_WITHOUT_TIME)

    def _frontiers(self) -> Int64s:
        """For each partition, a turn that none of its unread records comes before."""
        counts = np.bincount(self._partitions, minlength=len(self._names))
        # The last few have no block after them yet, so any of them may be a stray.
        vetted = counts.cumsum() - 1 - np.minimum(counts // 2, 2 * BLOCK)
        frontiers = self._first_dropped.copy()
        frontiers[counts > 0] = self._turns[vetted[counts > 0]]
        return np.maximum(frontiers, self._first_dropped)

    def _remove(self, rows: Int64s) -> None:
        self._keep(np.delete(np.arange(len(self._records)), rows))

    def _keep(self, rows: Int64s) -> None:
        self._records, self._partitions = self._records[rows], self._partitions[rows]
        self._times, self._sizes = self._times[rows], self._sizes[rows]
        self._turns = self._turns[rows]


def _turns(partitions: Int64s, times: Int64s) -> Int64s:
    # With the partition in the high bits, no partition's times have a say in another's turns.
    floors = partitions * (NO_TIME + 1)
    stamps = floors + times
    blocks = stamps[: len(stamps) // BLOCK * BLOCK].reshape(-1, BLOCK)
    medians = np.partition(blocks, BLOCK // 2)[:, BLOCK // 2]
    later = np.append(medians, np.full(BLOCKS_AHEAD + 1, np.iinfo(np.int64).max))[1:]
    ceilings = sliding_window_view(later, BLOCKS_AHEAD).min(axis=1).repeat(BLOCK)[: len(stamps)]
    believed = (times != NO_TIME) & (stamps <= ceilings)
    turns: Int64s = np.maximum.accumulate(np.where(believed, stamps, floors)) - floors
    return turns
