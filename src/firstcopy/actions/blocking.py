"""An engine that sets aside the copies of what was taken down, before it judges the rest."""

import shutil
import threading
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from msgspec import structs

from firstcopy.actions.notes import digest_of
from firstcopy.actions.takedown import TakeDown
from firstcopy.events.model import Event
from firstcopy.matching.engine import Batch, Engine, Judgement
from firstcopy.matching.pooling import Offsets
from firstcopy.matching.verdict import Original, Verdict, Verdicts
from firstcopy.settings.engine import LEAST_MEMORY, EngineSettings
from firstcopy.settings.units import FOREVER
from firstcopy.signing.scheme import Scheme
from firstcopy.store.columns import Columns
from firstcopy.store.entry import decode_entry


class BlockingEngine(Engine):
    """A blocked event never reaches the index, so it is no original and replaces no version."""

    def __init__(self, settings: EngineSettings, directory: Path, **options: Any) -> None:
        super().__init__(settings, directory, **options)
        self._scratch = directory / "blocks"
        self._takedowns: Sequence[TakeDown] = ()
        self._lists: list[Blocklist] = []
        self._lists_lock = threading.Lock()

    def hold(self, takedowns: Sequence[TakeDown]) -> None:
        """Heed these blocks from now on, and no others. They are indexed anew if they differ."""
        if takedowns is self._takedowns or takedowns == self._takedowns:
            return
        # Blocks outlive a changelog, and so a change of scheme.
        by_scheme = defaultdict(list)
        for takedown in takedowns:
            by_scheme[takedown.scheme].append(takedown)
        with self._lists_lock:
            self._drop_lists()
            for number, alike in enumerate(by_scheme.values()):
                directory = self._scratch / str(number)
                self._lists.append(Blocklist(self.settings, directory, alike, self._table))
            self._takedowns = takedowns

    def close(self) -> None:
        with self._lists_lock:
            self._drop_lists()
        super().close()

    def takedown_of(self, event: Event, story: str | None) -> TakeDown | None:
        """None if the event has no text to compare."""
        batch, record = self.sign([event]), event.record
        if not batch.signed or event.scope is None:
            return None
        names = record.source, digest_of(record), event.id, event.scope, story
        return TakeDown(*names, batch.shingled.scheme.fingerprint, batch.entries[0])

    def blocked(self, batch: Batch) -> dict[int, Verdict]:
        """By place. Changes nothing, and is safe from any thread."""
        with self._lists_lock:
            return {at: one for each in self._lists for at, one in each.look_up(batch).items()}

    def judge(
        self, batch: Batch, behind: Collection[str] = (), unread: Offsets | None = None
    ) -> Judgement:
        if not (blocked := self.blocked(batch)):
            return super().judge(batch, behind, unread)
        places = range(len(batch.events))
        others = self.sign(batch.events.take([at for at in places if at not in blocked]))
        judgement = super().judge(others, behind, unread)
        judged = iter(judgement.verdicts)
        verdicts = [blocked.get(at) or next(judged) for at in places]
        return replace(judgement, verdicts=Verdicts.of(verdicts))

    def preview(
        self, event: Event, k: int, least: float | None = None
    ) -> tuple[Verdict, list[Original]]:
        verdict, originals = super().preview(event, k, least)
        blocked = self.blocked(self.sign([event])).get(0) if self._takedowns else None
        if blocked is None or (first := blocked.original) is None:
            return verdict, originals
        if blocked.story:
            first = structs.replace(first, relation="copy", story=blocked.story)
        return blocked, [first, *(one for one in originals if one.source != first.source)][:k]

    def _drop_lists(self) -> None:
        while self._lists:
            self._lists.pop().close()
        self._takedowns = ()
        shutil.rmtree(self._scratch, ignore_errors=True)


class Blocklist:
    """Take-downs of one scheme, in a small engine of their own that has no window."""

    def __init__(
        self, settings: EngineSettings, directory: Path, takedowns: Sequence[TakeDown], table: bool
    ) -> None:
        self._scheme = Scheme.parse(takedowns[0].scheme)
        self._table = table
        self._by_id = {self._name(t.scope, t.id): t for t in takedowns if t.id is not None}
        self._stories: dict[str, str] = {}
        if settings.stories == "on":
            self._stories = {t.source: t.story or t.id or t.source for t in takedowns}
        own = {"shingle": str(self._scheme), "window": FOREVER, "memory": LEAST_MEMORY}
        own |= {"stories": "off", "set_aside": ()}
        self._engine = Engine(settings.model_copy(update=own), directory, durability="none")
        store, count = self._engine.store, len(takedowns)
        entries = {"numbers": list(range(count)), "entries": [one.entry for one in takedowns]}
        empty = store.draft().delta
        store.apply(structs.replace(empty, scheme=self._scheme.fingerprint, end=count, **entries))

    def close(self) -> None:
        self._engine.close()

    def look_up(self, batch: Batch) -> dict[int, Verdict]:
        if batch.shingled.scheme != self._scheme:
            batch = self._engine.sign(batch.events)
        verdicts, events = self._engine.look_up(batch), batch.events
        originals = {
            place: verdicts.originals[place]
            for place, outcome in enumerate(verdicts.outcomes)
            if outcome == "duplicate"
        }
        for place, name in enumerate(map(self._name, events.scopes, events.ids)):
            if name in self._by_id and place not in originals:
                originals[place] = self._edited(self._by_id[name], batch, place)
        return {
            place: Verdict("duplicate", "blocked", one, story=self._stories.get(one.source))
            for place, one in originals.items()
            if one
        }

    def _name(self, scope: str | None, id: str | None) -> object:
        return id if self._table else (scope, id)

    def _edited(self, takedown: TakeDown, batch: Batch, place: int) -> Original | None:
        """A delete, or an edit that leaves no text, must get through."""
        start, end = batch.shingled.bounds[place : place + 2]
        if start == end:
            return None
        entry = decode_entry(takedown.entry)
        stored = Columns.of([entry], self._scheme).texts
        ours = batch.shingled.shingles[start:end]
        theirs = stored.shingles[: stored.shingle_bounds[1]]
        similarity = len(np.intersect1d(ours, theirs)) / len(np.union1d(ours, theirs))
        return Original(entry.id, entry.source, entry.time, similarity)
