"""Signing, the judge and the store, put together. It knows nothing of Kafka or of files."""

import time
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cache, partial
from itertools import chain, compress
from pathlib import Path
from typing import Self

import numpy as np

from firstcopy.events.columnar import Events
from firstcopy.events.model import Event
from firstcopy.matching.batch import Batch, sign
from firstcopy.matching.hearing import Hearing
from firstcopy.matching.lineage import Lineage, Lineages, as_text, lineages, rows_of
from firstcopy.matching.pooling import Offsets
from firstcopy.matching.verdict import Original, Verdict, Verdicts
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


@dataclass(frozen=True)
class Judgement:
    verdicts: Verdicts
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

    def sign(self, events: Sequence[Event]) -> Batch:
        """Changes no state, so any thread may run it ahead of `judge`."""
        shingler = self._shingler(self.store.scheme)
        return sign(Events.of(events), shingler, self._banding, self._table)

    def judge(
        self, batch: Batch, behind: Collection[str] = (), unread: Offsets | None = None
    ) -> Judgement:
        """Verdicts, and the delta to apply before the next batch is judged.

        Expiry waits for the partitions in `behind`, and altogether for `HOLD_EXPIRY`.
        An input that can be rewound gives, in `unread`, the offsets at which the batch starts.
        """
        draft, ticker = self.store.draft(), self._ticker(behind)
        draft.delta.scheme = batch.shingled.scheme.fingerprint
        parts: list[Verdicts] = []
        unread = dict(unread or {})
        counts = np.zeros(3, np.int64)
        while (done := sum(map(len, parts))) < len(batch.events):
            samples = batch.samples[done:]
            stretch = ticker.advance(draft.clock, draft.waiting, samples, draft.delta.end)
            part, count = batch, len(stretch.floors)
            if count < len(batch.events):
                part = self.sign(batch.events[done : done + count])

            hearing = Hearing(self.settings, self._table, draft, part, stretch.floors, unread)
            parts.append(hearing.verdicts())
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
        verdicts = parts[0] if len(parts) == 1 else Verdicts.of(list(chain(*parts)))
        return Judgement(verdicts, draft.delta, *counts.tolist())

    def index(self, batch: Batch) -> Delta:
        """The delta that remembers each event with text, whatever it resembles or replaces."""
        draft, signed = self.store.draft(), np.diff(batch.shingled.bounds) > 0
        draft.delta.scheme = batch.shingled.scheme.fingerprint
        entries = list(compress(batch.entries, signed.tolist()))
        draft.add(len(signed), np.flatnonzero(signed), entries, batch.keys[signed], [])
        return draft.delta

    def look_up(self, batch: Batch) -> Verdicts:
        """By wording alone, against what is stored and not against each other. Changes nothing."""
        with self.store.lock:
            hearing = self._hearing(batch)
            hearing.keep_apart()
            return hearing.verdicts()

    def preview(self, event: Event, k: int) -> tuple[Verdict, list[Original]]:
        """The verdict that the event would get now, and the `k` originals most like it.

        Changes nothing, and is safe from any thread.
        """
        batch = self.sign([event])
        with self.store.lock:
            hearing = self._hearing(batch)
            [verdict] = hearing.verdicts(copies=min(k, len(batch.keys[0]) * BUCKET_CAP))
        return verdict, hearing.copied()[:k]

    def _hearing(self, batch: Batch) -> Hearing:
        floors = np.full(len(batch.events), self.store.summary.clock.floor)
        return Hearing(self.settings, self._table, self.store.draft(), batch, floors, {})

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
        gone = as_text(self.store.summary.clock.gone)
        return (
            f"may have missed an original, since those up to {gone} have expired. "
            "Put the events in time order, or set a longer window."
        )

    def _ticker(self, behind: Collection[str]) -> Ticker:
        return Ticker(self.settings.window, time.time_ns() // 10**6, behind)

    def lineages(self, events: Events, verdicts: Verdicts) -> Lineages:
        return lineages(events, verdicts, self.settings, self.store.summary.scheme)

    def lineage(self, event: Event, verdict: Verdict) -> Lineage:
        return next(rows_of(self.lineages(Events.of([event]), Verdicts.of([verdict]))))
