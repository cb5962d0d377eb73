"""Decide which entries have left the window.

The clock ticks after a fixed count of events and reads their own times. So a backfill expires
what the live run did, and the size of a batch has no say.

Entries expire in order of number, a mark at a time. A few that are ahead of their neighbours would
hold up all that follow, so a sweep carries them forward under new numbers.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from firstcopy.kernels.compiling import Int64s
from firstcopy.store.entry import decode_entry

TICK = 128  # events
OUTLIERS = 16  # one time in so many may be too early without holding the clock back
GRACE = 4  # an event may be late by this part of the window and still meet all its originals
MARKS = 16  # entries expire in about so many steps a window
LEAP_TICKS = 64  # a leap of more than the window is believed once it has lasted so long
SWEPT_A_TICK = 8 * TICK  # numbers
CARRIED_BYTES = 2**18  # a tick, which bounds the size of a delta
NEVER = -(2**63)

HOLD_EXPIRY: Collection[str] = frozenset({"every partition"})

Sample = tuple[str, int] | None  # an event's partition and time; None if it had no text


class Clock(Struct, frozen=True):
    floor: int = 0  # entries with a lower number have expired
    marks: tuple[tuple[int, int], ...] = ()  # a number, and the newest time of those below it
    partitions: dict[str, int] = {}
    reached: int | None = None  # the time that the slowest partition has reached
    doubts: int = 0  # ticks in a row that leapt ahead of `reached`
    # Format 1 lacks the fields from here on. Without them, expiry is only later.
    ahead: dict[int, tuple[int, int]] = {}  # by mark: how many are, and the others' newest time
    swept: int = 0  # no entry with a lower number is still in the window
    gone: int = NEVER  # the newest time that may have expired


class Stretch(NamedTuple):
    """Events that can be judged together: up to a sweep, or else all."""

    clock: Clock | None  # if it ticked
    samples: list[Sample]  # that it has not used
    floors: Int64s  # for each event
    gone: Int64s
    ends_in_sweep: bool


class Ticker:
    """Moves a clock through a batch. `behind` names the partitions that are not idle."""

    def __init__(self, window: int, now: int, behind: Collection[str]) -> None:
        self._window = window
        self._now = now
        self._behind = behind

    def advance(
        self, clock: Clock, waiting: Sequence[Sample], samples: list[Sample], first: int
    ) -> Stretch:
        floors = np.full(len(samples), clock.floor, np.int64)
        gone = np.full(len(samples), clock.gone, np.int64)
        used = 0
        for end in range(TICK - first % TICK, len(samples) + 1, TICK):
            clock = self._tick(clock, [*waiting, *samples[used:end]], first + end)
            if self._behind is not HOLD_EXPIRY:
                clock = self.expired(clock)
                if self.to_sweep(clock):
                    return Stretch(clock, [], floors[:end], gone[:end], True)
            floors[end : end + TICK], gone[end : end + TICK] = clock.floor, clock.gone
            waiting, used = (), end
        return Stretch(clock if used else None, samples[used:], floors, gone, False)

    def expired(self, clock: Clock) -> Clock:
        """With the floor raised past every mark that is behind the horizon, or has been swept."""
        horizon = self._horizon(clock)
        while clock.marks:
            end, newest = clock.marks[0]
            if newest >= horizon and end > clock.swept:
                break
            ahead = {mark: few for mark, few in clock.ahead.items() if mark > end}
            gone = max(clock.gone, min(newest, horizon - 1))
            clock = replace(clock, floor=end, marks=clock.marks[1:], ahead=ahead, gone=gone)
        return clock

    def to_sweep(self, clock: Clock) -> range:
        """The next numbers to sweep; none, unless that frees at least as many as it carries."""
        horizon, start, carried = self._horizon(clock), clock.floor, 0
        for end, newest in clock.marks:
            if newest >= horizon:
                count, others = clock.ahead.get(end, (0, newest))
                carried += count if others < horizon else end - start
            if 2 * carried <= end - clock.floor:
                first = max(clock.floor, clock.swept)
                return range(first, min(first + SWEPT_A_TICK, clock.marks[0][0]))
            start = end
        return range(0)

    def sweep(
        self, clock: Clock, entries: Iterable[bytes | None], waiting: Sequence[Sample], end: int
    ) -> tuple[Clock, dict[int, bytes]]:
        """Of the entries that `to_sweep` names, those to carry forward, by their old numbers.

        If there are any, they take the TICK numbers from `end` on, so ticks stay where they were.
        """
        horizon, latest = self._horizon(clock), min(self._now, clock.marks[0][1])
        carried: dict[int, bytes] = {}
        times, size, swept = [], 0, 0
        for number, entry in zip(self.to_sweep(clock), entries, strict=True):
            swept = number + 1
            if entry and (time := min(decode_entry(entry).time, latest)) >= horizon:
                carried[number], size = entry, size + len(entry)
                times.append(time)
                if len(carried) == TICK or size >= CARRIED_BYTES:
                    break
        if carried:
            times += [time for _, time in filter(None, waiting)]  # the mark covers them too
            clock = self._marked(clock, end + TICK, times)
        return self.expired(replace(clock, swept=swept)), carried

    def _horizon(self, clock: Clock) -> int:
        if clock.reached is None:
            return NEVER
        return max(NEVER, clock.reached - self._window - self._window // GRACE)

    def _tick(self, clock: Clock, samples: list[Sample], end: int) -> Clock:
        times: dict[str, list[int]] = defaultdict(list)
        for partition, time in filter(None, samples):
            times[partition].append(time)
        if not times:
            return clock
        together = [time for own in times.values() for time in own]
        return self._marked(self._followed(clock, times), end, together)

    def _followed(self, clock: Clock, times: dict[str, list[int]]) -> Clock:
        behind = () if self._behind is HOLD_EXPIRY else self._behind
        partitions = {name: time for name, time in clock.partitions.items() if name in behind}
        partitions |= {name: sorted(own)[len(own) // OUTLIERS] for name, own in times.items()}
        clock = replace(clock, partitions=partitions)
        if any(name not in partitions for name in behind):
            return clock
        # A partition that stamps everything with zero has no clock to wait for.
        if not (running := list(filter(None, partitions.values()))):
            return clock
        reached = min(self._now, *running)
        if clock.reached is None:
            return replace(clock, reached=reached)
        if reached > clock.reached + self._window and clock.doubts < LEAP_TICKS:
            return replace(clock, doubts=clock.doubts + 1)
        return replace(clock, reached=max(reached, clock.reached), doubts=0)

    def _marked(self, clock: Clock, end: int, times: list[int]) -> Clock:
        """Add a mark at `end`, or move the last one there while it covers few entries."""
        newest = others = min(max(times), self._now)  # the future counts as the present
        count = 0
        if clock.reached is not None and newest > (limit := clock.reached + self._window):
            in_step = [time for time in times if time <= limit]
            count, others = len(times) - len(in_step), max([clock.reached, *in_step])
        marks, ahead = clock.marks, dict(clock.ahead)
        start = marks[-2][0] if len(marks) > 1 else clock.floor
        if marks and (marks[-1][0] - start) * MARKS < end - clock.floor:
            (last, its_newest), marks = marks[-1], marks[:-1]
            its_count, its_others = ahead.pop(last, (0, its_newest))
            newest, others = max(newest, its_newest), max(others, its_others)
            count += its_count
        if count:
            ahead[end] = count, others
        return replace(clock, marks=(*marks, (end, newest)), ahead=ahead)
