"""Signing, the judge and the store, put together. It knows nothing of Kafka or of files."""

import time
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, replace
from functools import cache, partial
from itertools import chain
from pathlib import Path
from typing import Any, Literal, Self

import numpy as np

from firstcopy.events.columnar import Events, indexes_of
from firstcopy.events.model import Event
from firstcopy.kernels.compiling import Int64s
from firstcopy.matching import codes
from firstcopy.matching.batch import Batch, sign
from firstcopy.matching.batch_judge import BatchJudge
from firstcopy.matching.candidate_loader import Offsets
from firstcopy.matching.lineage import Lineage, Lineages, as_text, lineages, rows_of
from firstcopy.matching.pool import PREFERENCE, RULES
from firstcopy.matching.promotion import (
    Promotion,
    as_waiting,
    copies_of,
    first_with_sequel,
    keep_replaced,
)
from firstcopy.matching.remembering import remember, remember_entry
from firstcopy.matching.rules.comparison import BOILERPLATE_ONLY
from firstcopy.matching.scopes import IDS_ARE_LABELS, KEEPING, STORIES, WINDOW, Scopes
from firstcopy.matching.stories.linking import StoryLinker
from firstcopy.matching.stories.related import most_related, with_spans
from firstcopy.matching.verdict import Original, Verdict, Verdicts
from firstcopy.settings.engine import EngineSettings
from firstcopy.signing.bands import Banding
from firstcopy.signing.scheme import Scheme
from firstcopy.signing.shingler import Shingler
from firstcopy.store.database import Durability
from firstcopy.store.delta import Delta
from firstcopy.store.entry import StoryLink, amended
from firstcopy.store.expiry import HOLD_EXPIRY, NEVER, Clock, Ticker
from firstcopy.store.pending import PendingDelta
from firstcopy.store.rows import BUCKET_CAP
from firstcopy.store.sizing import Budget
from firstcopy.store.store import Store

__all__ = ["HOLD_EXPIRY", "Batch", "Engine", "Judgement", "Stage"]

Stage = Literal["judge", "commit", "apply"]

FEWEST_AT_ONCE = 32  # events, where promotions cut a batch


@dataclass(frozen=True)
class Judgement:
    verdicts: Verdicts
    delta: Delta
    capped_buckets: int
    capped_comparisons: int
    late: int  # events that were kept when originals within their window may have expired
    id_uses: Int64s  # for each event: see versions.py
    edits: Sequence[Any] = ()  # of blocked events. The engine heeds them; the caller records them
    promotions: Sequence[Promotion] = ()


