"""Tables of postings, and the buckets in them: runs of rows with one key.

Where pairs are wanted only across two sides, the events of the earlier side are `flipped`.
"""

from collections.abc import Iterator
from itertools import combinations, pairwise, product

import numpy as np
from xxhash import xxh3_64_intdigest

from firstcopy.kernels.compiling import Bools, Int64s, Uint64s
from firstcopy.kernels.hashing import avalanche
from firstcopy.matching.batch import Batch
from firstcopy.store.rows import BUCKET_CAP, FIRST_BAND

# The columns. EVENT is any number that finds the event's entry, and SIZE that entry's bytes.
KEY, EVENT, SIZE = range(3)
WIDTH = 3
BAND = 0xFF  # the bits of a key that say which band it is of


def band_postings(batch: Batch, events: Int64s, wanted: Bools) -> Int64s:
    """Those of the wanted events, one event after another."""
    keys = batch.keys[wanted, FIRST_BAND:].view(np.int64)
    sizes = np.fromiter(map(len, batch.entries), np.int64, len(events))
    table = np.empty((*keys.shape, WIDTH), np.int64)
    table[..., KEY] = keys & ~BAND | np.arange(keys.shape[1])
    table[..., EVENT], table[..., SIZE] = events[wanted, None], sizes[wanted, None]
    return table.reshape(-1, WIDTH)


def bands_in(batch: Batch) -> int:
    return int(batch.keys.shape[1] - FIRST_BAND)


def flipped(events: Int64s) -> Int64s:
    return ~events


def unflipped(events: Int64s) -> Int64s:
    return np.maximum(events, ~events)


def scrambled(values: Int64s) -> Uint64s:
    """To share values out evenly, whatever their pattern."""
    hashes: Uint64s = avalanche(values.view(np.uint64))  # type: ignore[arg-type, assignment]
    return hashes


def by_part(rows: Int64s, parts: Uint64s) -> Iterator[tuple[int, Int64s]]:
    """The rows of each part that has any."""
    order = np.argsort(parts)
    rows, parts = rows.take(order, axis=0), parts[order]
    for start, end in pairwise(bounds_of(parts.view(np.int64)).tolist()):
        yield int(parts[start]), rows[start:end]


def bounds_of(keys: Int64s) -> Int64s:
    """Of the runs of equal keys."""
    changes = np.ones(len(keys) + 1, np.bool_)
    changes[1:-1] = keys[1:] != keys[:-1]
    return np.flatnonzero(changes)


def buckets_in(postings: Int64s, across: bool = False) -> Int64s:
    """Those buckets that hold a pair, each in order of event."""
    order = np.argsort(postings[:, KEY])
    counts = np.diff(bounds_of(postings[:, KEY][order]))
    shared = postings[order[np.repeat(counts > 1, counts)]]
    shared = shared[np.lexsort((shared[:, EVENT], shared[:, KEY]))]
    bounds = bounds_of(shared[:, KEY])
    first, last = shared[bounds[:-1], EVENT], shared[bounds[1:] - 1, EVENT]
    paired = (first < 0) & (last >= 0) if across else first < last
    return shared.compress(np.repeat(paired, np.diff(bounds)), axis=0)


def firsts(buckets: Int64s) -> Int64s:
    """For each posting, its bucket's first event. Copies share many buckets, and mostly that."""
    bounds = bounds_of(buckets[:, KEY])
    return np.repeat(buckets[bounds[:-1], EVENT], np.diff(bounds))


def crowded(buckets: Int64s) -> Bools:
    """For each posting, whether its bucket is one of which the engine would see only a part."""
    counts = np.diff(bounds_of(buckets[:, KEY]))
    return np.repeat(counts > BUCKET_CAP, counts)


def each_bucket(buckets: Int64s) -> Iterator[Int64s]:
    return (buckets[start:end] for start, end in pairwise(bounds_of(buckets[:, KEY]).tolist()))


def heavy(buckets: Int64s, room: int) -> Bools:
    """For each posting, whether its bucket must be searched by itself."""
    bounds = bounds_of(buckets[:, KEY])
    weights = np.add.reduceat(buckets[:, SIZE], bounds[:-1])
    return crowded(buckets) | np.repeat(weights > room // 2, np.diff(bounds))


def bundles(buckets: Int64s, room: int) -> Iterator[Int64s]:
    """Buckets that are not `heavy`, as many together as there is room for their entries."""
    buckets = buckets[np.argsort(firsts(buckets), kind="stable")]
    bounds = bounds_of(buckets[:, KEY])
    turns = np.cumsum(buckets[:, SIZE])[bounds[:-1]] // (room // 2)
    return (buckets[start:end] for start, end in pairwise(bounds[bounds_of(turns)].tolist()))


def tiles(bucket: Int64s, room: int) -> Iterator[Int64s]:
    """Buckets whose entries there is room for, and that between them hold each pair once."""
    if bucket[:, SIZE].sum() <= room:
        yield bucket
        return
    earlier = bucket[:, EVENT] < 0
    if earlier.any():
        sides = product(_halves(bucket[earlier], room), _halves(bucket[~earlier], room))
        yield from map(np.concatenate, sides)
        return
    halves = _halves(bucket, room)
    yield from (half for half in halves if len(half) > 1)
    for one, other in combinations(halves, 2):
        tile = np.concatenate([one, other])
        tile[: len(one), EVENT] = flipped(one[:, EVENT])
        yield tile


def members_of(tile: Int64s) -> int | None:
    """A hash of the events of a tile that has only a few, which are then large ones.

    Long near copies make the same tile in most bands, and it need be read only once.
    """
    return xxh3_64_intdigest(tile[:, EVENT].tobytes()) >> 1 if len(tile) <= BUCKET_CAP else None


def _halves(bucket: Int64s, room: int) -> list[Int64s]:
    """Pieces that each take about half of the room."""
    return np.split(bucket, bounds_of(np.cumsum(bucket[:, SIZE]) // (room // 2))[1:-1])
