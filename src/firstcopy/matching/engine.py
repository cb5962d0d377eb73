"""Signing, the judge and the store, put together. It knows nothing of Kafka or of files."""

import time
from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cache, lru_cache, partial
from itertools import compress
from pathlib import Path
from typing import Self

import numpy as np

from firstcopy.events.model import Event
from firstcopy.matching.batch import Batch, sign
from firstcopy.matching.hearing import Hearing
from firstcopy.matching.pooling import Offsets
from firstcopy.matching.verdict import Lineage, Original, Verdict
from firstcopy.settings.engine import EngineSettings
from firstcopy.signing.bands import Banding
from firstcopy.signing.scheme import Scheme
from firstcopy.signing.shingler import Shingler
from firstcopy.store.delta import Delta
from firstcopy.store.expiry import HOLD_EXPIRY, Ticker
from firstcopy.store.rows import BUCKET_CAP
from firstcopy.store.sizing import Budget
from firstcopy.store.store import Store

__all__ = ["HOLD_EXPIRY", "Batch", "Engine", "Judgement"]

EPOCH = datetime(1970, 1, 1)


@dataclass(frozen=True)
class Judgement:
    verdicts: list[Verdict]
    delta: Delta
    capped_buckets: int
    capped_comparisons: int
    late: int  # events that were kept when originals within their window may have expired


class Engine:
    """With `table`, the input is compacted: ids count across scopes.

    State that a crash would end anyway need not be `logged`. It then lasts only if it is flushed.
    """

    def __init__(
        self,
        settings: EngineSettings,
        directory: Path,
        *,
        table: bool = False,
        budget: Budget | None = None,
        logged: bool = True,
    ) -> None:
        self.settings = settings
        self._table = table
        self._shingler = cache(partial(Shingler, settings))
        self._banding = Banding.for_threshold(settings.threshold)
        budget = budget or Budget.of(settings.memory)
        self.store = Store(directory, Scheme.parse(settings.shingle), self._banding, budget, logged)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self.store.close()

    def sign(self, events: list[Event]) -> Batch:
        """Changes no state, so any thread may run it ahead of `judge`."""
        return sign(events, self._shingler(self.store.scheme), self._banding, self._table)

    def judge(
        self, batch: Batch, behind: Collection[str] = (), unread: Offsets | None = None
    ) -> Judgement:
        """Verdicts, and the delta to apply before the next batch is judged.

        Expiry waits for the partitions in `behind`, and altogether for `HOLD_EXPIRY`.
        An input that can be rewound gives, in `unread`, the offsets at which the batch starts.
        """
        draft, ticker = self.store.draft(), self._ticker(behind)
        draft.delta.scheme = batch.shingled.scheme.fingerprint
        verdicts: list[Verdict] = []
        unread = dict(unread or {})
        counts = np.zeros(3, np.int64)
        while len(verdicts) < len(batch.events):
            samples = batch.samples[len(verdicts) :]
            stretch = ticker.advance(draft.clock, draft.waiting, samples, draft.delta.end)
            part, count = batch, len(stretch.floors)
            if count < len(batch.events):
                part = self.sign(batch.events[len(verdicts) :][:count])

            hearing = Hearing(self.settings, self._table, draft, part, stretch.floors, unread)
            verdicts += hearing.verdicts()
            kept = np.flatnonzero(hearing.indexed)
            entries = list(compress(part.entries, hearing.indexed.tolist()))
            late = part.columns.times[kept] - self.settings.window <= stretch.gone[kept]
            counts += (*hearing.capped, int(late.sum()))

            draft.add(count, kept, entries, part.keys[kept], hearing.forgotten)
            draft.set_clock(stretch.clock, stretch.samples)
            if stretch.ends_in_sweep:
                draft.sweep(ticker)
                read = (event.record for event in part.events if not event.released)
                unread |= {one.partition: one.offset + 1 for one in read if one.partition in unread}
        return Judgement(verdicts, draft.delta, *counts.tolist())

    def preview(self, event: Event, k: int) -> tuple[Verdict, list[Original]]:
        """The verdict that the event would get now, and the `k` originals most like it.

        Changes nothing, and is safe from any thread.
        """
        batch = self.sign([event])
        with self.store.lock:
            floors = np.array([self.store.summary.clock.floor])
            hearing = Hearing(self.settings, self._table, self.store.draft(), batch, floors, {})
            [verdict] = hearing.verdicts(copies=min(k, len(batch.keys[0]) * BUCKET_CAP))
        return verdict, hearing.copied()[:k]

    def expire(self) -> None:
        """Expire what `HOLD_EXPIRY` held back. Not for a Kafka replica."""
        ticker = self._ticker(())
        while True:
            clock = ticker.expired(self.store.summary.clock)
            sweep = ticker.to_sweep(clock)
            if not sweep and clock is self.store.summary.clock:
                return
            draft = self.store.draft()
            draft.set_clock(clock, draft.waiting)
            if sweep:
                draft.sweep(ticker)
            self.store.apply(draft.delta)

    def lateness(self) -> str:
        """What to tell of a judgement's `late` events, to follow their count."""
        gone = _as_text(self.store.summary.clock.gone)
        return (
            f"may have missed an original, since those up to {gone} have expired. "
            "Put the events in time order, or set a longer window."
        )

    def _ticker(self, behind: Collection[str]) -> Ticker:
        return Ticker(self.settings.window, time.time_ns() // 10**6, behind)

    def lineage(self, event: Event, verdict: Verdict) -> Lineage:
        lineage: Lineage = {"source": event.record.source}
        if verdict.error is not None:
            lineage["error"] = verdict.error
        elif verdict.outcome == "clean" or self.settings.mode == "tag":
            lineage["reason"] = verdict.reason
        if original := verdict.original:
            lineage["id"] = event.record.source if event.id is None else event.id
            lineage["original_id"] = original.source if original.id is None else original.id
            lineage["original_source"] = original.source
            lineage["original_time"] = _as_text(original.time)
            lineage["similarity"] = _rounded(original.similarity, self.settings.threshold)
            if verdict.outcome == "duplicate":
                lineage["match"] = verdict.reason
            if verdict.difference:
                lineage["difference"] = verdict.difference
            lineage["threshold"] = self.settings.threshold
            lineage["scheme"] = self.store.summary.scheme
        return lineage


def _rounded(similarity: float, threshold: float) -> float:
    """To four places, yet never up to 1 or down past the threshold."""
    return 1.0 if similarity == 1 else max(threshold, min(round(similarity, 4), 0.9999))


def _as_text(milliseconds: int) -> str:
    minutes, rest = divmod(milliseconds, 60_000)
    try:
        return f"{_minute(minutes)}:{rest // 1000:02}.{rest % 1000:03}Z"
    except OverflowError:  # a record may be stamped with any 64-bit number
        return str(milliseconds)


@lru_cache(4096)
def _minute(minutes: int) -> str:
    return (EPOCH + timedelta(minutes=minutes)).isoformat(timespec="minutes")
