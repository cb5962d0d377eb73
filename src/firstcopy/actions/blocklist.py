"""Which events a take-down stops."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from firstcopy.actions.common_wording import SharedWording
from firstcopy.actions.identity import Identity
from firstcopy.actions.records import TakeDown
from firstcopy.events.columnar import indexes_of
from firstcopy.events.ids import RELATED
from firstcopy.matching.batch import Batch
from firstcopy.matching.containment import Index, ShingledText, passage
from firstcopy.matching.verdict import Original
from firstcopy.signing.scheme import Scheme
from firstcopy.store.columns import Columns
from firstcopy.store.entry import decode_entry

MOST_EDITS = 100  # whose texts a take-down remembers
SHORTEST_EDIT = 3  # passages. A shorter one may be a notice of removal, which others will send too

Pair = tuple[int, int]  # an event's index in its batch, and a take-down's number


class Blocklist:
    """Take-downs of one scheme. It never changes, and takes batches that are signed in that one."""

    def __init__(self, takedowns: Sequence[TakeDown], threshold: float, table: bool) -> None:
        self.takedowns, self.scheme = takedowns, Scheme.parse(takedowns[0].scheme)
        self._threshold, self._table, self._passage = threshold, table, passage(self.scheme)
        self._common = [np.frombuffer(one.common or b"", np.uint32) for one in takedowns]
        # Each take-down's own text has its number. The texts of edits follow.
        self._numbers = [*range(len(takedowns))]
        self._numbers += [number for number, one in enumerate(takedowns) for _ in one.edits]
        entries = [one.entry for one in takedowns] + [e for one in takedowns for e in one.edits]
        self._columns = columns = Columns.of(entries, self.scheme)
        self._texts = [ShingledText.of(columns, position) for position in range(len(entries))]
        self._index = Index.of(self._texts, [self._common[number] for number in self._numbers])
        self._by_tokens, self._by_id = defaultdict(list), defaultdict(list)
        for text, digest in enumerate(_digests(columns)):
            self._by_tokens[digest].append(text)
        for number, takedown in enumerate(takedowns):
            if takedown.blocked_id is not None:
                self._by_id[takedown.blocked_id].append(number)

    def look_up(self, batch: Batch) -> tuple[set[Pair], list[Pair]]:
        """What is stopped; and of that, the edits whose texts are to be stopped from now on."""
        events, by_id = batch.columns, list(self._with_a_blocked_id(batch))
        matches = set(self._matches(events))
        # Whether an edit is new must not depend on earlier ones, which may be in this batch.
        edits = self._to_remember(events, [pair for pair in by_id if pair not in matches])
        pairs = {(position, self._numbers[text]) for position, text in matches}
        if edits:
            texts = [ShingledText.of(events, position) for position, _ in edits]
            index = Index.of(texts, [self._common[number] for _, number in edits])
            found = index.matches(events, self._threshold, self.scheme)
            later = (
                (position, edits[edit][1]) for position, edit in found if position > edits[edit][0]
            )
            pairs.update(pair for pair in later if self._applies(events, *pair))
        return pairs.union(by_id), edits

    def by_wording(self, events: Columns) -> set[Pair]:
        return {(position, self._numbers[text]) for position, text in self._matches(events)}

    def original(self, events: Columns, position: int, number: int) -> Original:
        ours, theirs = ShingledText.of(events, position).shingles, self._texts[number].shingles
        shared = len(np.intersect1d(ours, theirs, assume_unique=True))
        takedown, similarity = self.takedowns[number], shared / (len(ours) + len(theirs) - shared)
        time, origin = int(self._columns.times[number]), self._columns.origins[number]
        return Original(takedown.id, takedown.source, time, similarity, origin=origin)

    def _matches(self, events: Columns) -> Iterator[Pair]:
        """Places and texts."""
        found, digests = self._index.matches(events, self._threshold, self.scheme), _digests(events)
        for position in indexes_of(map(self._by_tokens.__contains__, digests)):
            found += [(position, text) for text in self._by_tokens[digests[position]]]
        return (pair for pair in found if self._applies(events, pair[0], self._numbers[pair[1]]))

    def _applies(self, events: Columns, position: int, number: int) -> bool:
        """To an event that has its wording."""
        takedown, source, id = (
            self.takedowns[number],
            events.sources[position],
            events.ids[position],
        )
        if events.scopes[position] != takedown.scope:
            return False
        for spared in takedown.spared:
            if spared.id is None:
                if (source, events.contents[position]) == (spared.source, spared.content):
                    return False
            elif Identity(source).is_version_of(id, Identity(spared.source), spared.id):
                return False
        if takedown.common is not None:
            return True
        # Nothing is known of its footer, so the two texts must tell.
        overlap = SharedWording.of(
            self._texts[number], ShingledText.of(events, position), self._passage
        )
        return not (overlap.is_another_story and overlap.ours.any())

    def _with_a_blocked_id(self, batch: Batch) -> Iterator[Pair]:
        events = batch.events
        for position in indexes_of(map(self._by_id.__contains__, events.ids)):
            event, text = events[position], ShingledText.of(batch.columns, position)
            # A delete must get through, and so must an edit that empties the event.
            if event.error or not (len(text.shingles) or event.opaque or event.text_withheld):
                continue
            for number in self._by_id[event.id or ""]:
                takedown = self.takedowns[number]
                is_version = takedown.is_of(Identity(event.record.source), event.id)
                is_version = is_version or self._is_related(text, number)
                if self._table or (is_version and event.scope == takedown.scope):
                    yield position, number

    def _is_related(self, text: ShingledText, number: int) -> bool:
        ours, theirs = (self._own(one, number) for one in (text, self._texts[number]))
        return len(ours & theirs) >= max(1, RELATED * min(len(ours), len(theirs)))

    def _own(self, text: ShingledText, number: int) -> set[int]:
        return set(np.setdiff1d(text.shingles, self._common[number]).tolist())

    def _to_remember(self, events: Columns, edits: list[Pair]) -> list[Pair]:
        digests, chosen = _digests(events) if edits else [], []
        known = {
            number: {decode_entry(entry).digest for entry in self.takedowns[number].edits}
            for number in {number for _, number in edits}
        }
        for position, number in edits:
            is_long = (
                len(self._own(ShingledText.of(events, position), number))
                >= SHORTEST_EDIT * self._passage
            )
            if (
                is_long
                and digests[position] not in known[number]
                and len(known[number]) < MOST_EDITS
            ):
                known[number].add(digests[position])
                chosen.append((position, number))
        return chosen


def _digests(columns: Columns) -> list[bytes]:
    digests: list[bytes] = np.ascontiguousarray(columns.digests).view("V16").ravel().tolist()
    return digests
