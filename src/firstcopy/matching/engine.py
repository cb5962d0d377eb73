"""Signing, the judge and the store, put together. It knows nothing of Kafka or of files."""

import time
from collections.abc import Callable, Collection, Iterable, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from functools import cache, partial
from itertools import chain
from pathlib import Path
from typing import Any, Literal, Self

import numpy as np

from firstcopy.events.columnar import Events, picked
from firstcopy.events.model import Event
from firstcopy.kernels.compiling import Bools, Int64s
from firstcopy.matching.batch import Batch, sign
from firstcopy.matching.batch_judge import BatchJudge, rules_of
from firstcopy.matching.candidate_loader import Offsets
from firstcopy.matching.lineage import Lineage, Lineages, as_text, lineages, rows_of
from firstcopy.matching.rules.comparison import BOILERPLATE_ONLY
from firstcopy.matching.stories.linking import StoryLinker
from firstcopy.matching.stories.related import most_related, with_spans
from firstcopy.matching.verdict import Original, Verdict, Verdicts
from firstcopy.settings.engine import EngineSettings
from firstcopy.signing.bands import Banding
from firstcopy.signing.scheme import Scheme
from firstcopy.signing.shingler import Shingler
from firstcopy.store import rows
from firstcopy.store.database import Durability
from firstcopy.store.delta import Delta
from firstcopy.store.entry import StoryLink, amended
from firstcopy.store.expiry import HOLD_EXPIRY, NEVER, Clock, Ticker
from firstcopy.store.pending import PendingDelta
from firstcopy.store.rows import BUCKET_CAP, EXACT, FIRST_BAND, NO_KEY
from firstcopy.store.sizing import Budget
from firstcopy.store.store import Store

__all__ = ["HOLD_EXPIRY", "Batch", "Engine", "Judgement", "Stage"]

Stage = Literal["judge", "commit", "apply"]


