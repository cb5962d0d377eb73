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

    def judge(self, batch: Batch, behind: Collection[str] = ()) -> Judgement:
        """Verdicts, and the delta to apply before the next batch is judged.

        Expiry waits for the partitions in `behind`, and altogether for `HOLD_EXPIRY`.
        """
        summary, entries = self.store.summary, batch.entries
        ticker = Ticker(self.settings.window, time.time_ns() // 10**6, behind)
        clock, samples, floors = ticker.advance(
            summary.clock, summary.samples, batch.samples, summary.end
        )

        hearing = Hearing(self.settings, self._table, self.store, batch, floors)
        verdicts = hearing.verdicts()
        kept = np.flatnonzero(hearing.indexed)
        delta = Delta(
            summary.version,
            batch.shingled.scheme.fingerprint,
            first=summary.end,
            end=summary.end + len(entries),
            numbers=(kept + summary.end).tolist(),
            entries=list(compress(entries, hearing.indexed.tolist())),
            forgotten=hearing.forgotten,
            clock=clock,
            samples=samples,
            keys=batch.keys[kept],
        )
        return Judgement(verdicts, delta, *hearing.capped)

    def preview(self, event: Event, k: int) -> tuple[Verdict, list[Original]]:
        """The verdict that the event would get now, and the `k` originals most like it.

        Changes nothing, and is safe from any thread.
        """
        batch = self.sign([event])
        with self.store.lock:
            floors = np.array([self.store.summary.clock.floor])
            hearing = Hearing(self.settings, self._table, self.store, batch, floors)
        [verdict] = hearing.verdicts(copies=min(k, len(batch.keys[0]) * BUCKET_CAP))
        return verdict, hearing.copied()[:k]

    def expire(self) -> None:
        """Expire what `HOLD_EXPIRY` held back, and free its disk. Not for a Kafka replica."""
        summary = self.store.summary
        clock, end = summary.clock.expired(self.settings.window), summary.end
        self.store.apply(
            Delta(summary.version, summary.scheme, end, end, [], [], [], clock, summary.samples)
        )
        self.store.settle()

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
