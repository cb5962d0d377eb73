"""Fill a batch's pool. Of more stored text than there is room for, it gets a portion at a time."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from firstcopy.events.ids import id_space
from firstcopy.kernels.compiling import Bools, Int32s, Int64s, brief_kernel
from firstcopy.matching.batch import Batch
from firstcopy.matching.buckets import NOTHING
from firstcopy.matching.pool import (
    ALIVE,
    CONTENT,
    DIGEST,
    DIGEST_CHECK,
    DUE,
    FIGURES,
    FLOOR,
    ID_COLUMN,
    ID_SPACE,
    NUMBER,
    OLDER,
    PARTITION,
    PLACE,
    SCOPE,
    SIZE,
    SOURCE,
    TAGGED,
    TIME,
    TITLE_LENGTH,
    WIDTH,
    Pool,
)
from firstcopy.matching.portions import next_portion
from firstcopy.signing.traits import TOKEN_BYTES
from firstcopy.store.columns import FIRST_BAND, ID, Columns, Texts
from firstcopy.store.draft import Draft, Posted
from firstcopy.store.entry import FORGOTTEN, Entry, without_text
from firstcopy.store.rows import BUCKET_CAP

Offsets = Mapping[str, int]  # by partition


class Pooling:
    def __init__(
        self, batch: Batch, draft: Draft, floors: Int64s, unread: Offsets, table_input: bool
    ) -> None:
        own, buckets = len(batch.events), batch.buckets
        asking = np.flatnonzero(batch.id_columns != NOTHING)
        ids = buckets.of_events[asking, batch.id_columns[asking]]
        ids = ids[ids != NOTHING]
        posted = draft.find(buckets.keys, buckets.askers, ids)
        self._own, self._scheme, self._reader = own, batch.shingled.scheme, draft.reader

        self.table = table = np.zeros((own + len(posted.numbers), WIDTH), np.int64)
        _fill(table[:own], batch.columns)
        table[:own, NUMBER], table[own:, NUMBER] = draft.delta.end + np.arange(own), posted.numbers
        table[:own, FLOOR], table[:own, ID_COLUMN] = floors, batch.id_columns
        self.entries: list[Entry] = []  # the stored ones, perhaps without their text
        self._lengths = np.zeros((len(Texts._fields) // 2, len(table)), np.int64)
        stored = self._read(posted.numbers)
        if not table_input:
            _note_id_spaces(table, batch, self.entries, posted, ids)
        if unread:
            _note_rewind(table, batch, self.entries, unread)

        self.pool = Pool(
            table,
            batch.columns.texts,
            stored,
            buckets.of_events,
            heads=np.full(batch.keys.size, NOTHING, np.int32),
            links=np.empty((len(posted.places) + batch.keys.size, 2), np.int32),
            pairs=np.empty((batch.keys.shape[1] * BUCKET_CAP + len(table), 4), np.int64),
            counters=np.array([len(posted.places), 0, 0], np.int64),
        )
        _chain(self.pool.heads, self.pool.links, posted.keys, posted.places + own)

    def portions(self, window: int, threshold: float) -> Iterator[tuple[Pool, int]]:
        """A pool with the texts that the next events need, and where those events end.

        They must be judged before the next portion is asked for.
        """
        if not self._lengths.any():
            yield self.pool, self._own
            return
        sizes, end = self._lengths.max(axis=0) * TOKEN_BYTES, 0
        while end < self._own:
            wanted = np.zeros(len(self.table), bool)
            end = next_portion(self.pool, end, sizes, self._reader.room, window, threshold, wanted)
            yield self.pool._replace(stored=self._texts(wanted[self._own :])), end

    def _read(self, numbers: Int64s) -> Texts:
        """Fill the stored entries' rows. Gives their texts if they are of one piece, else none."""
        for piece in self._reader.pieces(numbers):
            start = self._own + len(self.entries)
            places, columns = slice(start, start + len(piece)), Columns.of(piece, self._scheme)
            _fill(self.table[places], columns)
            self.table[places, ALIVE] = [entry is not FORGOTTEN for entry in piece]
            if len(piece) == len(numbers):
                self.entries = piece
                return columns.texts
            self.entries += map(without_text, piece)
            self._lengths[:, places] = np.diff(columns.texts[1::2])
            del columns  # before the next is made
        return self._texts(np.zeros(len(numbers), bool))

    def _texts(self, wanted: Bools) -> Texts:
        """Those of the stored entries that are not wanted are empty."""
        bounds = np.zeros((len(self._lengths), len(wanted) + 1), np.int64)
        np.cumsum(self._lengths[:, self._own :] * wanted, axis=1, out=bounds[:, 1:])
        shingles, tokens, links, operators = bounds[:, -1]
        texts = Texts(
            np.empty(shingles, np.uint32), bounds[0],
            np.empty(tokens, np.int64), bounds[1],
            np.empty(links, np.uint32), bounds[2],
            np.empty(operators, np.uint32), bounds[3],
        )  # fmt: skip
        filled = [0] * len(bounds)
        for piece in self._reader.pieces(self.table[self._own :, NUMBER][wanted]):
            read = Columns.of(piece, self._scheme).texts
            parts: list[tuple[NDArray[Any], NDArray[Any]]] = [
                (texts.shingles, read.shingles[: read.shingle_bounds[-1]]),
                (texts.tokens, read.tokens),
                (texts.links, read.links),
                (texts.operators, read.operators),
            ]
            for kind, (whole, part) in enumerate(parts):
                whole[filled[kind] :][: len(part)] = part
                filled[kind] += len(part)
            del read, parts  # before the next piece is unpacked
        return texts


