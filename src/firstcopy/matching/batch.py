"""Sign events: everything about a batch that can be worked out without the store."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from xxhash import xxh3_64_intdigest

from firstcopy.events.model import Event
from firstcopy.matching.buckets import Buckets, number_buckets
from firstcopy.matching.candidates import Signed
from firstcopy.signing.bands import Banding
from firstcopy.signing.shingler import Shingled, Shingler
from firstcopy.store.columns import ID, SCOPED_ID, Columns, as_times, joined, keys_of
from firstcopy.store.entry import Entry, encode_entry
from firstcopy.store.expiry import Sample


@dataclass(frozen=True)
class Batch:
    events: list[Event]
    shingled: Shingled
    keyed: Signed
    samples: list[Sample]  # for the expiry clock
    released: list[int]  # the places of such events

    @property
    def signed(self) -> int:
        """How many events had text to compare."""
        return int(np.count_nonzero(np.diff(self.shingled.bounds)))


def sign(events: list[Event], shingler: Shingler, banding: Banding, table: bool) -> Batch:
    shingled = shingler.shingle(
        [e.title if e.scope is not None and e.error is None else "" for e in events],
        [e.text if e.scope is not None and e.error is None else "" for e in events],
    )
    columns = Columns(
        [event.scope or "" for event in events],
        as_times([event.time for event in events]),
        shingled.digests,
        shingled.figures,
        *joined(shingled.outlines, np.uint16),
        shingled.shingles,
        shingled.bounds,
    )
    keys = keys_of(columns, [event.id for event in events], banding)
    id_columns = np.where(keys[:, SCOPED_ID].astype(bool) & (not table), SCOPED_ID, ID)
    buckets = Buckets(*number_buckets(keys, id_columns))
    keyed = Signed(_entries(events, shingled), columns, keys, id_columns, buckets)
    samples: list[Sample] = [
        (event.record.partition, event.time) if size and not event.released else None
        for event, size in zip(events, np.diff(shingled.bounds).tolist(), strict=True)
    ]
    released = [place for place, event in enumerate(events) if event.released]
    return Batch(events, shingled, keyed, samples, released)


def _entries(events: list[Event], shingled: Shingled) -> list[bytes]:
    """Encoded at once, while their parts are in the processor's cache. Few are read again."""
    hashes = shingled.shingles.tobytes()
    return [
        encode_entry(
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
        )
        for event, digest, figures, outline, (start, end) in zip(
            events,
            shingled.digests.view("V16").ravel().tolist(),
            shingled.figures.tolist(),
            shingled.outlines,
            pairwise((shingled.bounds * 4).tolist()),
            strict=True,
        )
    ]
