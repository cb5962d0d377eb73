"""Decide which entries have left the window.

The clock ticks after a fixed count of events and reads their own times. So a backfill expires
what the live run did, and the size of a batch has no say.
"""

from collections import defaultdict
from collections.abc import Collection, Sequence

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from firstcopy.kernels.compiling import Int64s

TICK = 128  # events
OUTLIERS = 16  # one time in so many, at either end, may be wrong without harm
GRACE = 4  # an event may be late by this part of the window and still meet all its originals
MARKS = 16  # entries expire in about so many steps a window
LEAP_TICKS = 64  # a leap of more than the window is believed once it has lasted so long

HOLD_EXPIRY: Collection[str] = frozenset({"every partition"})

Sample = tuple[str, int] | None  # an event's partition and time; None if it had no text


class Clock(Struct, frozen=True):
    floor: int = 0  # entries with a lower number have expired
    marks: tuple[tuple[int, int], ...] = ()  # a number, and the newest time of those below it
    partitions: dict[str, int] = {}
    reached: int | None = None  # the time that the slowest partition has reached
    doubts: int = 0  # ticks in a row that leapt ahead of `reached`

    def horizon(self, window: int) -> int | None:
        return None if self.reached is None else self.reached - window - window // GRACE

    def expired(self, window: int) -> "Clock":
        """With the floor raised past every mark that is behind the horizon."""
        horizon, floor, marks = self.horizon(window), self.floor, self.marks
        while horizon is not None and marks and marks[0][1] < horizon:
            floor, marks = marks[0][0], marks[1:]
        return replace(self, floor=floor, marks=marks)


class Ticker:
    """Moves a clock through a batch. `behind` names the partitions that are not idle."""

    def __init__(self, window: int, now: int, behind: Collection[str]) -> None:
        self._window = window
        self._now = now
        self._behind = behind

    def advance(
        self, clock: Clock, waiting: Sequence[Sample], samples: list[Sample], first: int
    ) -> tuple[Clock | None, list[Sample], Int64s]:
        """The clock if it ticked, the samples it has not used, and the floor for each event."""
        floors = np.full(len(samples), clock.floor, np.int64)
        used = 0
        for end in range(TICK - first % TICK, len(samples) + 1, TICK):
            clock = self._tick(clock, [*waiting, *samples[used:end]], first + end)
            floors[end : end + TICK] = clock.floor
            waiting, used = (), end
        return clock if used else None, samples[used:], floors

    def _tick(self, clock: Clock, samples: list[Sample], end: int) -> Clock:
        times: dict[str, list[int]] = defaultdict(list)
        for partition, time in filter(None, samples):
            times[partition].append(time)
        if not times:
            return clock
        clock = replace(clock, marks=_marked(clock, end, self._newest(times)))
        clock = self._followed(clock, times)
        return clock if self._behind is HOLD_EXPIRY else clock.expired(self._window)

    def _newest(self, times: dict[str, list[int]]) -> int:
        """The newest time worth waiting for: one stray must not hold up all later expiry."""
        together = sorted(time for own in times.values() for time in own)
        typical = together[len(together) // 2]
        if together[-1] <= typical + self._window:
            return together[-1]
        newest, future = typical, max(typical, self._now) + self._window
        for own in times.values():
            # A partition that leaps ahead and stays there is not a stray.
            usual = max(sorted(own)[-1 - len(own) // OUTLIERS], own[-1])
            limit = min(usual + self._window, future)
            newest = max([newest, *(time for time in own if time <= limit)])
        return newest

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


def _marked(clock: Clock, end: int, newest: int) -> tuple[tuple[int, int], ...]:
    """Add a mark at `end`, or move the last one there while it covers few entries."""
    marks = clock.marks
    if marks:
        start = marks[-2][0] if len(marks) > 1 else clock.floor
        if (marks[-1][0] - start) * MARKS < end - clock.floor:
            return (*marks[:-1], (end, max(newest, marks[-1][1])))
    return (*marks, (end, newest))
