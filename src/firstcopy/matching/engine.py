"""Signing, the judge and the store, put together. It knows nothing of Kafka or of files."""

import time
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from itertools import chain
from pathlib import Path
from typing import Self

import numpy as np

from firstcopy.events.columnar import Events, picked
from firstcopy.events.model import Event
from firstcopy.kernels.compiling import Bools, Int64s
from firstcopy.matching.batch import Batch, sign
from firstcopy.matching.hearing import Hearing
from firstcopy.matching.lineage import Lineage, Lineages, as_text, lineages, rows_of
from firstcopy.matching.pooling import Offsets
from firstcopy.matching.stories.linking import Linking
from firstcopy.matching.stories.related import most_related, with_spans
from firstcopy.matching.verdict import Original, Verdict, Verdicts
from firstcopy.settings.engine import EngineSettings
from firstcopy.signing.bands import Banding
from firstcopy.signing.scheme import Scheme
from firstcopy.signing.shingler import Shingler
from firstcopy.store import rows
from firstcopy.store.anchors import anchors_of
from firstcopy.store.columns import by_id_alone
from firstcopy.store.database import Durability
from firstcopy.store.delta import Delta
from firstcopy.store.draft import Draft
from firstcopy.store.entry import Kin, amended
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
    id_uses: Int64s  # for each event: see versions.py


