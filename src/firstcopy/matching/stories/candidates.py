"""The earlier events that a batch's anchors lead to, read a bounded piece at a time."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Mapping

import numpy as np

from firstcopy.events.model import parse_source
from firstcopy.kernels.compiling import Bools, Int32s, Int64s, Uint64s
from firstcopy.kernels.two_threads import on_two_threads
from firstcopy.matching.batch import Batch
from firstcopy.matching.candidate_loader import Offsets
from firstcopy.matching.stories.relation import RELATION, WIDTH, Tellings, relate, tellings_of
from firstcopy.matching.stories.votes import ANCHOR_CAP, Ballot, nominate, number_anchors
from firstcopy.store.columns import Columns
from firstcopy.store.entry import FORGOTTEN, Entry, decode_entry, without_text
from firstcopy.store.pending import PendingDelta

OUT_OF_REACH = -1  # in place of a relation: forgotten, or outside the window
WORTH_A_THREAD = 256  # pairs
NEWEST_READ = 8  # entries, that tell whether the input was rewound
REWIND_CAP = 500  # postings of an anchor, among which those from before a rewind are sought


class Candidates:
    """Events go by their place in the batch, and earlier ones by number. Reads the store."""

    def __init__(
        self, pending: PendingDelta, batch: Batch, floors: Int64s, unread: Offsets, window: int
    ) -> None:
        self.first = pending.delta.end  # the number of the batch's first event
        self.entries: dict[int, Entry] = {}  # the stored ones that were met, without their text
        self._pending, self._batch, self._floors = pending, batch, floors
        self._unread, self._window = unread, window
        self._own = tellings_of(batch.columns.texts, batch.shingled.title_lengths)
        # Findings so far, in order of their pairs' codes.
        self._codes, self._findings = np.full(1, 2**63 - 1), np.zeros((1, WIDTH), np.int64)

    def look_up(self, asking: Bools) -> None:
        """Only these events can then be nominated for."""
        anchors = self._batch.anchors
        assert anchors
        buckets, keys = number_anchors(anchors, asking)
        stored = self._postings(keys)
        self._ballot = Ballot(buckets, anchors.starts, anchors.ends, len(keys), *stored)

    def nominated(self, asking: Bools, kept: Bools, least: int, most: int) -> Int64s:
        return nominate(self._ballot, asking, kept, self._floors, self.first, least, most)

    def entry(self, number: int) -> Entry:
        """Of one that was met. That of the batch's own has no story link yet."""
        if number < self.first:
            return self.entries[number]
        return decode_entry(self._batch.entries[number - self.first])

    def tokens(self, number: int) -> Int64s:
        [columns] = self._pending.reader.columns(np.array([number]))
        return columns.texts.tokens

    def findings(self, events: Int64s, numbers: Int64s, forgotten: Mapping[int, int]) -> Int64s:
        """A row for each pair: see relation.py. `forgotten` tells which event forgot a number."""
        codes = numbers * len(self._floors) + events
        new = np.flatnonzero(self._codes[np.searchsorted(self._codes, codes)] != codes)
        if len(new):
            new = new[np.argsort(codes[new])]
            at = np.searchsorted(self._codes, codes[new])
            self._findings = np.insert(self._findings, at, self._find(events[new], numbers[new]), 0)
            self._codes = np.insert(self._codes, at, codes[new])
        findings: Int64s = self._findings[np.searchsorted(self._codes, codes)]
        for row in np.flatnonzero(np.isin(numbers, list(forgotten))) if forgotten else ():
            if forgotten[numbers[row]] <= events[row]:
                findings[row, RELATION] = OUT_OF_REACH
        return findings

    def _postings(self, keys: Uint64s) -> tuple[Int32s, Int64s, Int64s]:
        """After a rewind, those of events that are yet to be read must not fill an anchor."""
        places, numbers = self._pending.find_anchors(keys, ANCHOR_CAP)
        is_full = np.bincount(places, minlength=len(keys)) == ANCHOR_CAP
        crowded = is_full[places]
        if not self._unread or not self._due(np.unique(numbers[crowded])[-NEWEST_READ:]).any():
            return places, numbers, np.zeros(len(numbers), np.int64)
        full = np.flatnonzero(is_full).astype(np.int32)
        deep_places, deep_numbers = self._pending.find_anchors(keys[full], REWIND_CAP)
        places, numbers = (
            np.r_[places[~crowded], full[deep_places]],
            np.r_[numbers[~crowded], deep_numbers],
        )
        distinct, at = np.unique(numbers, return_inverse=True)
        return places, numbers, self._due(distinct)[at]

    def _due(self, numbers: Int64s) -> Int64s:
        """For each stored entry, how many of the batch's events were read before it or with it."""
        records, due = self._batch.events.records, []
        places = defaultdict(list)
        for place, partition in enumerate(records.partitions):
            places[partition].append(place)
        for entry in _decoded(self._pending.reader.encoded(numbers.tolist())):
            partition, offset = parse_source(entry.source)
            within = places[partition] if offset >= self._unread.get(partition, offset + 1) else []
            before = bisect_right(within, offset, key=records.offsets.__getitem__)
            due.append(within[before - 1] + 1 if before else 0)
        return np.array(due, np.int64)

    def _find(self, events: Int64s, numbers: Int64s) -> Int64s:
        """The pairs are in order of number."""
        findings = np.full((len(events), WIDTH), OUT_OF_REACH)
        start, stored = np.searchsorted(numbers, [self._pending.clock.floor, self.first])
        distinct, places = np.unique(numbers[start:stored], return_inverse=True)
        for encoded in self._pending.reader.pieces(distinct):
            piece, columns = _decoded(encoded), Columns.of(encoded, self._batch.shingled.scheme)
            end = np.searchsorted(places, len(piece))
            rows = slice(start, start + end)
            pairs = np.column_stack([events[rows], places[:end]])
            met = self._may_meet(pairs, piece, columns.times) & (
                numbers[rows] >= self._floors[events[rows]]
            )
            findings[rows][met] = self._relate(
                pairs[met], tellings_of(columns.texts, columns.title_lengths)
            )
            self.entries.update(zip(distinct.tolist(), map(without_text, piece), strict=False))
            start, distinct, places = start + end, distinct[len(piece) :], places[end:] - len(piece)
        pairs = np.column_stack([events[stored:], numbers[stored:] - self.first])
        times = self._batch.columns.times[pairs]
        met = abs(times[:, 0] - times[:, 1]) <= self._window
        met &= numbers[stored:] >= self._floors[events[stored:]]
        findings[stored:][met] = self._relate(pairs[met], self._own)
        return findings

    def _may_meet(self, pairs: Int64s, piece: list[Entry], times: Int64s) -> Bools:
        met: Bools = (
            abs(self._batch.columns.times[pairs[:, 0]] - times[pairs[:, 1]]) <= self._window
        )
        met &= np.array([entry is not FORGOTTEN for entry in piece], bool)[pairs[:, 1]]
        # After a rewind, the store knows events that the first reading of this one could not meet.
        records = self._batch.events.records
        for place, entry in enumerate(piece if self._unread else ()):
            partition, offset = parse_source(entry.source)
            if offset >= self._unread.get(partition, offset + 1):
                for row in range(*np.searchsorted(pairs[:, 1], [place, place + 1])):
                    event = pairs[row, 0]
                    met[row] &= (
                        records.partitions[event] != partition or records.offsets[event] > offset
                    )
        return met

    def _relate(self, pairs: Int64s, earlier: Tellings) -> Int64s:
        def read(part: slice) -> Int64s:
            return relate(pairs[part], self._own, earlier, self._batch.shingled)

        # Batches are judged one at a time, so other cores would wait meanwhile.
        return np.concatenate(on_two_threads(read, len(pairs), WORTH_A_THREAD))


def _decoded(entries: Iterable[bytes | None]) -> list[Entry]:
    return [decode_entry(entry) if entry else FORGOTTEN for entry in entries]
