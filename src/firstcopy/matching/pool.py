"""A batch's events and the stored entries that they may resemble, as arrays for the kernels.

Both share one set of buckets, so an event meets the same candidates wherever a batch ends.
"""

from typing import NamedTuple

import numpy as np

from firstcopy.kernels.compiling import Int32s, Int64s, Uint32s, brief_kernel
from firstcopy.kernels.routines import owning_routine
from firstcopy.matching.batch import Batch
from firstcopy.matching.buckets import NOTHING
from firstcopy.store.columns import Columns, Texts
from firstcopy.store.entry import FORGOTTEN
from firstcopy.store.rows import BUCKET_CAP
from firstcopy.store.store import Posted

# The columns of the pool's table. SCOPE, SOURCE and PARTITION are hashes that no one stores.
(
    NUMBER, TIME, SIZE, ALIVE, VOTES, FLOOR, ID_COLUMN, TITLE_LENGTH,
    SCOPE, SOURCE, CONTENT, DIGEST, DIGEST_CHECK, FIGURES, PARTITION, OFFSET,
) = range(16)  # fmt: skip
# A link of a bucket's chain has a place in the pool, and the next link.
PLACE, OLDER = range(2)
# The counters.
LINKS, CAPPED_BUCKETS, CAPPED_COMPARISONS = range(3)


class Pool(NamedTuple):
    """The batch's own entries have the first places, in order. The stored ones follow."""

    table: Int64s
    own: Texts
    stored: Texts
    buckets: Int32s  # of the batch's own
    heads: Int32s  # each bucket's newest link
    links: Int32s
    pairs: Int64s  # of the event that is being judged: see candidates.py
    counters: Int64s


def make_pool(batch: Batch, posted: Posted, first: int, floors: Int64s) -> Pool:
    """`first` is the number of the batch's first event."""
    own, stored = len(batch.events), Columns.of(posted.entries, batch.shingled.scheme)
    table = np.zeros((own + len(posted.entries), 16), np.int64)
    _fill(table[:own], batch.columns)
    _fill(table[own:], stored)
    table[:own, NUMBER], table[own:, NUMBER] = first + np.arange(own), posted.numbers
    table[own:, ALIVE] = [entry is not FORGOTTEN for entry in posted.entries]
    table[:own, FLOOR], table[:own, ID_COLUMN] = floors, batch.id_columns
    _note_offsets(table, batch, stored.sources)

    pool = Pool(
        table,
        batch.columns.texts,
        stored.texts,
        batch.buckets.of_events,
        heads=np.full(batch.keys.size, NOTHING, np.int32),
        links=np.empty((len(posted.places) + batch.keys.size, 2), np.int32),
        pairs=np.empty((batch.keys.shape[1] * BUCKET_CAP, 3), np.int64),
        counters=np.array([len(posted.places), 0, 0], np.int64),
    )
    _chain(pool.heads, pool.links, posted.keys, posted.places + own)
    return pool


def _fill(table: Int64s, columns: Columns) -> None:
    table[:, TIME], table[:, SIZE] = columns.times, np.diff(columns.texts.shingle_bounds)
    table[:, TITLE_LENGTH] = columns.title_lengths
    table[:, SCOPE] = np.fromiter(map(hash, columns.scopes), np.int64, len(table))
    table[:, SOURCE] = np.fromiter(map(hash, columns.sources), np.int64, len(table))
    table[:, CONTENT], table[:, FIGURES] = columns.contents.view(np.int64), columns.figures
    table[:, DIGEST : DIGEST_CHECK + 1] = columns.digests.view(np.int64)


def _note_offsets(table: Int64s, batch: Batch, stored_sources: list[str]) -> None:
    """Only on Kafka. The next file of the same name is no rewind, though it counts from 1 again."""
    records = [event.record for event in batch.events]
    if not records or records[0].timestamp is None:
        return
    places = [source.rpartition(":") for source in stored_sources]
    table[:, PARTITION] = [hash(r.partition) for r in records] + [hash(p[0]) for p in places]
    table[:, OFFSET] = [record.offset for record in records] + [int(p[2] or 0) for p in places]


@brief_kernel
def _chain(heads: Int32s, links: Int32s, buckets: Int32s, places: Int64s) -> None:
    """Link postings, given newest first, so that a bucket's head is its newest."""
    for link in range(len(places) - 1, -1, -1):
        links[link, PLACE], links[link, OLDER] = places[link], heads[buckets[link]]
        heads[buckets[link]] = link


@owning_routine
def _texts(own: Texts, stored: Texts, place: int) -> tuple[Texts, int]:
    count = len(own.shingle_bounds) - 1
    return (own, place) if place < count else (stored, place - count)


@owning_routine
def shingles_at(own: Texts, stored: Texts, place: int) -> Uint32s:
    texts, at = _texts(own, stored, place)
    return texts.shingles[texts.shingle_bounds[at] : texts.shingle_bounds[at + 1]]


@owning_routine
def tokens_at(own: Texts, stored: Texts, place: int) -> Int64s:
    texts, at = _texts(own, stored, place)
    return texts.tokens[texts.token_bounds[at] : texts.token_bounds[at + 1]]


@owning_routine
def links_at(own: Texts, stored: Texts, place: int) -> Uint32s:
    texts, at = _texts(own, stored, place)
    return texts.links[texts.link_bounds[at] : texts.link_bounds[at + 1]]
