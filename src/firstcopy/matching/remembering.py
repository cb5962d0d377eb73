"""What a judged batch adds to the delta."""

from collections.abc import Iterable, Sequence

import numpy as np

from firstcopy.events.columnar import picked
from firstcopy.events.model import name_of
from firstcopy.kernels.compiling import Bools, Int64s
from firstcopy.kernels.strings import Strings
from firstcopy.matching.batch import Batch
from firstcopy.matching.pool import WAITING
from firstcopy.matching.promotion import as_waiting
from firstcopy.matching.verdict import Original
from firstcopy.store import rows
from firstcopy.store.columns import keys_of_copies
from firstcopy.store.entry import StoryLink, amended, decode_entry
from firstcopy.store.pending import PendingDelta
from firstcopy.store.rows import EXACT, FIRST_BAND, NO_KEY


def remember(
    pending: PendingDelta, batch: Batch, kept: Bools, tagged: Int64s,
    originals: Sequence[Original | None], story_links: dict[int, StoryLink],
    forgotten: Iterable[int],
) -> None:  # fmt: skip
    """With stories on, a kept event that has no story link starts a story."""
    indexes = np.logical_or(kept, tagged).nonzero()[0]
    entries, keys = picked(batch.entries, indexes.tolist()), batch.keys.take(indexes, axis=0)
    anchors = batch.anchors and batch.anchors.take(indexes)
    for at in np.flatnonzero(np.isin(indexes, list(story_links))).tolist() if story_links else ():
        entries[at] = amended(entries[at], story_link=story_links[indexes[at]])
    if len(duplicates := tagged[indexes].nonzero()[0]):
        # A tagged duplicate is no original, so its wording must not lead to it.
        keys[duplicates, EXACT] = keys[duplicates, FIRST_BAND:] = NO_KEY
        if anchors:
            anchors.ends[duplicates] = anchors.starts[duplicates]
        waiting = {}
        for at in duplicates.tolist():
            if tagged[indexes[at]] == WAITING and (original := originals[indexes[at]]):
                waiting[at] = name_of(original.id, original.source)
                entries[at] = as_waiting(decode_entry(entries[at]), waiting[at])
            else:
                entries[at] = amended(entries[at], story_link=None, tagged=True)
        if waiting:
            keys[list(waiting), EXACT] = keys_of_copies(Strings.of(list(waiting.values())))
    numbers = indexes + pending.delta.end
    postings = rows.rows_of(keys, numbers, anchors)
    pending.add(len(batch.entries), numbers, entries, postings, list(forgotten))


def remember_entry(pending: PendingDelta, entry: bytes) -> None:
    numbers = np.array([pending.delta.end])
    pending.add(1, numbers, [entry], pending.reader.postings_of(numbers, [entry]), [])
