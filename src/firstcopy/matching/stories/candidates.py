"""The earlier events that a batch's anchors lead to, read a bounded piece at a time."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Mapping

import numpy as np

from firstcopy.events.distinct import are_distinct
from firstcopy.events.model import parse_source
from firstcopy.kernels.compiling import Bools, Int32s, Int64s, Uint64s
from firstcopy.kernels.strings import ABSENT, ByteStrings
from firstcopy.matching.batch import Batch
from firstcopy.matching.candidate_loader import Offsets
from firstcopy.matching.stories.relation import RELATION, WIDTH, relate, tokenised
from firstcopy.matching.stories.votes import AnchorIndex, number_anchors, rank_candidates
from firstcopy.signing.signed import Texts
from firstcopy.store.anchor_cache import ANCHOR_CAP
from firstcopy.store.columns import Columns
from firstcopy.store.entry import (
    FORGOTTEN,
    LINKS,
    OPERATORS,
    SOURCE,
    Entry,
    decode_entry,
    locate_fields,
    unpack_tokens,
    unpack_words,
    without_text,
)
from firstcopy.store.pending import PendingDelta
from firstcopy.store.reader import Piece
from firstcopy.threads import on_two_threads

UNAVAILABLE = -1  # in place of a relation: forgotten, or outside the window
WORTH_A_THREAD = 256  # pairs
NEWEST_READ = 8  # entries, that tell whether the input was rewound
REWIND_CAP = 500  # postings of an anchor, among which those from before a rewind are sought


class Candidates:
    """Events go by their index in the batch, and earlier ones by number. Reads the store."""

    def __init__(
        self, pending: PendingDelta, batch: Batch, floors: Int64s, unread: Offsets, windows: Int64s
    ) -> None:
        self.first = pending.delta.end  # the number of the batch's first event
        self._entries: dict[int, Entry] = {}  # stored ones, without their text
        self._pending, self._batch, self._floors = pending, batch, floors
        self._unread, self._windows = unread, windows
        self._own = tokenised(batch.columns.texts, batch.shingled.title_lengths)
        # Results so far, in order of their pairs' codes.
        self._codes, self._results = np.full(1, 2**63 - 1), np.zeros((1, WIDTH), np.int64)

    def look_up(self, searching: Bools) -> None:
        """Only these events can then be given candidates."""
        anchors = self._batch.anchors
        assert anchors
        buckets, keys = number_anchors(anchors, searching)
        stored = self._postings(keys)
        self._index = AnchorIndex(buckets, anchors.starts, anchors.ends, len(keys), *stored)

    def ranked(self, searching: Bools, kept: Bools, least: int, most: int) -> Int64s:
        return rank_candidates(self._index, searching, kept, self._floors, self.first, least, most)

    def load(self, numbers: Int64s) -> None:
        """Read these entries at once, ahead of `entry`."""
        stored = np.unique(numbers[numbers < self.first]).tolist()
        self._entries.update(zip(stored, self._decoded(stored), strict=True))

    def entry(self, number: int) -> Entry:
        """That of the batch's own has no story link yet."""
        if number >= self.first:
            return decode_entry(self._batch.entries[number - self.first])
        if number not in self._entries:
            self.load(np.array([number]))
        return self._entries[number]

    def are_distinct(self, event: int, number: int) -> bool:
        """By the fields of --distinct-by."""
        if not (ours := self._batch.events.distinct[event]):
            return False
        theirs = self.entry(number).distinct
        return are_distinct(np.frombuffer(ours, np.uint32), np.frombuffer(theirs, np.uint32))

    def tokens(self, number: int) -> Int64s:
        [columns] = self._pending.reader.columns(np.array([number]))
        return columns.texts.tokens

    def results(self, events: Int64s, numbers: Int64s, forgotten: Mapping[int, int]) -> Int64s:
        """A row for each pair: see relation.py. `forgotten` tells which event forgot a number."""
        codes = numbers * len(self._floors) + events
        new = np.flatnonzero(self._codes[np.searchsorted(self._codes, codes)] != codes)
        if len(new):
            new = new[np.argsort(codes[new])]
            at = np.searchsorted(self._codes, codes[new])
            compared = self._compare(events[new], numbers[new])
            self._results = np.insert(self._results, at, compared, 0)
            self._codes = np.insert(self._codes, at, codes[new])
        results: Int64s = self._results[np.searchsorted(self._codes, codes)]
        for row in np.flatnonzero(np.isin(numbers, list(forgotten))) if forgotten else ():
            if forgotten[numbers[row]] <= events[row]:
                results[row, RELATION] = UNAVAILABLE
        return results

    def _postings(self, keys: Uint64s) -> tuple[Int32s, Int64s, Int64s]:
        """After a rewind, those of events that are yet to be read must not fill an anchor."""
        indexes, numbers = self._pending.find_anchors(keys)
        not_rewound = indexes, numbers, np.empty(0, np.int64)
        if not self._unread:
            return not_rewound
        is_full = np.bincount(indexes, minlength=len(keys)) == ANCHOR_CAP
        crowded = is_full[indexes]
        if not self._due(np.unique(numbers[crowded])[-NEWEST_READ:]).any():
            return not_rewound
        full = np.flatnonzero(is_full).astype(np.int32)
        deep_indexes, deep_numbers = self._pending.find_anchors(keys[full], REWIND_CAP)
        indexes, numbers = (
            np.r_[indexes[~crowded], full[deep_indexes]],
            np.r_[numbers[~crowded], deep_numbers],
        )
        distinct, at = np.unique(numbers, return_inverse=True)
        return indexes, numbers, self._due(distinct)[at]

    def _decoded(self, numbers: list[int]) -> Iterator[Entry]:
        for encoded in self._pending.reader.encoded(numbers):
            yield without_text(decode_entry(encoded)) if encoded else FORGOTTEN

    def _due(self, numbers: Int64s) -> Int64s:
        """For each stored entry, how many of the batch's events were read before it or with it."""
        records, due = self._batch.events.records, []
        by_partition = defaultdict(list)
        for index, partition in enumerate(records.partitions):
            by_partition[partition].append(index)
        for entry in self._decoded(numbers.tolist()):
            partition, offset = parse_source(entry.source)
            unread = offset >= self._unread.get(partition, offset + 1)
            within = by_partition[partition] if unread else []
            before = bisect_right(within, offset, key=records.offsets.__getitem__)
            due.append(within[before - 1] + 1 if before else 0)
        return np.array(due, np.int64)

    def _compare(self, events: Int64s, numbers: Int64s) -> Int64s:
        """The pairs are in order of number."""
        results = np.full((len(events), WIDTH), UNAVAILABLE)
        times, unexpired = self._batch.columns.times[events], numbers >= self._floors[events]
        windows = self._windows[events]
        start, stored = np.searchsorted(numbers, [self._pending.clock.floor, self.first])
        distinct, indexes = np.unique(numbers[start:stored], return_inverse=True)
        for encoded in self._pending.reader.pieces(distinct):
            piece, end = _without_shingles(encoded), np.searchsorted(indexes, len(encoded))
            rows = slice(start, start + end)
            pairs = np.column_stack([events[rows], indexes[:end]])
            met = unexpired[rows] & (abs(times[rows] - piece.times[pairs[:, 1]]) <= windows[rows])
            met &= piece.fields[pairs[:, 1], SOURCE] != ABSENT  # or it was forgotten
            if self._unread:
                met &= self._read_before(pairs, piece)
            results[rows][met] = self._relate(pairs[met], piece)
            start, indexes = start + end, indexes[end:] - len(encoded)
        pairs = np.column_stack([events[stored:], numbers[stored:] - self.first])
        met = abs(times[stored:] - self._batch.columns.times[pairs[:, 1]]) <= windows[stored:]
        met &= unexpired[stored:]
        results[stored:][met] = self._relate(pairs[met], self._batch.columns)
        return results

    def _read_before(self, pairs: Int64s, piece: Columns) -> Bools:
        """After a rewind, the store knows events that the first reading of ours could not meet."""
        records, before = self._batch.events.records, np.ones(len(pairs), bool)
        for index, source in enumerate(piece.sources):
            partition, offset = parse_source(source or "")
            if offset >= self._unread.get(partition, offset + 1):
                for row in range(*np.searchsorted(pairs[:, 1], [index, index + 1])):
                    event = pairs[row, 0]
                    before[row] = (
                        records.partitions[event] != partition or records.offsets[event] > offset
                    )
        return before

    def _relate(self, pairs: Int64s, columns: Columns) -> Int64s:
        earlier = tokenised(columns.texts, columns.title_lengths)

        def read(part: slice) -> Int64s:
            return relate(pairs[part], self._own, earlier, self._batch.shingled)

        # Batches are judged one at a time, so other cores would wait meanwhile.
        return np.concatenate(on_two_threads(read, len(pairs), WORTH_A_THREAD))


def _without_shingles(encoded: Piece) -> Columns:
    column = ByteStrings.of(encoded)
    data, fields = column.data, locate_fields(column.data, column.spans)
    tokens, _, bounds = unpack_tokens(data, fields)
    links, operators = (unpack_words(data, fields, field) for field in (LINKS, OPERATORS))
    shingles = np.empty(0, np.uint32), np.zeros_like(bounds)
    return Columns(data, fields, Texts(*shingles, tokens, bounds, *links, *operators))