class Engine:
    """With `table`, the input is compacted: ids count across scopes."""

    # Gives the events that are still at these sources. Without it, no duplicate is promoted.
    read_again: Callable[[list[str]], Sequence[Event]] | None = None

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
        self._scopes = Scopes(settings, table)
        rules = self._scopes.rules.table
        # By row of the table of scopes. None where no scope has them, so that they cost nothing.
        self._labels, self._stories = (
            rules[:, column] > 0 if rules[:, column].any() else None
            for column in (IDS_ARE_LABELS, STORIES)
        )
        self._shingler = cache(partial(Shingler, settings))
        self._expired: Clock | None = None  # the last clock by which nothing more could expire
        self._banding = Banding.for_threshold(min(settings.in_any_scope("threshold")))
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
        """Changes no state, so any thread may run it ahead of `process`."""
        events, shingler = Events.of(events), self._shingler(self.store.scheme)
        rows = self._scopes.rows_of(events.scopes)
        labels, stories = (
            one if one is None else one[rows] for one in (self._labels, self._stories)
        )
        batch = sign(events, shingler, self._banding, self._table, labels, stories)
        batch.table[:, RULES] = rows
        if self._scopes.has_preferences:
            batch.table[:, PREFERENCE] = self._scopes.preferences(batch.columns)
        return batch

    def process(
        self,
        batch: Batch,
        behind: Collection[str] = (),
        unread: Offsets | None = None,
        commit: Callable[[Judgement], bytes] = lambda _: b"",
        stage: Callable[[Stage], AbstractContextManager[object]] = nullcontext,
    ) -> Judgement:
        """Give each event its verdict, and remember those that are kept.

        Expiry waits for the partitions in `behind`, and altogether for `HOLD_EXPIRY`.
        An input that can be rewound gives, in `unread`, the offsets at which the batch starts.
        The store changes only after `commit`, which gives the position to store with the change.
        Each step runs within `stage`.
        """
        with stage("judge"):
            judgement = self.judge(batch, behind, unread)
        with stage("commit"):
            position = commit(judgement)
        with stage("apply"):
            self.store.apply(judgement.delta, position)
        return judgement

    def judge(
        self, batch: Batch, behind: Collection[str] = (), unread: Offsets | None = None
    ) -> Judgement:
        """The first step of `process`."""
        pending, ticker = self.store.pending(), self._ticker(behind)
        pending.delta.scheme = batch.shingled.scheme.fingerprint
        pending.delta.forgotten += batch.erased
        pending.delta.purge = batch.purge
        return self._judge(pending, ticker, batch, dict(unread or {}))

    def _judge(
        self, pending: PendingDelta, ticker: Ticker, batch: Batch, unread: dict[str, int]
    ) -> Judgement:
        """The batch is cut where a sweep or a promotion changes what its later events meet."""
        parts, id_uses, promotions, total = [], [], [], len(batch.entries)
        done = buckets = comparisons = late = 0
        most = total
        while done < total:
            samples = batch.samples[done : done + most]
            stretch = ticker.advance(pending.clock, pending.waiting, samples, pending.delta.end)
            count = len(stretch.floors)
            part = batch if count == total else batch.part(done, done + count)
            judge, verdicts, story_links, _ = self._verdicts(pending, part, stretch.floors, unread)
            last = first_with_sequel(pending, part, verdicts) if self.read_again else None
            if last is not None and last + 1 < count:
                most = last + 1
                continue
            parts.append(verdicts)
            id_uses.append(judge.id_uses)
            capped = judge.capped
            done, buckets, comparisons = done + count, buckets + capped[0], comparisons + capped[1]
            if stretch.gone[-1] != NEVER:
                windows = self._scopes.rules.table[part.table[:, RULES], WINDOW]
                late += int(((part.columns.times - windows <= stretch.gone) & judge.indexed).sum())

            if self.read_again and self._scopes.has_preferences:
                by_copies = {old: at for old, at in judge.forgotten.items() if judge.tagged[at]}
                keep_replaced(pending, part, by_copies)
            kept = judge.indexed, judge.tagged, verdicts.originals, story_links
            remember(pending, part, *kept, judge.forgotten)
            pending.set_clock(stretch.clock, stretch.samples)
            if stretch.ends_in_sweep:
                pending.sweep(ticker)
            if last is not None and verdicts.codes[last] == codes.PREFERRED:
                replaced = judge.original_of(last)
                remember_entry(
                    pending, as_waiting(replaced, part.events.names[last], replaced=True)
                )
            elif last is not None:
                promoted = self._promote(pending, ticker, part.events.ids[last] or "")
                promotions += [Promotion(done - 1, *one) for one in promoted]
            if done < total:
                most = total if not self.read_again else 2 * count + FEWEST_AT_ONCE
                read = (event.record for event in part.events if not event.released)
                unread |= {one.partition: one.offset + 1 for one in read if one.partition in unread}
        if len(parts) != 1:
            parts = [Verdicts.of(list(chain(*parts)))]
            id_uses = [np.fromiter(chain(*id_uses), np.int64)]
        counts = buckets, comparisons, late, id_uses[0]
        return Judgement(parts[0], pending.delta, *counts, promotions=promotions)

    def _promote(
        self, pending: PendingDelta, ticker: Ticker, deleted: str
    ) -> Iterator[tuple[Event, Verdict, bool]]:
        """Those of its copies that now copy nothing, and whether each had been replaced."""
        assert self.read_again
        copies = [] if self._is_blocked(deleted) else copies_of(pending, deleted, self.settings)
        for start in range(0, len(copies), FEWEST_AT_ONCE):
            some = {copy.source: copy for copy in copies[start : start + FEWEST_AT_ONCE]}
            if not (events := self.read_again(list(some))):
                continue
            batch = replace(self._unblocked(self.sign(events)), samples=[None] * len(events))
            replaced = [some[event.record.source].replaced for event in events]
            for index in indexes_of(replaced):
                batch.entries[index] = amended(batch.entries[index], replaced=True)
            verdicts = self._judge(pending, ticker, batch, {}).verdicts
            for index in (verdicts.have("clean") & batch.indexable).nonzero()[0].tolist():
                if (verdict := verdicts[index]).reason != "preferred":
                    verdict = Verdict("clean", "promoted", story=verdict.story)
                yield events[index], verdict, replaced[index]

    def _is_blocked(self, id: str) -> bool:
        return False

    def _unblocked(self, batch: Batch) -> Batch:
        return batch

    def erasure(self, scope: str) -> Iterator[Batch]:
        """Batches without events that forget the scope's entries. Process each before the next.

        Others may be processed in between. The last one has `purge` set.
        """
        start, ended = 0, False
        while not ended:
            numbers, start = self.store.numbers_in(scope, start)
            ended = start >= self.store.summary.end
            yield replace(self.sign([]), erased=numbers, purge=ended)

    def index(self, batch: Batch) -> None:
        """Remember each event that has text, whatever it resembles or replaces."""
        pending = self.store.pending()
        pending.delta.scheme = batch.shingled.scheme.fingerprint
        remember(pending, batch, batch.has_text, np.zeros(len(batch.entries), np.int64), [], {}, [])
        self.store.apply(pending.delta)

    def look_up(self, batch: Batch) -> tuple[Verdicts, int]:
        """By wording alone, against what is stored and not against each other. Changes nothing.

        Also gives how many of the events, at the least, met a cap.
        """
        with self.store.lock:
            judge, verdicts, *_ = self._verdicts(self.store.pending(), batch, apart=True)
            return verdicts, max(judge.capped)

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
            judge, [verdict], _, linker = self._verdicts(self.store.pending(), batch, copies=copies)
            verdict = judge.with_words(verdict, *shingler.patterns([event.scope]))
            if not linker:
                copied = judge.copied().values()
                return verdict, [one for one in copied if one.similarity >= (least or 0)][:k]
            related = most_related(linker.candidates, judge, k, least)
        return verdict, with_spans(related, batch, shingler)

    def shares_only_boilerplate(self, event: Event) -> bool:
        """Also true of an event whose verdict would name a difference, since that comes first."""
        batch = self.sign([event])
        table = self._scopes.rules.table.copy()
        table[:, KEEPING] &= BOILERPLATE_ONLY
        with self.store.lock:
            pending = self.store.pending()
            judge = BatchJudge(self._scopes, pending, batch, np.array([pending.clock.floor]), {})
            judge.rules = judge.rules._replace(table=table)
            return judge.verdicts().reasons == ["boilerplate"]

    def _verdicts(
        self, pending: PendingDelta, batch: Batch, floors: Int64s | None = None,
        unread: Offsets | None = None, *, copies: int = 0, apart: bool = False,
    ) -> tuple[BatchJudge, Verdicts, dict[int, StoryLink], StoryLinker | None]:  # fmt: skip
        """With stories on, also the links of those that join a story, and what made them."""
        if floors is None:
            floors = np.full(len(batch.entries), pending.clock.floor)
        unread = unread or {}
        new_judge = partial(BatchJudge, self._scopes, pending, batch, floors, unread, apart)
        if not batch.anchors:
            judge = new_judge()
            return judge, judge.verdicts(copies), {}, None
        linker = StoryLinker(self._scopes.rules, pending, batch, floors, unread)
        return *linker.judge(new_judge, copies), linker

    def expire(self) -> None:
        """Expire what `HOLD_EXPIRY` held back. Not for a Kafka replica."""
        while self.store.summary.clock is not self._expired:
            ticker = self._ticker(())
            clock = ticker.expired(self.store.summary.clock)
            sweep = ticker.to_sweep(clock)
            if not sweep and clock is self.store.summary.clock:
                self._expired = clock
                return
            pending = self.store.pending()
            pending.set_clock(clock, pending.waiting)
            if sweep:
                pending.sweep(ticker)
            self.store.apply(pending.delta)

    def lateness(self) -> str:
        """What to tell of a judgement's `late` events, to follow their count."""
        gone = as_text(self.store.summary.clock.gone)
        return (
            f"may have missed an original, since those up to {gone} have expired. "
            "Put the events in time order, or set a longer window."
        )

    def _ticker(self, behind: Collection[str]) -> Ticker:
        return Ticker(self._scopes.longest_window, time.time_ns() // 10**6, behind)

    def lineages(self, events: Events, verdicts: Verdicts) -> Lineages:
        return lineages(events, verdicts, self.settings, self.store.summary.scheme)

    def lineage(self, event: Event, verdict: Verdict) -> Lineage:
        return next(rows_of(self.lineages(Events.of([event]), Verdicts.of([verdict]))))
