"""Which field of --distinct-by keeps an event apart. No lineage says, so it is worked out again."""

import threading
from collections.abc import Sequence

import numpy as np
from msgspec import Struct

from firstcopy.events import paths
from firstcopy.events.columnar import Records
from firstcopy.events.decoder import open_format
from firstcopy.events.distinct import are_distinct
from firstcopy.events.inputs import settings_of
from firstcopy.events.model import Event
from firstcopy.events.values import as_unordered_label
from firstcopy.lineage.reader.base import RunReader
from firstcopy.lineage.similarity import SimilarityMeter
from firstcopy.matching.lineage import rounded
from firstcopy.matching.verdict import MATCHES
from firstcopy.signing.scheme import Scheme


class DistinctField(Struct):
    name: str
    before: str  # in the other event
    after: str


class KeptApart(Struct):
    """An earlier kept event that reaches the threshold, and has another value in these fields."""

    id: str | None
    source: str
    similarity: float
    fields: list[DistinctField]


def differ(ours: bytes, theirs: bytes) -> bool:
    """Of two events' hashes."""
    may_differ = bool(ours and theirs) and ours != theirs
    return may_differ and are_distinct(*(np.frombuffer(one, np.uint32) for one in (ours, theirs)))


def kept_apart(run: RunReader, events: Sequence[Event]) -> dict[str, KeptApart]:
    """By source, for those of these events that were: the most similar of such events."""
    events = [event for event in events if event.distinct]
    meter, scheme = SimilarityMeter(run.settings), Scheme.parse(run.settings.shingle).fingerprint
    closest: dict[str, tuple[float, Event, Event]] = {}
    for entries in run.entries("clean") if events else ():
        kept = [other for entry, other in run.decoded(entries) if entry.reason not in MATCHES]
        for event in events:
            own, source = run.settings.of_scope(event.scope), event.record.source
            pairs = [(event, other) for other in kept if _is_apart(run, event, other, own.window)]
            found = meter.similarities(scheme, pairs) if pairs else None
            for similarity, pair in zip(found or (), pairs, strict=False):
                if similarity >= own.threshold and similarity > closest.get(source, (0,))[0]:
                    closest[source] = rounded(similarity, own.threshold), *pair
    return {
        source: KeptApart(other.id, other.record.source, similarity, _fields(run, event, other))
        for source, (similarity, event, other) in closest.items()
    }


def _is_apart(run: RunReader, event: Event, other: Event, window: int) -> bool:
    return (
        other.scope == event.scope
        and differ(event.distinct, other.distinct)
        and abs(event.time - other.time) <= window
        and run.is_later(event, other)
        and not (event.id == other.id and run.versions.are_one(other, event))
    )


def _fields(run: RunReader, event: Event, other: Event) -> list[DistinctField]:
    names = run.settings.of_scope(event.scope).distinct_by

    def values(one: Event) -> list[str | None]:
        form = open_format(settings_of(one.record.partition, run.settings), threading.Event())
        columns = paths.column_reader(form, names)(Records.of([one.record]), {})
        return [as_unordered_label(column[0]) for column in columns]

    return [
        DistinctField(name, before, after)
        for name, before, after in zip(names, values(other), values(event), strict=True)
        if before is not None and after is not None and before != after
    ]
