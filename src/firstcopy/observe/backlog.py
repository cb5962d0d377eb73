"""How long the oldest unread record has waited."""

from collections import deque
from typing import NamedTuple

MOST_SAMPLES = 2048


class EndSample(NamedTuple):
    end: int  # the input reached this far ...
    time: float  # ... when we looked


class Backlog:
    """Times the wait by when offsets were first seen.

    Record timestamps would not do: those of a backfill are years old, and some are plain wrong.
    """

    def __init__(self) -> None:
        self._samples: deque[EndSample] = deque()
        self.records = 0
        self.since: float | None = None  # when the oldest waiting record was first seen

    def update(self, done: int, end: int, now: float) -> None:
        self.records = max(0, end - done)
        if not self.records:
            self.clear()
            return
        samples = self._samples
        while samples and samples[0].end <= done:
            samples.popleft()
        if not samples or end > samples[-1].end:
            samples.append(EndSample(end, now))
        self.since = samples[0].time
        if len(samples) > MOST_SAMPLES:
            self._thin_out()

    def clear(self) -> None:
        self._samples.clear()
        self.records = 0
        self.since = None

    def _thin_out(self) -> None:
        """Merge samples that are close in time, so that a long outage needs no more memory."""
        first, *rest = self._samples
        step = 2 * (rest[-1].time - first.time) / MOST_SAMPLES
        kept = deque([first])
        for sample in rest:
            if sample.time - kept[-1].time > step:
                kept.append(sample)
            else:
                kept[-1] = EndSample(sample.end, kept[-1].time)
        self._samples = kept