class Engine:
    """With `table`, the input is compacted: ids count across scopes."""

    def __init__(
        self,
        settings: EngineSettings,
        directory: Path,
        *,
        table: bool = False,
        budget: Budget | None = None,
        durability: Durability = "logged",
    ) -> None:
        self.settings = settings
        self._table = table
        # The key of a compacted input always names what it replaces.
        self._labels = settings.revisions == "ignore" and not table
        self._shingler = cache(partial(Shingler, settings))
        self._banding = Banding.for_threshold(settings.threshold)
        budget = budget or Budget.of(settings.memory)
        scheme = Scheme.parse(settings.shingle)
        self.store = Store(directory, scheme, self._banding, budget, durability)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self.store.close()

    def sign(self, events: Sequence[Event]) -> Batch:
        """Changes no state, so any thread may run it ahead of `judge`."""
        shingler = self._shingler(self.store.scheme)
        kin = Kin() if self.settings.stories == "on" else None
        batch = sign(Events.of(events), shingler, self._banding, self._table, self._labels, kin)
        if not kin:
            return batch
        return replace(batch, anchors=anchors_of(batch.columns, np.ones(len(events), bool)))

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
        counts, id_uses = np.zeros(3, np.int64), np.zeros(len(batch.events), np.int64)
        while (done := sum(map(len, parts))) < len(batch.events):
            samples = batch.samples[done:]
            stretch = ticker.advance(draft.clock, draft.waiting, samples, draft.delta.end)
            part, count = batch, len(stretch.floors)
            if count < len(batch.events):
                part = self.sign(batch.events[done : done + count])

            hear = partial(Hearing, self.settings, self._table, draft, part, stretch.floors, unread)
            if part.anchors:
                linking = Linking(self.settings, draft, part, stretch.floors, unread)
                hearing, found, kins = linking.judge(hear)
            else:
                hearing, kins = hear(), {}
                found = hearing.verdicts()
            parts.append(found)
            kept = np.flatnonzero(hearing.indexed)
            late = part.columns.times[kept] - self.settings.window <= stretch.gone[kept]
            counts += (*hearing.capped, int(late.sum()))
            id_uses[done : done + count] = hearing.id_uses

            _remember(draft, part, hearing.indexed, hearing.tagged > 0, kins, hearing.forgotten)
            draft.set_clock(stretch.clock, stretch.samples)
            if stretch.ends_in_sweep:
                draft.sweep(ticker)
                read = (event.record for event in part.events if not event.released)
                unread |= {one.partition: one.offset + 1 for one in read if one.partition in unread}
        verdicts = parts[0] if len(parts) == 1 else Verdicts.of(list(chain(*parts)))
        buckets, comparisons, late_count = counts.tolist()
        return Judgement(verdicts, draft.delta, buckets, comparisons, late_count, id_uses)

    def index(self, batch: Batch) -> Delta:
        """The delta that remembers each event with text, whatever it resembles or replaces."""
        draft, signed = self.store.draft(), np.diff(batch.shingled.bounds) > 0
        draft.delta.scheme = batch.shingled.scheme.fingerprint
        _remember(draft, batch, signed, np.zeros_like(signed), {}, [])
        return draft.delta

    def look_up(self, batch: Batch) -> tuple[Verdicts, int]:
        """By wording alone, against what is stored and not against each other. Changes nothing.

        Also gives how many of the events, at the least, met a cap.
        """
        with self.store.lock:
            draft = self.store.draft()
            floors = _floors(draft, batch)

            def hear() -> Hearing:
                hearing = Hearing(self.settings, self._table, draft, batch, floors, {})
                hearing.keep_apart()
                return hearing

            if self.settings.stories == "off":
                hearing = hear()
                verdicts = hearing.verdicts()
            else:
                hearing, verdicts, _ = Linking(self.settings, draft, batch, floors, {}).judge(hear)
            return verdicts, max(hearing.capped)

    def preview(
        self, event: Event, k: int, least: float | None = None
    ) -> tuple[Verdict, list[Original]]:
        """The verdict that the event would get now, and the `k` originals most like it.

        Those are the ones that it copies or, with stories on, retells. With `least`, they are all
        that score so much. Changes nothing, and is safe from any thread.
        """
        batch = self.sign([event])
        shingler = self._shingler(batch.shingled.scheme)
        copies = min(k, len(batch.keys[0]) * BUCKET_CAP)
        with self.store.lock:
            draft = self.store.draft()
            floors = _floors(draft, batch)
            hear = partial(Hearing, self.settings, self._table, draft, batch, floors, {})
            if not batch.anchors:
                hearing = hear()
                [verdict] = hearing.verdicts(copies)
                copied = hearing.copied().values()
                verdict = hearing.with_words(verdict, shingler.patterns)
                return verdict, [one for one in copied if one.similarity >= (least or 0)][:k]
            linking = Linking(self.settings, draft, batch, floors, {})
            hearing, [verdict], _ = linking.judge(hear, copies)
            verdict = hearing.with_words(verdict, shingler.patterns)
            related = most_related(linking.candidates, hearing, k, least)
        return verdict, with_spans(related, batch, shingler)

    def shares_only_boilerplate(self, event: Event) -> bool:
        """Also true of an event whose verdict would name a difference, since that comes first."""
        settings, batch = (
            self.settings.model_copy(update={"differences": "ignore"}),
            self.sign([event]),
        )
        with self.store.lock:
            draft = self.store.draft()
            hearing = Hearing(settings, self._table, draft, batch, _floors(draft, batch), {})
            return hearing.verdicts().reasons == ["boilerplate"]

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


def _floors(draft: Draft, batch: Batch) -> Int64s:
    return np.full(len(batch.events), draft.clock.floor)


def _remember(
    draft: Draft, batch: Batch, kept: Bools, tagged: Bools, kins: dict[int, Kin],
    forgotten: Iterable[int],
) -> None:  # fmt: skip
    """With stories on, a kept event that has no place in `kins` starts one."""
    places = np.flatnonzero(kept | tagged)
    entries, numbers = picked(batch.entries, places.tolist()), places + draft.delta.end
    tagged, anchors = tagged[places], None
    if batch.anchors:
        for at in np.flatnonzero(np.isin(places, list(kins))).tolist():
            entries[at] = amended(entries[at], kin=kins[places[at]])
        anchors = batch.anchors.take(places)
        anchors.ends[tagged] = anchors.starts[tagged]
    for at in np.flatnonzero(tagged).tolist():
        entries[at] = amended(entries[at], kin=None, tagged=True)
    postings = rows.rows_of(by_id_alone(batch.keys[places], tagged), numbers, anchors)
    draft.add(len(batch.events), numbers, entries, postings, list(forgotten))
