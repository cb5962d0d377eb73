"""Finds the wording of a text that other stories have too, such as a footer or a template.

An original that shares wording may also be the same story, as an excerpt or with a figure changed.
If that counted, it would disarm the block. So one alone counts only if it is plainly another story.

It is measured once, against the originals that are kept when the block is asked for, and recorded
with the block. So every replica and every later run stops the same events.
"""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from firstcopy.actions.identity import Identity
from firstcopy.actions.records import Spared, TakeDown
from firstcopy.events.ids import RELATED
from firstcopy.events.model import name_of
from firstcopy.kernels.compiling import Bools, Uint32s
from firstcopy.matching.batch import Batch
from firstcopy.matching.containment import ShingledText, passage, sieve_of
from firstcopy.signing.scheme import Scheme
from firstcopy.store.columns import Columns

TEMPLATE = 3  # originals that show wording to be a template, however little they differ
RARE = 0.2  # the share of those, at most, that fill a gap in the same way
MOST_UNEQUAL = 4  # how many times as much of its own one story may have as the other
CLOSEST = 100  # of a piece's originals, so many are read
LATEST = 20_000  # originals that are read, beside those that resemble it


class SharedWording(NamedTuple):
    """Between the text and an original."""

    ours: Bools  # for each shingle of the text, whether the original has it
    is_another_story: bool
    contains_or_is_contained: bool
    filling: Uint32s  # the original's own shingles: those amid the shared ones, if there are any

    @classmethod
    def of(cls, text: ShingledText, other: ShingledText, passage: int) -> "SharedWording":
        ours = np.isin(text.shingles, other.shingles)
        theirs = np.isin(other.shingles, text.shingles)
        less, more = sorted([int((~ours).sum()), int((~theirs).sum())])
        is_another = (
            not ours[:passage].any()
            and more <= MOST_UNEQUAL * less
            and _tells_its_own(ours[text.title :], passage)
            and _tells_its_own(theirs[other.title :], passage)
        )
        amid = np.logical_or.accumulate(theirs) & np.logical_or.accumulate(theirs[::-1])[::-1]
        filling = other.shingles[amid & ~theirs if (amid & ~theirs).any() else ~theirs]
        return cls(ours, is_another, less == 0, filling)


def overlaps(
    text: ShingledText, originals: Columns, eligible: Bools, passage: int
) -> Iterator[tuple[int, SharedWording]]:
    """By index, the eligible originals that share more with the text than stock phrases."""
    shingles, bounds = originals.texts[:2]
    sieve = sieve_of(text.shingles)
    hits = np.flatnonzero(sieve[shingles & len(sieve) - 1])
    hits = hits[np.isin(shingles[hits], text.shingles)]
    shared = np.diff(np.searchsorted(hits, bounds)) * eligible
    much = RELATED * np.minimum(np.diff(bounds), len(text.shingles))
    for index in np.argsort(-shared, kind="stable")[:CLOSEST].tolist():
        if shared[index] >= max(2, min(passage, much[index])):
            overlap = SharedWording.of(text, ShingledText.of(originals, index), passage)
            if shared[index] >= much[index] or _longest_run(overlap.ours) >= passage:
                yield index, overlap


def common_wording(text: ShingledText, found: dict[str, SharedWording]) -> tuple[Bools, list[str]]:
    """Which of its shingles are common, and the names of the originals that have those."""
    found = {name: one for name, one in found.items() if not one.contains_or_is_contained}
    counts, common = np.zeros(len(text.shingles), int), np.zeros(len(text.shingles), bool)
    for overlap in found.values():
        common |= overlap.ours & overlap.is_another_story
    # A template has gaps, which each story fills in its own way. Versions differ here and there.
    distinct = {one.filling.tobytes(): one for one in found.values()}.values()
    for overlap in distinct:
        counts += overlap.ours
    # Where the others agree with each other, the text has an edit of its own, and that is no gap.
    fillings = Counter(shingle for one in distinct for shingle in {*one.filling.tolist()})
    agreed = sum(count > counts.max() / 2 for count in fillings.values())
    has_gaps = (counts <= counts.max() * RARE).sum() - agreed >= 2
    template = (counts >= TEMPLATE) & has_gaps
    names = [n for n, one in found.items() if one.is_another_story or (one.ours & template).any()]
    return common | template, names


def _tells_its_own(shared: Bools, passage: int) -> bool:
    """What only follows the shared wording is a trailer, as each reprint has."""
    end = int(np.flatnonzero(shared).max(initial=0))
    return _longest_run(~shared[:end]) >= 1.5 * passage


def _longest_run(flags: Bools) -> int:
    edges = np.flatnonzero(np.diff(np.r_[False, flags, False]))
    return int((edges[1::2] - edges[::2]).max(initial=0))


class Measurement(NamedTuple):
    takedown: TakeDown
    common_share: float  # of its shingles
    shared_with: list[str]  # the originals that have those, by id or else by source


def unmeasured(
    batch: Batch, index: int, digest: str, story: str | None, id_is_label: bool
) -> TakeDown:
    events = batch.columns
    names = events.sources[index], digest, events.ids[index], events.scopes[index], story
    scheme = batch.shingled.scheme.fingerprint
    return TakeDown(*names, scheme, batch.entries[index], id_is_label=id_is_label)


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
    text, least = ShingledText.of(Columns.of([takedown.entry], scheme), 0), passage(scheme)
    others: dict[str, SharedWording] = {}
    copies: dict[Spared, SharedWording] = {}
    for piece in originals:
        eligible = (
            np.array([scope == takedown.scope for scope in piece.scopes], bool) & ~piece.tagged
        )
        for index, overlap in overlaps(text, piece, eligible, least):
            source, id = piece.sources[index], None if takedown.id_is_label else piece.ids[index]
            if takedown.is_of(Identity(source), id) or source in taken_down:
                continue
            if source in released or id in released:
                copies[Spared(source, id, int(piece.contents[index]))] = overlap
            else:
                others[name_of(id, source)] = overlap
    common, shared_with = common_wording(text, others)
    enough = max(1, min(least, (~common).sum() / 2))
    spared = tuple(one for one, its in copies.items() if (its.ours & ~common).sum() >= enough)
    takedown = replace(takedown, common=text.shingles[common].tobytes(), spared=spared)
    return Measurement(takedown, float(common.mean()), shared_with)
