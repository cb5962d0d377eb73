"""The rules that give each event its verdict. They read the store, and write nothing."""

from collections.abc import Iterator

import numpy as np

from firstcopy.events.model import Event
from firstcopy.kernels.compiling import Int64s
from firstcopy.matching.batch import Batch
from firstcopy.matching.boilerplate import only_boilerplate
from firstcopy.matching.candidates import BY_ID, BY_TOKENS, Hit, Search
from firstcopy.matching.shortcut import Shortcut
from firstcopy.matching.verdict import (
    NEW,
    RELEASED,
    REPLAY,
    REVISION,
    TOMBSTONE,
    UNCHECKED,
    Original,
    Verdict,
)
from firstcopy.settings.engine import EngineSettings
from firstcopy.store.entry import Entry
from firstcopy.store.store import Store


class Judge:
    """Judges one batch, in order, each event as if those before it were already stored."""

    def __init__(
        self, settings: EngineSettings, table: bool, store: Store, batch: Batch, floors: Int64s
    ) -> None:
        self._settings = settings
        self._table = table
        self._window = settings.window
        self._compare_edits = settings.revisions == "compare"
        self._strict_numbers = settings.numbers == "strict"
        self._spare_boilerplate = settings.boilerplate == "on"
        self._batch = batch
        self.search = Search(store, batch.keyed, floors, settings.threshold, settings.window)
        self._entry = self.search.entry
        self._sizes: list[int] = np.diff(self.search.columns.bounds).tolist()
        self.forgotten: list[int] = []  # numbers
        self.indexed = np.diff(batch.shingled.bounds) > 0  # even if forgotten since

    def verdicts(self) -> list[Verdict]:
        """Most events resemble nothing, and the search passes over them without a word."""
        events, keep = self._batch.events, self.indexed
        verdicts = [NEW] * len(events)
        for place in [*np.flatnonzero(~keep).tolist(), *self._batch.released]:
            verdicts[place] = _by_itself(events[place], has_text=self._sizes[place] > 0)
        if self._table:
            # A key that is in clean must be known, text or no text, or its next value could be
            # set aside and leave this one standing.
            keep |= [
                v is UNCHECKED and e.id is not None for v, e in zip(verdicts, events, strict=True)
            ]

        shortcut = Shortcut(self._settings, self._batch, self.search)
        for place, hits in shortcut.contested(keep):
            if events[place].error is not None:
                continue
            versions = self._versions(place, hits)
            if self._sizes[place]:
                verdicts[place] = verdict = self._verdict(place, hits, versions)
                if verdict.outcome == "duplicate" or verdict is REPLAY:
                    keep[place] = False
                    continue
            for version in versions:
                self.search.forget(version)
                self.forgotten.append(self.search.number(version))
        for place, other, shared in shortcut.copies():
            verdicts[place] = self._of_plain_copy(place, other, shared)
        return verdicts

    def matches(self) -> list[list[Original]]:
        """For each event, the stored originals of which it is a copy, the most similar first."""
        found: list[list[Original]] = [[] for _ in self._batch.events]
        for place, hits in self.search.contested(np.zeros(len(found), np.bool_)):
            found[place] = [
                _original(self._entry(other), similarity)
                for other, similarity, same in self._ranked(place, hits)
                if same or not self._only_boilerplate(place, other)
            ]
        return found

    def _verdict(self, place: int, hits: list[Hit], versions: list[int]) -> Verdict:
        """The first rule that fits decides."""
        entry = self._entry(place)
        same_bytes = [
            other
            for other, shared in hits
            if shared in (BY_ID, BY_TOKENS) and _same_bytes(entry, self._entry(other))
        ]
        if any(self._entry(other).source == entry.source for other in same_bytes):
            return REPLAY
        if self._batch.events[place].released:
            return RELEASED

        edited = False
        for version in versions:
            if version not in same_bytes:
                edited = True
            elif abs(self._entry(version).time - entry.time) <= self._window:
                return Verdict("duplicate", "exact", _original(self._entry(version), 1.0))
        if edited and not self._compare_edits:
            return REVISION

        resembled = None
        for other, similarity, same_tokens in self._ranked(place, hits):
            original = _original(self._entry(other), similarity)
            if same_tokens:
                return Verdict("duplicate", "exact", original)
            if not self._only_boilerplate(place, other):
                return Verdict("duplicate", "near", original)
            resembled = resembled or original
        if edited:
            return REVISION
        return Verdict("clean", "boilerplate", resembled) if resembled else NEW

    def _of_plain_copy(self, place: int, other: int, shared: int) -> Verdict:
        theirs = self._entry(other)
        if shared != BY_TOKENS:
            similarity = self._similarity(place, other, shared)
            return Verdict("duplicate", "near", _original(theirs, similarity))
        same_source = self._batch.events[place].record.source == theirs.source
        if same_source and _same_bytes(self._entry(place), theirs):
            return REPLAY
        return Verdict("duplicate", "exact", _original(theirs, 1.0))

    def _versions(self, place: int, hits: list[Hit]) -> list[int]:
        """The kept events that have this one's id."""
        event = self._batch.events[place]
        # A tombstone has no value from which to read a scope.
        anywhere = self._table or (event.scope is None and event.record.value is None)
        return [
            other
            for other, shared in hits
            if shared == BY_ID
            and self._entry(other).id == event.id
            and (anywhere or self._entry(other).scope == event.scope)
        ]

    def _ranked(self, place: int, hits: list[Hit]) -> Iterator[tuple[int, float, bool]]:
        """Each similar entry's place, its similarity and whether it has the same tokens.

        Those with the same tokens come first, then the most similar; on a tie, the earliest.
        """
        entry, ranks = self._entry(place), {}
        for other, shared in hits:
            theirs = self._entry(other)
            if shared == BY_ID or theirs.scope != entry.scope:
                continue
            if self._strict_numbers and theirs.figures != entry.figures:
                continue
            if theirs.digest == entry.digest:
                ranks[other] = (False, -1.0)
            elif shared != BY_TOKENS:
                ranks[other] = (True, -self._similarity(place, other, shared))
        order = list(ranks)
        if len(order) > 1:
            order.sort(key=lambda other: (ranks[other], self.search.number(other)))
        return ((other, -ranks[other][1], not ranks[other][0]) for other in order)

    def _similarity(self, place: int, other: int, shared: int) -> float:
        return shared / (self._sizes[place] + self._sizes[other] - shared)

    def _only_boilerplate(self, place: int, other: int) -> bool:
        theirs = self._entry(other)
        return self._spare_boilerplate and only_boilerplate(
            self._batch.shingled, place, theirs.shingles, theirs.outline
        )


def _by_itself(event: Event, has_text: bool) -> Verdict:
    """The verdicts that no other event has a part in."""
    if event.error is not None:
        return Verdict("dead_letter", "error", error=event.error)
    if event.record.value is None:
        return TOMBSTONE
    return RELEASED if has_text else UNCHECKED


def _same_bytes(entry: Entry, other: Entry) -> bool:
    # Text and scope may come from the key or a header, which `content` does not cover.
    return (
        entry.content == other.content
        and entry.digest == other.digest
        and entry.scope == other.scope
    )


def _original(entry: Entry, similarity: float) -> Original:
    return Original(entry.id, entry.source, entry.time, similarity)
