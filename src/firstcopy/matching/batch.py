"""Sign events: everything about a batch that can be worked out without the store."""

from dataclasses import dataclass
from itertools import pairwise, repeat
from operator import is_

import numpy as np
from xxhash import xxh3_64_intdigest

from firstcopy.events.columnar import Events, places
from firstcopy.kernels.compiling import Bytes, Int64s, Uint64s
from firstcopy.matching.buckets import NOTHING, Buckets, number_buckets
from firstcopy.signing.bands import Banding
from firstcopy.signing.shingler import Shingled, Shingler
from firstcopy.signing.traits import TOKEN_BYTES, pack
from firstcopy.store.columns import ID, SCOPED_ID, Columns, Texts, as_times, joined, keys_of
from firstcopy.store.entry import Entry, Kin, encode_entry
from firstcopy.store.expiry import Sample
from firstcopy.store.rows import Anchors


@dataclass(frozen=True)
class Batch:
    events: Events
    shingled: Shingled
    columns: Columns
    entries: list[bytes]  # encoded
    keys: Uint64s
    id_columns: Int64s  # under which key each looks for an earlier version, or NOTHING
    buckets: Buckets
    samples: list[Sample]  # for the expiry clock
    anchors: Anchors | None = None  # with stories on

    @property
    def signed(self) -> int:
        """How many events had text to compare."""
        return int(np.count_nonzero(np.diff(self.shingled.bounds)))


def sign(
    events: Events, shingler: Shingler, banding: Banding, table: bool, labels: bool = False,
    kin: Kin | None = None,
) -> Batch:  # fmt: skip
    """With `labels`, only a delete looks for its id. Each entry gets the `kin`."""
    records, titles, texts = events.records, events.titles.copy(), events.texts.copy()
    for place in places(events.errors) + places(map(is_, events.scopes, repeat(None))):
        titles[place] = texts[place] = ""
    shingled = shingler.shingle(titles, texts, events.links)
    token_bounds = shingled.token_bounds[::2].copy()
    links = joined(shingled.links, np.uint32)
    operators = shingled.operators, shingled.operator_bounds
    columns = Columns(
        [scope or "" for scope in events.scopes],
        events.ids,
        records.sources,
        as_times(events.times),
        np.array(list(map(xxh3_64_intdigest, events.contents)), np.uint64),
        shingled.digests,
        shingled.figures,
        shingled.token_bounds[1::2] - token_bounds[:-1],
        np.zeros(len(events), bool),
        Texts(
            shingled.shingles, shingled.bounds, shingled.tokens, token_bounds, *links, *operators
        ),
    )
    keys = keys_of(columns, shingler.scheme, banding)
    id_columns = np.where(keys[:, SCOPED_ID].astype(bool) & (not table), SCOPED_ID, ID)
    if labels:
        id_columns[np.array(records.sizes) > 0] = NOTHING
    buckets = Buckets(*number_buckets(keys, id_columns))
    samples: list[Sample] = list(zip(records.partitions, events.times, strict=True))
    for place in np.flatnonzero(np.diff(shingled.bounds) == 0).tolist() + places(events.released):
        samples[place] = None
    entries = _entries(events, columns, shingled, kin)
    return Batch(events, shingled, columns, entries, keys, id_columns, buckets, samples)


def _entries(events: Events, columns: Columns, shingled: Shingled, kin: Kin | None) -> list[bytes]:
    """Encoded at once, while their parts are in the processor's cache. Few are read again."""
    texts = columns.texts
    shingles = (
        repeat(b"")
        if shingled.scheme.follows_from_tokens
        else _pieces(texts.shingles.view(np.uint8), texts.shingle_bounds * 4)
    )
    entries = map(
        Entry,
        events.times,
        columns.scopes,
        columns.ids,
        columns.sources,
        columns.contents.tolist(),
        columns.digests.view("V16").ravel().tolist(),
        columns.figures.tolist(),
        repeat(b""),
        shingles,
        _pieces(pack(texts.tokens), texts.token_bounds * TOKEN_BYTES),
        columns.title_lengths.tolist(),
        shingled.links,
        repeat(kin),
        _pieces(texts.operators.view(np.uint8), texts.operator_bounds * 4),
    )
    return [encode_entry(entry) for entry in entries]  # `map` would keep the GIL from the judge


def _pieces(whole: Bytes, bounds: Int64s) -> list[bytes]:
    data = whole.tobytes()
    return [data[start:end] for start, end in pairwise(bounds.tolist())]