def _fill(table: Int64s, columns: Columns) -> None:
    table[:, TIME], table[:, SIZE] = columns.times, np.diff(columns.texts.shingle_bounds)
    table[:, TITLE_LENGTH], table[:, TAGGED] = columns.title_lengths, columns.tagged
    table[:, SCOPE] = np.fromiter(map(hash, columns.scopes), np.int64, len(table))
    table[:, SOURCE] = np.fromiter(map(hash, columns.sources), np.int64, len(table))
    table[:, CONTENT], table[:, FIGURES] = columns.contents.view(np.int64), columns.figures
    table[:, DIGEST : DIGEST_CHECK + 1] = columns.digests.view(np.int64)


def _note_id_spaces(
    table: Int64s, batch: Batch, stored: list[Entry], posted: Posted, asked: Int32s
) -> None:
    """Only where an id occurs twice, which few do."""
    own, sources = batch.buckets.of_events[:, ID:FIRST_BAND], batch.columns.sources
    counts = np.bincount(np.r_[own[own != NOTHING], posted.keys], minlength=1)
    repeated = asked[counts[asked] > 1]
    if not len(repeated):
        return
    for place in np.flatnonzero(np.isin(own, repeated).any(axis=1)).tolist():
        table[place, ID_SPACE] = hash(id_space(sources[place], batch.columns.ids[place]))
    for place in posted.places[np.isin(posted.keys, repeated)].tolist():
        table[len(own) + place, ID_SPACE] = hash(id_space(stored[place].source, stored[place].id))


def _note_rewind(table: Int64s, batch: Batch, stored: list[Entry], unread: Offsets) -> None:
    """Mark the stored entries whose records are yet to be read. Without a rewind there are none."""
    own = len(batch.events)
    ahead = [
        (place, partition, int(offset))
        for place, (partition, _, offset) in enumerate(
            (e.source.rpartition(":") for e in stored), own
        )
        if partition in unread and int(offset) >= unread[partition]
    ]
    if not ahead:
        return
    records, places = batch.events.records, defaultdict(list)
    for place, partition in enumerate(records.partitions):
        table[place, PARTITION] = hash(partition)
        places[partition].append(place)
    for place, partition, offset in ahead:
        within = places[partition]
        at = bisect_left(within, offset, key=records.offsets.__getitem__)
        table[place, PARTITION] = hash(partition)
        table[place, DUE] = within[at] if at < len(within) else own


@brief_kernel
def _chain(heads: Int32s, links: Int32s, buckets: Int32s, places: Int64s) -> None:
    """Link postings, given newest first, so that a bucket's head is its newest."""
    for link in range(len(places) - 1, -1, -1):
        links[link, PLACE], links[link, OLDER] = places[link], heads[buckets[link]]
        heads[buckets[link]] = link
