"""On a compacted input, the duplicates of a deleted original are judged again, the best first.

Each duplicate leaves an entry without text, which is posted under the id of its original.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from msgspec import structs

from firstcopy.events.columnar import Events
from firstcopy.events.model import Event, parse_source
from firstcopy.kernels.compiling import Int32s, Int64s
from firstcopy.kernels.strings import Strings
from firstcopy.matching import codes
from firstcopy.matching.batch import Batch
from firstcopy.matching.scopes import preference
from firstcopy.matching.verdict import Verdict, Verdicts
from firstcopy.settings.engine import EngineSettings
from firstcopy.store.columns import keys_of_copies
from firstcopy.store.entry import Entry, amended, decode_entry, encode_entry, without_text
from firstcopy.store.pending import PendingDelta


class Promotion(NamedTuple):
    after: int  # the index of the tombstone that caused it
    event: Event
    verdict: Verdict
    was_replaced: bool


def with_promotions(
    events: Events, verdicts: Verdicts, promotions: Sequence[Promotion]
) -> tuple[Events, Verdicts]:
    """Each is put just after its tombstone, since a later record may have its key."""
    if not promotions:
        return events, verdicts
    all_events, all_verdicts = list(events), list(verdicts)
    for after, event, verdict, _ in reversed(promotions):
        all_events.insert(after + 1, event)
        all_verdicts.insert(after + 1, verdict)
    return Events.of(all_events), Verdicts.of(all_verdicts)


def as_waiting(entry: Entry, original: str, *, replaced: bool = False) -> bytes:
    """What is remembered of a copy of the original with that id."""
    fields = {"story_link": None, "tagged": True, "replaced": replaced or entry.replaced}
    return encode_entry(structs.replace(without_text(entry), copy_of=original, **fields))


def first_with_sequel(pending: PendingDelta, batch: Batch, verdicts: Verdicts) -> int | None:
    """The first event that replaces an original, or that deletes one which may have copies.

    What follows from it must be settled before the next event is judged.
    """
    found = (verdicts.codes == codes.PREFERRED).nonzero()[0][:1].tolist()
    if deletes := (verdicts.codes == codes.TOMBSTONE).nonzero()[0].tolist():
        ids = [batch.events.ids[index] or "" for index in deletes]
        with_stored_copies = set(_copies(pending, ids)[0].tolist())
        named = {one.id for one in verdicts.originals if one}
        found += [
            index
            for position, index in enumerate(deletes)
            if position in with_stored_copies or ids[position] in named
        ]
    return min(found, default=None)


def copies_of(pending: PendingDelta, id: str, settings: EngineSettings) -> list[Entry]:
    """Those of the best origin first, and then the earliest."""

    def rank(copy: Entry) -> tuple[int, int, str, int]:
        [prefer] = settings.by_scope("prefer", [copy.scope])
        partition, offset = parse_source(copy.source)
        return preference(prefer, copy.origin, partition), copy.time, partition, offset

    def latest(copy: Entry) -> Entry:
        """An event that was resent while it was an original waits under its own id."""
        others = _waiting_for(pending, copy.id) if copy.replaced and copy.id else ()
        return next((one for one in others if one.id == copy.id), copy)

    return sorted(map(latest, _waiting_for(pending, id)), key=rank)


def keep_replaced(pending: PendingDelta, batch: Batch, forgotten: dict[int, int]) -> None:
    """A record that is judged again is still retracted. `forgotten` is as the judge gives it."""
    encoded = pending.reader.encoded(list(forgotten))
    for index, entry in zip(forgotten.values(), encoded, strict=True):
        old = decode_entry(entry) if entry else None
        if old and old.replaced and old.copy_of and old.source == batch.columns.sources[index]:
            batch.entries[index] = amended(batch.entries[index], replaced=True)


def _waiting_for(pending: PendingDelta, id: str) -> list[Entry]:
    encoded = pending.reader.encoded(np.unique(_copies(pending, [id])[1]).tolist())
    return [one for one in map(decode_entry, filter(None, encoded)) if one.copy_of == id]


def _copies(pending: PendingDelta, ids: list[str]) -> tuple[Int32s, Int64s]:
    """For each, the position of its original among the ids, and its number. Some are forgotten."""
    every = np.arange(len(ids), dtype=np.int32)
    posted = pending.find(keys_of_copies(Strings.of(ids)), every, every)
    return posted.keys, posted.numbers[posted.indexes]
