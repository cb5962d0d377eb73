"""Sign events: everything about a batch that can be worked out without the store."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from firstcopy.events.columnar import Events, indexes_of
from firstcopy.events.model import Event
from firstcopy.kernels.compiling import Bools, Int64s, Uint64s
from firstcopy.kernels.sets import SALT
from firstcopy.kernels.strings import Strings
from firstcopy.matching import codes
from firstcopy.matching.buckets import NOTHING, Buckets, number_buckets
from firstcopy.matching.pool import ID_COLUMN, SIZE, rows_of_pool
from firstcopy.signing.bands import Banding
from firstcopy.signing.shingler import Shingler
from firstcopy.signing.signed import Shingled
from firstcopy.store.anchors import anchors_of
from firstcopy.store.columns import Columns
from firstcopy.store.entry import amended, extended
from firstcopy.store.expiry import Sample
from firstcopy.store.rows import ID, Anchors


@dataclass(frozen=True)
class Batch:
    events: Events
    shingled: Shingled
    columns: Columns
    entries: list[bytes]  # encoded
    keys: Uint64s
    table: Int64s  # the events' rows of the pool
    reasons: Int64s  # what each event is by itself: see codes.py
    indexable: Bools  # whether it leaves an entry if it is kept
    any_scope: Bools  # whether its id counts in every scope
    buckets: Buckets
    samples: list[Sample]  # for the expiry clock
    anchors: Anchors | None  # with stories on
    erased: Sequence[int] = ()  # the numbers of entries to forget: see `Engine.erasure`
    purge: bool = False

    @property
    def has_text(self) -> Bools:
        found: Bools = self.table[:, SIZE] > 0
        return found

    def part(self, start: int, end: int) -> Self:
        own = slice(start, end)
        return type(self)(
            self.events[own], self.shingled.part(start, end), self.columns.part(start, end),
            self.entries[own], self.keys[own], self.table[own], self.reasons[own],
            self.indexable[own], self.any_scope[own],
            Buckets(*number_buckets(self.keys[own], self.table[own])), self.samples[own],
            self.anchors and self.anchors.take(np.arange(start, end)),
        )  # fmt: skip

    def withholding(self, indexes: Sequence[int]) -> Self:
        """These events take their numbers, but meet nothing and leave nothing."""
        reasons, indexable, samples = self.reasons.copy(), self.indexable.copy(), [*self.samples]
        for index in indexes:
            reasons[index], indexable[index], samples[index] = codes.WITHHELD, False, None
        return replace(self, reasons=reasons, indexable=indexable, samples=samples)


def sign(
    events: Events, shingler: Shingler, banding: Banding, table: bool,
    labels: Bools | None = None, stories: Bools | None = None,
) -> Batch:  # fmt: skip
    """With `table`, ids count across scopes.

    Of those marked in `labels`, only a delete looks for its id. Those in `stories` can be linked.
    """
    records, titles, texts, scopes = events.records, events.titles, events.texts, events.scopes
    if any(events.errors) or None in scopes:
        unread = indexes_of(events.errors) + indexes_of(scope is None for scope in scopes)
        titles, texts = (
            Strings.of(one).with_items(dict.fromkeys(unread, "")) for one in (titles, texts)
        )
        scopes = [scope or "" for scope in scopes]
    shingled = shingler.shingle(titles, texts, events.links, scopes)
    names = Strings.of(scopes), Strings.of(events.ids), Strings.of(records.sources)
    times = np.array(events.times, np.int64)
    hashes, linked = records.content_hashes(), stories is not None
    columns, entries = Columns.packed(times, names, hashes, shingled, linked)
    if any(events.origins) or any(events.distinct):
        entries = list(map(extended, entries, events.origins, events.distinct))
        columns = columns.with_entries(entries)
    if stories is not None and not stories.all():
        for index in (~stories).nonzero()[0].tolist():
            entries[index] = amended(entries[index], story_link=None)
        columns = columns.with_entries(entries)
    keys, rows = columns.keys(shingler.scheme, banding), rows_of_pool(columns, SALT)
    if table:
        rows[:, ID_COLUMN] = ID
    if labels is not None:
        rows[labels & (np.array(records.sizes) > 0), ID_COLUMN] = NOTHING

    reasons, indexable = np.zeros(len(rows), np.int64), rows[:, SIZE] > 0
    any_scope = np.full(len(rows), table)
    samples: list[Sample] = list(zip(records.partitions, events.times, strict=True))
    for index in indexes_of(events.released) if any(events.released) else ():
        reasons[index], samples[index] = codes.RELEASED, None
    for index in (~indexable).nonzero()[0].tolist():
        event = events[index]
        reasons[index], samples[index] = _without_text(event), None
        # A tombstone has no value from which to read a scope.
        any_scope[index] |= reasons[index] == codes.TOMBSTONE and event.scope is None
        # A key that is in clean must be known, text or no text, or its next value could be
        # set aside and leave this one standing.
        indexable[index] = table and reasons[index] == codes.UNCHECKED and event.id is not None
    return Batch(
        events, shingled, columns, entries, keys, rows, reasons, indexable, any_scope,
        Buckets(*number_buckets(keys, rows)), samples,
        None if stories is None else anchors_of(columns, stories),
    )  # fmt: skip


def _without_text(event: Event) -> int:
    if event.error is not None:
        return codes.ERROR
    if event.record.value is None:
        return codes.TOMBSTONE
    return codes.WITHHELD if event.text_withheld else codes.UNCHECKED