@dataclass(frozen=True)
class Judgement:
    verdicts: Verdicts
    delta: Delta
    capped_buckets: int
    capped_comparisons: int
    late: int  # events that were kept when originals within their window may have expired
    id_uses: Int64s  # for each event: see versions.py
    edits: Sequence[Any] = ()  # of blocked events. The engine heeds them; the caller records them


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
        self._rules = cache(partial(rules_of, settings, table))
        self._expired: Clock | None = None  # the last clock by which nothing more could expire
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
        """Changes no state, so any thread may run it ahead of `process`."""
        shingler, stories = self._shingler(self.store.scheme), self.settings.stories == "on"
        return sign(Events.of(events), shingler, self._banding, self._table, self._labels, stories)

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
        unread, parts, id_uses = dict(unread or {}), [], []
        done = buckets = comparisons = late = 0
        while done < len(batch.entries):
            samples = batch.samples[done:]
            stretch = ticker.advance(pending.clock, pending.waiting, samples, pending.delta.end)
            count = len(stretch.floors)
            part = batch if count == len(batch.entries) else batch.part(done, done + count)
            judge, verdicts, story_links, _ = self._verdicts(pending, part, stretch.floors, unread)
            parts.append(verdicts)
            id_uses.append(judge.id_uses)
            capped = judge.capped
            done, buckets, comparisons = done + count, buckets + capped[0], comparisons + capped[1]
            if stretch.gone[-1] != NEVER:
                too_old = part.columns.times - self.settings.window <= stretch.gone
                late += int(np.count_nonzero(too_old & judge.indexed))

            _remember(pending, part, judge.indexed, judge.tagged, story_links, judge.forgotten)
            pending.set_clock(stretch.clock, stretch.samples)
            if stretch.ends_in_sweep:
                pending.sweep(ticker)
                read = (event.record for event in part.events if not event.released)
                unread |= {one.partition: one.offset + 1 for one in read if one.partition in unread}
        if len(parts) != 1:
            parts = [Verdicts.of(list(chain(*parts)))]
            id_uses = [np.fromiter(chain(*id_uses), np.int64)]
        return Judgement(parts[0], pending.delta, buckets, comparisons, late, id_uses[0])

    def index(self, batch: Batch) -> None:
        """Remember each event that has text, whatever it resembles or replaces."""
        pending = self.store.pending()
        pending.delta.scheme = batch.shingled.scheme.fingerprint
        _remember(pending, batch, batch.has_text, np.zeros(len(batch.entries), np.int64), {}, [])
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
            verdict = judge.with_words(verdict, shingler.patterns)
            if not linker:
                copied = judge.copied().values()
                return verdict, [one for one in copied if one.similarity >= (least or 0)][:k]
            related = most_related(linker.candidates, judge, k, least)
        return verdict, with_spans(related, batch, shingler)

    def shares_only_boilerplate(self, event: Event) -> bool:
        """Also true of an event whose verdict would name a difference, since that comes first."""
        batch = self.sign([event])
        rules = self._rules(batch.shingled.scheme.version)
        rules = rules._replace(keeping=rules.keeping & BOILERPLATE_ONLY)
        with self.store.lock:
            pending = self.store.pending()
            judge = BatchJudge(rules, pending, batch, np.array([pending.clock.floor]), {})
            return judge.verdicts().reasons == ["boilerplate"]

    def _verdicts(
        self, pending: PendingDelta, batch: Batch, floors: Int64s | None = None,
        unread: Offsets | None = None, *, copies: int = 0, apart: bool = False,
    ) -> tuple[BatchJudge, Verdicts, dict[int, StoryLink], StoryLinker | None]:  # fmt: skip
        """With stories on, also the links of those that join a story, and what made them."""
        if floors is None:
            floors = np.full(len(batch.entries), pending.clock.floor)
        rules, unread = self._rules(batch.shingled.scheme.version), unread or {}
        new_judge = partial(BatchJudge, rules, pending, batch, floors, unread, apart)
        if not batch.anchors:
            judge = new_judge()
            return judge, judge.verdicts(copies), {}, None
        linker = StoryLinker(self.settings, pending, batch, floors, unread)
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
        return Ticker(self.settings.window, time.time_ns() // 10**6, behind)

    def lineages(self, events: Events, verdicts: Verdicts) -> Lineages:
        return lineages(events, verdicts, self.settings, self.store.summary.scheme)

    def lineage(self, event: Event, verdict: Verdict) -> Lineage:
        return next(rows_of(self.lineages(Events.of([event]), Verdicts.of([verdict]))))


def _remember(
    pending: PendingDelta, batch: Batch, kept: Bools, tagged: Int64s,
    story_links: dict[int, StoryLink], forgotten: Iterable[int],
) -> None:  # fmt: skip
    """With stories on, a kept event that has no story link starts a story."""
    indexes = np.logical_or(kept, tagged).nonzero()[0]
    entries, keys = picked(batch.entries, indexes.tolist()), batch.keys.take(indexes, axis=0)
    anchors = batch.anchors and batch.anchors.take(indexes)
    for at in np.flatnonzero(np.isin(indexes, list(story_links))).tolist() if story_links else ():
        entries[at] = amended(entries[at], story_link=story_links[indexes[at]])
    if len(duplicates := tagged[indexes].nonzero()[0]):
        # A tagged duplicate is no original, so its wording must not lead to it.
        keys[duplicates, EXACT] = keys[duplicates, FIRST_BAND:] = NO_KEY
        if anchors:
            anchors.ends[duplicates] = anchors.starts[duplicates]
        for at in duplicates.tolist():
            entries[at] = amended(entries[at], story_link=None, tagged=True)
    numbers = indexes + pending.delta.end
    postings = rows.rows_of(keys, numbers, anchors)
    pending.add(len(batch.entries), numbers, entries, postings, list(forgotten))
