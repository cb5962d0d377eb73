"""How far two texts tell the same things, and in the same order, whatever their wording."""

from typing import NamedTuple

import numpy as np

from firstcopy.kernels.compiling import Int32s, Int64s, owning_routine, routine
from firstcopy.kernels.sets import find_slot, table_size
from firstcopy.signing.traits import LETTERS
from firstcopy.store.anchors import FIGURE, find_terms

# Beyond these, two texts count as having no order in common.
LEAST_SIMILAR = 0.13  # the Jaccard similarity of their terms
MOST_DISORDER = 0.2

MOST_TRIED = 12  # places of one term in the original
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
def terms_of(tokens: Int64s) -> Int64s:
    terms = np.empty(len(tokens) + 1, np.int64)
    return terms[: find_terms(tokens, terms)]


@owning_routine
def overlap_of(ours: Int64s, theirs: Int64s, salt: int) -> Overlap:
    table = np.zeros(table_size((len(ours) + len(theirs)) // 2 + 1), np.uint32)
    notes = np.zeros((len(table), 3), np.int32)  # places count from 1
    earlier = np.empty(len(theirs) + 1, np.int32)  # for each place, the last with its term
    their_count = 0
    for place in range(1, len(theirs) + 1):
        term = np.uint32(theirs[place - 1] | 1)
        slot = find_slot(table, term, salt)
        if not table[slot]:
            their_count, notes[slot, _FIRST] = their_count + 1, place
        table[slot], earlier[place], notes[slot, _LAST] = term, notes[slot, _LAST], place

    lasts = np.empty(len(ours), np.int32)  # for each of ours, their last place of it
    mentions = np.empty(their_count, np.int32)  # their first of each shared term, in our order
    our_count = shared = figures = own_figures = longest = own = own_passage = 0
    for at in range(len(ours)):
        term = np.uint32(ours[at] | 1)
        slot = find_slot(table, term, salt)
        last, first_time = int(np.int64(notes[slot, _LAST])), notes[slot, _MET] == 0
        table[slot], notes[slot, _MET] = term, 1
        our_count, lasts[at] = our_count + first_time, last
        figure = first_time and ours[at] & LETTERS == FIGURE
        figures, own_figures = figures + figure, own_figures + (figure and not last)
        if first_time and last:
            mentions[shared], shared = notes[slot, _FIRST], shared + 1
        own = max(own - KNOWN_WEIGHT, 0) if last else own + 1
        own_passage = max(own_passage, own)

    endings, disorder = np.empty(len(theirs) + 1, np.int32), 1.0
    if shared >= LEAST_SIMILAR * (our_count + their_count - shared):
        disorder = _disorder(mentions[:shared], endings)
    for place in lasts[: len(lasts) * (disorder <= MOST_DISORDER)]:
        longest = _extend(endings, longest, earlier, int(np.int64(place)))
    sequence = max(longest - BY_CHANCE, 0)
    order = sequence / max(min(len(ours), len(theirs)), 1)
    return Overlap(
        our_count, their_count, shared, figures, own_figures, sequence, order, disorder, own_passage
    )


@routine
def _disorder(mentions: Int32s, ranks: Int32s) -> float:
    """Spearman's footrule. By rank, so that it is no matter what either has cut or added."""
    for place in range(len(ranks)):
        ranks[place] = 0
    for place in mentions:
        ranks[place] = 1
    for place in range(1, len(ranks)):
        ranks[place] += ranks[place - 1]
    moved = 0
    for rank in range(len(mentions)):
        moved += abs(ranks[mentions[rank]] - 1 - rank)
    return moved / max(len(mentions), 1) ** 2


@routine
def _extend(endings: Int32s, longest: int, earlier: Int32s, place: int) -> int:
    """A step of Hunt and Szymanski's. `endings`: where a sequence of each length first ends."""
    for _ in range(MOST_TRIED):
        if not place:
            break
        low, high = 0, longest
        while low < high:
            middle = (low + high) >> 1
            low, high = (middle + 1, high) if endings[middle] < place else (low, middle)
        endings[low], longest = place, max(longest, low + 1)
        place = int(np.int64(earlier[place]))
    return longest
