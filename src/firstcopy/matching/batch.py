"""Sign events: everything about a batch that can be worked out without the store."""

from dataclasses import dataclass
from itertools import pairwise, repeat

import numpy as np
from xxhash import xxh3_64_intdigest

from firstcopy.events.model import Event
from firstcopy.kernels.compiling import Bytes, Int64s, Uint64s
from firstcopy.matching.buckets import Buckets, number_buckets
from firstcopy.signing.bands import Banding
from firstcopy.signing.shingler import Shingled, Shingler
from firstcopy.signing.traits import TOKEN_BYTES, pack
from firstcopy.store.columns import ID, SCOPED_ID, Columns, Texts, as_times, joined, keys_of
from firstcopy.store.entry import Entry, encode_entry
from firstcopy.store.expiry import Sample


@dataclass(frozen=True)
class Batch:
    events: list[Event]
    shingled: Shingled
    columns: Columns
    entries: list[bytes]  # encoded
    keys: Uint64s
    id_columns: Int64s  # under which key each looks for an earlier version
    buckets: Buckets
    samples: list[Sample]  # for the expiry clock

    @property
    def signed(self) -> int:
        """How many events had text to compare."""
        return int(np.count_nonzero(np.diff(self.shingled.bounds)))


def sign(events: list[Event], shingler: Shingler, banding: Banding, table: bool) -> Batch:
    shingled = shingler.shingle(
        [e.title if e.scope is not None and e.error is None else "" for e in events],
        [e.text if e.scope is not None and e.error is None else "" for e in events],
        [event.links for event in events],
    )
    token_bounds = shingled.token_bounds[::2].copy()
    links = joined(shingled.links, np.uint32)
    columns = Columns(
        [event.scope or "" for event in events],
        [event.id for event in events],
        [f"{event.record.partition}:{event.record.offset}" for event in events],
        as_times([event.time for event in events]),
        np.array([xxh3_64_intdigest(event.record.value or b"") for event in events], np.uint64),
        shingled.digests,
        shingled.figures,
        shingled.token_bounds[1::2] - token_bounds[:-1],
        Texts(shingled.shingles, shingled.bounds, shingled.tokens, token_bounds, *links),
    )
    keys = keys_of(columns, shingler.scheme, banding)
    id_columns = np.where(keys[:, SCOPED_ID].astype(bool) & (not table), SCOPED_ID, ID)
    buckets = Buckets(*number_buckets(keys, id_columns))
    samples: list[Sample] = [
        (event.record.partition, event.time) if size and not event.released else None
        for event, size in zip(events, np.diff(shingled.bounds).tolist(), strict=True)
    ]
    entries = _entries(events, columns, shingled)
    return Batch(events, shingled, columns, entries, keys, id_columns, buckets, samples)


def _entries(events: list[Event], columns: Columns, shingled: Shingled) -> list[bytes]:
    """Encoded at once, while their parts are in the processor's cache. Few are read again."""
    texts = columns.texts
    shingles = (
        repeat(b"")
        if shingled.scheme.follows_from_tokens
        else _pieces(texts.shingles.view(np.uint8), texts.shingle_bounds * 4)
    )
    entries = map(
        Entry,
        [event.time for event in events],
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
    )
    return list(map(encode_entry, entries))


def _pieces(whole: Bytes, bounds: Int64s) -> list[bytes]:
    data = whole.tobytes()
    return [data[start:end] for start, end in pairwise(bounds.tolist())]
