"""How far two texts tell the same things, and in the same order, whatever their wording."""

from typing import NamedTuple

import numpy as np

from firstcopy.kernels.compiling import Int32s, Int64s, Uint32s, owning_routine, routine
from firstcopy.kernels.sets import find_slot, table_size
from firstcopy.signing.traits import LETTERS
from firstcopy.store.anchors import FIGURE, find_terms

# Beyond these, two texts count as having no order in common.
LEAST_SIMILAR = 0.13  # the Jaccard similarity of their terms
MOST_DISORDER = 0.2

OTHER_FIGURES = 3  # or more, if they are two thirds of all, make another event

MOST_TRIED = 12  # positions of one term in the original
BY_CHANCE = 2  # terms in one order
KNOWN_WEIGHT = 3  # a passage is our own while the original has under a quarter of its terms
_FIRST, _LAST, _MET = range(3)


class Overlap(NamedTuple):
    """Counts of terms: see store/anchors.py."""

    ours: int  # distinct, as are the next two
    theirs: int
    shared: int
    figures: int  # of ours
    own_figures: int  # as they are spelt
    sequence: int  # how many both have in one order, beyond chance
    in_order: float  # that, as a share of the shorter one
    disorder: float  # how far first mentions have moved: 0 for none, a third for a shuffle
    own_passage: int  # how far new terms outweigh known ones, where they do so most


@owning_routine
def overlap_of(ours: Int64s, theirs: Int64s, despite_figures: bool, salt: int) -> Overlap:
    """Of two texts' tokens. If ours has other figures, order is sought only `despite_figures`."""
    terms = np.empty(len(ours) + len(theirs) + 1, np.int64)
    middle = find_terms(ours, terms)
    end = middle + find_terms(theirs, terms[middle:])
    table = np.zeros(table_size(end // 2 + 1), np.uint32)
    notes = np.zeros((len(table), 3), np.int32)
    lists = np.empty((4, max(middle, end - middle) + 1), np.int32)
    return _overlap(terms, middle, end, table, notes, lists, despite_figures, salt)


@routine
def has_other_figures(figures: int, own_figures: int) -> bool:
    return own_figures >= max(OTHER_FIGURES, figures * 2 / 3)


@routine
def _overlap(
    terms: Int64s, middle: int, end: int, table: Uint32s, notes: Int32s, lists: Int32s,
    despite_figures: bool, salt: int,
) -> Overlap:  # fmt: skip
    """Positions among their terms count from 1."""
    ours, theirs = terms[:middle], terms[middle:end]
    earlier = lists[0]  # for each position, the one before it with the same term
    their_count = 0
    for position in range(1, len(theirs) + 1):
        term = np.uint32(theirs[position - 1] | 1)
        slot = find_slot(table, term, salt)
        first_time = table[slot] == 0
        their_count += first_time
        notes[slot, _FIRST] += position * first_time
        table[slot], earlier[position], notes[slot, _LAST] = term, notes[slot, _LAST], position

    lasts = lists[1, : len(ours)]  # for each of ours, their last position of it
    mentions = lists[2]  # their first of each shared term, in our order
    our_count = shared = figures = own_figures = longest = own = own_passage = 0
    for at in range(len(ours)):  # without branches, since each would be a coin toss
        term = np.uint32(ours[at] | 1)
        slot = find_slot(table, term, salt)
        last, first_time = int(np.int64(notes[slot, _LAST])), notes[slot, _MET] == 0
        table[slot], notes[slot, _MET] = term, 1
        our_count, lasts[at] = our_count + first_time, last
        figure = first_time & (ours[at] & LETTERS == FIGURE)
        figures, own_figures = figures + figure, own_figures + (figure & (last == 0))
        mentions[shared], shared = notes[slot, _FIRST], shared + (first_time & (last != 0))
        own = max(own + 1 - (KNOWN_WEIGHT + 1) * (last != 0), 0)
        own_passage = max(own_passage, own)

    endings, disorder = lists[3, : len(theirs) + 1], 1.0
    wanted = despite_figures or not has_other_figures(figures, own_figures)
    if wanted and shared >= LEAST_SIMILAR * (our_count + their_count - shared):
        disorder = _disorder(mentions[:shared], endings)
    if disorder <= MOST_DISORDER:
        for last in lasts:
            longest = _extend(endings, longest, earlier, int(np.int64(last)))
    sequence = max(longest - BY_CHANCE, 0)
    order = sequence / max(min(len(ours), len(theirs)), 1)
    return Overlap(
        our_count, their_count, shared, figures, own_figures, sequence, order, disorder, own_passage
    )


@routine
def _disorder(mentions: Int32s, ranks: Int32s) -> float:
    """Spearman's footrule. By rank, so that it is no matter what either has cut or added."""
    for position in range(len(ranks)):
        ranks[position] = 0
    for position in mentions:
        ranks[position] = 1
    for position in range(1, len(ranks)):
        ranks[position] += ranks[position - 1]
    moved = 0
    for rank in range(len(mentions)):
        moved += abs(ranks[mentions[rank]] - 1 - rank)
    return moved / max(len(mentions), 1) ** 2


@routine
def _extend(endings: Int32s, longest: int, earlier: Int32s, position: int) -> int:
    """A step of Hunt and Szymanski's. `endings`: where a sequence of each length first ends."""
    limit = longest  # positions only fall, and so do the lengths that they end
    for _ in range(MOST_TRIED):
        if not position:
            break
        low, count = 0, limit
        if limit and endings[limit - 1] < position:  # most terms go on where the last one ended
            low, count = limit, 0
        while count:
            half = count >> 1
            low += (count - half) * (endings[np.uint64(low + half)] < position)
            count = half
        endings[low], longest, limit = position, max(longest, low + 1), low
        position = int(np.int64(earlier[position]))
    return longest
