"""The table of changes: what lining two events up has left over, cut to the size of a change."""

import numpy as np

from firstcopy.kernels.compiling import Int64s, owning_routine, routine
from firstcopy.matching.rules.alignment import Span, span_at
from firstcopy.matching.rules.figures import continues, is_figure
from firstcopy.matching.rules.limits import (
    LONGEST_FIGURE,
    LONGEST_LIST,
    LONGEST_REPLACEMENT,
    LONGEST_SWAP,
)
from firstcopy.matching.rules.marks import REST, SHARED, TITLE, alike, breaks_before, words
from firstcopy.signing.traits import CAPITAL, CAPITALS, SENTENCE, kind

# A row is a span, as in alignment.py, and then its kind.
KIND = 4


@owning_routine
def table_of(ours: Int64s, theirs: Int64s, gaps: Int64s, spare_rows: int) -> tuple[Int64s, int]:
    """The table, with every kind still 0, and the count of its rows."""
    table, count, row = np.zeros((3 * len(gaps) + spare_rows, KIND + 1), np.int64), 0, 0
    while row < len(gaps):
        i0, i1, j0, j1 = span_at(gaps, row)
        if row + 1 < len(gaps) and _are_one_change(
            ours, span_at(gaps, row), span_at(gaps, row + 1)
        ):
            row += 1
            _, i1, _, j1 = span_at(gaps, row)
        row += 1
        i0, i1, j0, j1 = _widened(ours, theirs, _at_a_break(ours, theirs, (i0, i1, j0, j1)))
        if is_short(ours[i0:i1]) and is_short(theirs[j0:j1]):
            count = add_row(table, count, (i0, i1, j0, j1), 0)
            continue
        # Of a long change, only the rest of the sentence at each end is a replacement.
        (i2, i3), (j2, j3) = _whole_sentences(ours, i0, i1), _whole_sentences(theirs, j0, j1)
        for part in ((i0, i2, j0, j2), (i2, i3, j2, j3), (i3, i1, j3, j1)):
            if part[0] < part[1] or part[2] < part[3]:
                count = add_row(table, count, part, 0)
    return table, count


@routine
def add_row(table: Int64s, count: int, span: Span, found: int) -> int:
    """Gives the new count."""
    table[count, 0], table[count, 1], table[count, 2], table[count, 3] = span
    table[count, KIND] = found
    return count + 1


@routine
def is_short(tokens: Int64s) -> bool:
    """Whether they are a few words, or a list of names or figures."""
    if len(tokens) > LONGEST_LIST:
        return False
    listed = 0
    for token in tokens:
        listed += CAPITAL <= kind(token) <= CAPITALS or is_figure(token)
    return words(tokens) <= LONGEST_REPLACEMENT or 3 * listed >= 2 * len(tokens)


@routine
def _are_one_change(ours: Int64s, one: Span, other: Span) -> bool:
    """ "Alder to Birch" and "Birch to Cedar" line up as a cut and an addition."""
    between = other[0] - one[1]
    if not 0 < between == other[2] - one[3] <= LONGEST_SWAP or ours[one[1]] & TITLE:
        return False
    cut_first = one[0] == one[1] and other[2] == other[3]
    added_first = one[2] == one[3] and other[0] == other[1]
    return (cut_first or added_first) and _first_break(ours, one[1], other[0]) == other[0]


@routine
def _at_a_break(ours: Int64s, theirs: Int64s, span: Span) -> Span:
    """A sentence that one event lacks may begin like the next, and so be found a little late."""
    i0, i1, j0, j1 = span
    if (i0 == i1) == (j0 == j1):
        return span
    tokens, start, end = (ours, i0, i1) if i0 < i1 else (theirs, j0, j1)
    back = 0
    while back < min(i0, j0, end - start) and not breaks_before(tokens, start - back, SENTENCE):
        before = tokens[start - back - 1]
        if not (before & SHARED and alike(before, tokens[end - back - 1])):
            return span
        back += 1
    if not breaks_before(tokens, start - back, SENTENCE):
        return span
    for step in range(1, back + 1):
        tokens[start - step] &= ~SHARED
        tokens[end - step] |= SHARED
    return i0 - back, i1 - back, j0 - back, j1 - back


@routine
def _widened(ours: Int64s, theirs: Int64s, span: Span) -> Span:
    """A figure or a known phrase may begin or end in the shared wording."""
    i0, i1, j0, j1 = span
    while i0 and j0 and span[0] - i0 < LONGEST_FIGURE and _are_tied(ours, i0, theirs, j0):
        i0, j0 = i0 - 1, j0 - 1
        ours[i0], theirs[j0] = ours[i0] & ~SHARED, theirs[j0] & ~SHARED
    while i1 < len(ours) and j1 < len(theirs) and i1 - span[1] < LONGEST_FIGURE:
        if not _are_tied(ours, i1, theirs, j1):
            break
        ours[i1], theirs[j1] = ours[i1] & ~SHARED, theirs[j1] & ~SHARED
        i1, j1 = i1 + 1, j1 + 1
    return i0, i1, j0, j1


@routine
def _are_tied(ours: Int64s, i: int, theirs: Int64s, j: int) -> bool:
    """Whether either token belongs to the one before it."""
    tied = False
    for tokens, at in ((ours, i), (theirs, j)):
        tied |= at < len(tokens) and (tokens[at] & REST != 0 or continues(tokens, at))
    return tied


@routine
def _first_break(tokens: Int64s, start: int, end: int) -> int:
    while start < end and not breaks_before(tokens, start, SENTENCE):
        start += 1
    return start


@routine
def _whole_sentences(tokens: Int64s, start: int, end: int) -> tuple[int, int]:
    start = _first_break(tokens, start, end)
    while start < end and not breaks_before(tokens, end, SENTENCE):
        end -= 1
    return start, end
