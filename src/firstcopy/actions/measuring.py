"""Sets a take-down against the originals that are kept when it is asked for.

The result is recorded with it, so that every replica and every later run stops the same events.
"""

from collections.abc import Collection, Iterable
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from firstcopy.actions.common_wording import SharedWording, common_wording, overlaps
from firstcopy.actions.identity import Identity
from firstcopy.actions.takedown import Spared, TakeDown
from firstcopy.events.model import name_of
from firstcopy.matching.batch import Batch
from firstcopy.matching.containment import Text, passage
from firstcopy.signing.scheme import Scheme
from firstcopy.store.columns import Columns
from firstcopy.store.entry import decode_entry

LATEST = 20_000  # originals that are read, beside those that resemble it


class Measurement(NamedTuple):
    takedown: TakeDown
    common_share: float  # of its shingles
    shared_with: list[str]  # the originals that have those, by id or else by source


def unmeasured(
    batch: Batch, place: int, digest: str, story: str | None, id_is_label: bool
) -> TakeDown:
    events = batch.columns
    names = events.sources[place], digest, events.ids[place], events.scopes[place], story
    scheme = batch.shingled.scheme.fingerprint
    return TakeDown(*names, scheme, batch.entries[place], id_is_label=id_is_label)


def measured(
    takedown: TakeDown,
    originals: Iterable[Columns],
    taken_down: Collection[str],
    released: Collection[str],
) -> Measurement:
    """Originals that are `taken_down` too, or `released`, are no other stories.

    The first are given by source. The second are given by id, or by source.
    """
    scheme = Scheme.parse(takedown.scheme)
    text, least = Text.of(Columns.of([decode_entry(takedown.entry)], scheme), 0), passage(scheme)
    others: dict[str, SharedWording] = {}
    copies: dict[Spared, SharedWording] = {}
    for piece in originals:
        eligible = np.fromiter(map(takedown.scope.__eq__, piece.scopes), bool) & ~piece.tagged
        for place, overlap in overlaps(text, piece, eligible, least):
            source, id = piece.sources[place], None if takedown.id_is_label else piece.ids[place]
            if takedown.is_of(Identity(source), id) or source in taken_down:
                continue
            if source in released or id in released:
                copies[Spared(source, id, int(piece.contents[place]))] = overlap
            else:
                others[name_of(id, source)] = overlap
    common, shared_with = common_wording(text, others)
    enough = max(1, min(least, (~common).sum() / 2))
    spared = tuple(one for one, its in copies.items() if (its.ours & ~common).sum() >= enough)
    takedown = replace(takedown, common=text.shingles[common].tobytes(), spared=spared)
    return Measurement(takedown, float(common.mean()), shared_with)
