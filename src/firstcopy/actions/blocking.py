"""An engine that sets aside what was taken down, before it judges the rest."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

import numpy as np
from msgspec import structs

from firstcopy.actions.blocklist import Blocklist
from firstcopy.actions.common_wording import unmeasured
from firstcopy.actions.identity import Identity
from firstcopy.actions.records import BlockedEdit, TakeDown
from firstcopy.events.model import Event, name_of
from firstcopy.matching.batch import sign
from firstcopy.matching.candidate_loader import Offsets
from firstcopy.matching.engine import Batch, Engine, Judgement
from firstcopy.matching.pool import RULES
from firstcopy.matching.scopes import IDS_ARE_LABELS
from firstcopy.matching.verdict import Original, Verdict
from firstcopy.store.columns import Columns
from firstcopy.store.rows import NO_KEY


class BlockingEngine(Engine):
    """A blocked event never reaches the index, so it is no original and replaces no version."""

    # Replaced and never changed, so any thread may read them.
    _takedowns: Sequence[TakeDown] = ()
    _lists: Sequence[Blocklist] = ()

    def hold(self, takedowns: Sequence[TakeDown]) -> None:
        """Heed these blocks from now on, and no others. They are indexed anew if they differ."""
        if takedowns == self._takedowns:
            return
        # Blocks outlive a changelog, and so a change of scheme.
        alike = defaultdict(list)
        thresholds = self.settings.by_scope("threshold", [one.scope for one in takedowns])
        for takedown, threshold in zip(takedowns, thresholds, strict=True):
            alike[takedown.scheme, threshold].append(takedown)
        self._lists = [Blocklist(ones, key[1], self._table) for key, ones in alike.items()]
        self._takedowns = takedowns

    def takedown_of(self, event: Event, story: str | None) -> TakeDown | None:
        """It is yet to be measured. None if the event has no text to compare."""
        batch, digest = self.sign([event]), Identity.of(event.record).digest
        label = bool(self._scopes.rules.table[batch.table[0, RULES], IDS_ARE_LABELS])
        return unmeasured(batch, 0, digest, story, label) if batch.has_text[0] else None

    def originals_beside(self, entry: bytes, latest: int = 0) -> Iterator[Columns]:
        """Those that share a key with it, and so many of the latest, a piece at a time."""
        pending, scheme = self.store.pending(), self.store.scheme
        keys = Columns.of([entry], scheme).keys(scheme, self._banding)
        askers = np.zeros(np.count_nonzero(keys), np.int32)
        similar = pending.find(keys[keys != NO_KEY], askers, askers[:0]).numbers
        recent = np.arange(max(pending.clock.floor, pending.delta.end - latest), pending.delta.end)
        return pending.reader.columns(np.union1d(similar, recent))

    def has_kept(self, event: Event) -> bool:
        """Whether this very record is an original, blocked or not."""
        return super().preview(event, 0)[0].reason == "replay"

    def blocked(self, event: Event) -> Verdict | None:
        """Changes nothing, and is safe from any thread."""
        return self._look_up(self.sign([event]))[0].get(0) if self._lists else None

    def judge(
        self, batch: Batch, behind: Collection[str] = (), unread: Offsets | None = None
    ) -> Judgement:
        if not self._lists:
            return super().judge(batch, behind, unread)
        blocked, edits = self._look_up(batch)
        judgement = super().judge(batch.withholding(list(blocked)), behind, unread)
        if edits:
            self.hold(tuple(_with_edits(self._takedowns, edits)))
        verdicts = judgement.verdicts.with_rows(blocked) if blocked else judgement.verdicts
        return replace(judgement, verdicts=verdicts, edits=edits)

    def preview(
        self, event: Event, k: int, least: float | None = None
    ) -> tuple[Verdict, list[Original]]:
        verdict, originals = super().preview(event, k, least)
        if (blocked := self.blocked(event)) is None or (first := blocked.original) is None:
            return verdict, originals
        if blocked.story:
            first = structs.replace(first, relation="copy", story=blocked.story)
        return blocked, [first, *(one for one in originals if one.source != first.source)][:k]

    def _is_blocked(self, id: str) -> bool:
        return any(takedown.blocked_id == id for takedown in self._takedowns)

    def _unblocked(self, batch: Batch) -> Batch:
        return batch.withholding(list(self._look_up(batch)[0]))

    def _look_up(self, batch: Batch) -> tuple[dict[int, Verdict], list[BlockedEdit]]:
        """By index. Of several blocks, the one that is most like the event is named."""
        found: dict[int, list[tuple[Original, TakeDown]]] = defaultdict(list)
        edits = []
        for blocklist in self._lists:
            if batch.shingled.scheme != blocklist.scheme:
                shingler = self._shingler(blocklist.scheme)
                batch = sign(batch.events, shingler, self._banding, self._table)
            pairs, new_texts = blocklist.look_up(batch)
            takedowns = blocklist.takedowns
            for at, number in sorted(pairs):
                found[at].append((blocklist.original(batch.columns, at, number), takedowns[number]))
            edits += [BlockedEdit(*takedowns[n].identity, batch.entries[at]) for at, n in new_texts]
        closest = {at: max(ones, key=lambda one: one[0].similarity) for at, ones in found.items()}
        return {at: self._verdict(*one) for at, one in closest.items()}, edits

    def _verdict(self, original: Original, takedown: TakeDown) -> Verdict:
        story = takedown.story or name_of(takedown.id, takedown.source)
        with_stories = self.settings.of_scope(takedown.scope).stories == "on"
        return Verdict("duplicate", "blocked", original, story=story if with_stories else None)


def _with_edits(takedowns: Sequence[TakeDown], edits: list[BlockedEdit]) -> Iterator[TakeDown]:
    for takedown in takedowns:
        for edit in edits:
            takedown = edit.applied_to(takedown) if edit.identity == takedown.identity else takedown
        yield takedown
