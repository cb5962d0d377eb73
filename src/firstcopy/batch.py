"""Sign events: everything about a batch that can be worked out without the store."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from xxhash import xxh3_64_intdigest

from firstcopy.events.model import Event
from firstcopy.index.buckets import Buckets, number_buckets
from firstcopy.index.candidates import Signed
from firstcopy.index.entry import ID, SCOPED_ID, Entry, keys_of
from firstcopy.signing.bands import Banding
from firstcopy.signing.shingler import Shingled, Shingler


@dataclass(frozen=True)
class Batch:
    events: list[Event]
    shingled: Shingled
    keyed: Signed

    @property
    def signed(self) -> int:
        """How many events had text to compare."""
        return int(np.count_nonzero(np.diff(self.shingled.bounds)))


def sign(events: list[Event], shingler: Shingler, banding: Banding, table: bool) -> Batch:
    comparable = [event.scope is not None and event.error is None for event in events]
    shingled = shingler.shingle(
        [event.title if ok else "" for event, ok in zip(events, comparable, strict=True)],
        [event.text if ok else "" for event, ok in zip(events, comparable, strict=True)],
    )
    hashes = shingled.shingles.tobytes()
    entries = [
        Entry(
            event.time,
            event.scope or "",
            event.id,
            f"{event.record.partition}:{event.record.offset}",
            xxh3_64_intdigest(event.record.value or b""),
            digest,
            figures,
            outline,
            hashes[start:end],
        )
        for event, digest, figures, outline, (start, end) in zip(
            events,
            shingled.digests,
            shingled.figures,
            shingled.outlines,
            pairwise((shingled.bounds * 4).tolist()),
            strict=True,
        )
    ]
    keys = keys_of(entries, shingled.shingles, shingled.bounds, banding)
    id_columns = np.where(keys[:, SCOPED_ID].astype(bool) & (not table), SCOPED_ID, ID)
    buckets = Buckets(*number_buckets(keys, id_columns))
    keyed = Signed(entries, shingled.shingles, shingled.bounds, keys, id_columns, buckets)
    return Batch(events, shingled, keyed)
