"""Fill a batch's pool. If the stored texts do not all fit, it gets a chunk of them at a time."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Mapping

import numpy as np

from firstcopy.events.ids import id_space
from firstcopy.kernels.compiling import Bools, Int32s, Int64s, Uint32s, brief_kernel
from firstcopy.kernels.sets import SALT
from firstcopy.matching.batch import Batch
from firstcopy.matching.buckets import NOTHING
from firstcopy.matching.chunks import next_chunk
from firstcopy.matching.pool import (
    ALIVE,
    DUE,
    FLOOR,
    ID_SPACE,
    INDEX,
    LINKS,
    NUMBER,
    OLDER,
    PARTITION,
    PREFERENCE,
    Pool,
    rows_of_pool,
)
from firstcopy.matching.scopes import Scopes
from firstcopy.signing.signed import Texts
from firstcopy.store.columns import Columns
from firstcopy.store.entry import FORGOTTEN, EntryHead, amended, decode_head
from firstcopy.store.pending import PendingDelta, Posted
from firstcopy.store.rows import BUCKET_CAP, FIRST_BAND, ID

Offsets = Mapping[str, int]  # by partition

_NO_FIELDS = np.empty(0, np.uint32), np.empty(0, np.int64)


class CandidateLoader:
    def __init__(
        self,
        batch: Batch,
        pending: PendingDelta,
        floors: Int64s,
        unread: Offsets,
        scopes: Scopes,
    ) -> None:
        buckets = batch.buckets
        posted = pending.find(buckets.keys, buckets.askers, buckets.ids)
        self._own, self._scheme = len(batch.table), batch.shingled.scheme
        self._reader, self._scopes = pending.reader, scopes
        self._distinct = [batch.columns.distinct] if any(batch.events.distinct) else []
        # The batch's own, and then the stored ones, which may be without their text.
        self.entries: list[bytes | None] = [*batch.entries]
        self._sizes: list[int] = []  # of the stored ones, if their texts did not all fit
        nothing: tuple[Texts, list[Int64s]] = batch.columns.texts, []
        stored, rows = self._read(posted.numbers) if len(posted.numbers) else nothing
        distinct, distinct_bounds = _joined(self._distinct) if self._distinct else _NO_FIELDS
        self.pool = pool = Pool(
            np.concatenate([batch.table, *rows]),
            batch.columns.texts,
            stored,
            buckets.of_events,
            heads=np.empty(len(buckets.keys), np.int32),
            links=np.empty((len(posted.indexes) + batch.keys.size, 2), np.int32),
            pairs=np.empty((batch.keys.shape[1] * BUCKET_CAP + len(self.entries), 4), np.int64),
            counters=np.zeros(3, np.int64),
            distinct=distinct,
            distinct_bounds=distinct_bounds,
        )
        _start(pool.table, pool.heads, pool.links, pool.counters, pending.delta.end, floors, posted)
        if not scopes.rules.table_input and (buckets.shares_ids or len(posted.numbers)):
            self._note_id_spaces(batch, posted)
        if unread:
            self._note_rewind(batch, unread)

    def head(self, index: int) -> EntryHead:
        return decode_head(entry) if (entry := self.entries[index]) else FORGOTTEN

    def chunks(self) -> Iterator[tuple[Pool, int]]:
        """A pool with the texts that the next events need, and where those events end.

        They must be judged before the next chunk is asked for.
        """
        if not self._sizes:
            yield self.pool, self._own
            return
        sizes, end = np.array([0] * self._own + self._sizes), 0
        while end < self._own:
            wanted = np.zeros(len(sizes), bool)
            end = next_chunk(self.pool, end, sizes, self._reader.room, self._scopes.rules, wanted)
            yield self.pool._replace(stored=self._texts(wanted[self._own :])), end

    def _read(self, numbers: Int64s) -> tuple[Texts, list[Int64s]]:
        """The stored entries' texts, unless they are of several pieces, and their rows."""
        rows = []
        for piece in self._reader.pieces(numbers):
            columns = Columns.of(piece, self._scheme)
            rows.append(rows_of_pool(columns, SALT))
            if self._scopes.has_preferences:
                rows[-1][:, PREFERENCE] = self._scopes.preferences(columns)
            if self._distinct:
                self._distinct.append(columns.distinct)
            if len(piece) == len(numbers):
                self.entries += piece
                return columns.texts, rows
            self._sizes += [len(entry or b"") for entry in piece]
            self.entries += [entry and amended(entry, shingles=b"", tokens=b"") for entry in piece]
            del columns  # before the next is made
        return Columns.of([], self._scheme).texts, rows

    def _texts(self, wanted: Bools) -> Texts:
        """Those of the stored entries that are not wanted are empty."""
        entries = np.full(len(wanted), None)
        numbers = self.pool.table[self._own :, NUMBER][wanted].tolist()
        entries[wanted] = np.fromiter(self._reader.encoded(numbers), object, len(numbers))
        return Columns.of(entries.tolist(), self._scheme).texts

    def _note_id_spaces(self, batch: Batch, posted: Posted) -> None:
        """Only where an id occurs twice, which few do."""
        own, asked = batch.buckets.of_events[:, ID:FIRST_BAND], batch.buckets.ids
        counts = np.bincount(np.concatenate([own[own != NOTHING], posted.keys]), minlength=1)
        repeated = asked[counts[asked] > 1]
        if not len(repeated):
            return
        stored = self._own + posted.indexes[np.isin(posted.keys, repeated)]
        for index in np.flatnonzero(np.isin(own, repeated).any(axis=1)).tolist() + stored.tolist():
            head = self.head(index)
            self.pool.table[index, ID_SPACE] = hash(id_space(head.source, head.id))

    def _note_rewind(self, batch: Batch, unread: Offsets) -> None:
        """Mark the stored entries whose records are yet to be read, as after a rewind."""
        table, stored = self.pool.table, range(self._own, len(self.entries))
        sources = (self.head(index).source.rpartition(":") for index in stored)
        ahead = [
            (index, partition, int(offset))
            for index, (partition, _, offset) in zip(stored, sources, strict=True)
            if partition in unread and int(offset) >= unread[partition]
        ]
        if not ahead:
            return
        records, indexes = batch.events.records, defaultdict(list)
        for index, partition in enumerate(records.partitions):
            table[index, PARTITION] = hash(partition)
            indexes[partition].append(index)
        for index, partition, offset in ahead:
            within = indexes[partition]
            at = bisect_left(within, offset, key=records.offsets.__getitem__)
            table[index, PARTITION] = hash(partition)
            table[index, DUE] = within[at] if at < len(within) else self._own


def _joined(parts: list[tuple[Uint32s, Int64s]]) -> tuple[Uint32s, Int64s]:
    """Of words and their bounds."""
    sizes = np.concatenate([[0], *(np.diff(bounds) for _, bounds in parts)])
    return np.concatenate([words for words, _ in parts]), sizes.cumsum()


@brief_kernel
def _start(
    table: Int64s, heads: Int32s, links: Int32s, counters: Int64s, first: int, floors: Int64s,
    posted: Posted,
) -> None:  # fmt: skip
    """Number the rows, and link the postings so that a bucket's head is its newest."""
    own = len(floors)
    for event in range(own):
        table[event, NUMBER], table[event, FLOOR] = first + event, floors[event]
        table[event, ALIVE] = False  # until it is kept
    for stored in range(len(posted.numbers)):
        table[own + stored, NUMBER] = posted.numbers[stored]
    for bucket in range(len(heads)):
        heads[bucket] = NOTHING
    for link in range(len(posted.indexes) - 1, -1, -1):
        links[link, INDEX], links[link, OLDER] = (
            own + posted.indexes[link],
            heads[posted.keys[link]],
        )
        heads[posted.keys[link]] = link
    counters[LINKS] = len(posted.indexes)
