"""Whether a change within the shared wording replaces a fact."""

from firstcopy.kernels.compiling import Int64s
from firstcopy.kernels.routines import routine
from firstcopy.matching.rules.alignment import (
    FEW_CHANGES,
    LONGEST_REPLACEMENT,
    LONGEST_SWAP,
    Change,
)
from firstcopy.matching.rules.asides import is_aside
from firstcopy.matching.rules.figures import continues, has_own_figure, is_figure, is_same_range
from firstcopy.matching.rules.kinds import FIGURE, NAME, NEGATED, NO_DIFFERENCE, TERM
from firstcopy.matching.rules.marks import (
    CALENDAR,
    CONTRAST,
    KNOWN,
    MEMBER_BITS,
    MOVED,
    NEGATION,
    PLAIN,
    REST,
    SHARED,
    TITLE,
    alike,
    sense,
    value,
    words,
)
from firstcopy.matching.rules.names import replaces_name, swaps_caseless_word
from firstcopy.matching.rules.spelling import (
    Spelling,
    is_cut_short,
    is_mistyped,
    is_respaced,
    negated_by_affix,
)
from firstcopy.signing.scheme import WORD_WIDTH
from firstcopy.signing.traits import (
    CAPITAL,
    CAPITALS,
    CURRENCY,
    DASH,
    LETTERS,
    SENTENCE,
    gap,
    kind,
    width,
)

# In words.
LEAST_CONTEXT = 3  # shared, on the two sides of a change together
LONGEST_LIST = 200  # tokens


@routine
def is_swapped_figure(ours: Int64s, theirs: Int64s, change: Change) -> bool:
    """The commonest difference by far, and one that needs no look at the rest of the texts."""
    i0, i1, j0, j1 = change
    if i1 - i0 != j1 - j0 or not 0 < i1 - i0 <= LONGEST_REPLACEMENT:
        return False
    for at in range(i1 - i0):
        one, other = ours[i0 + at], theirs[j0 + at]
        if not alike(one, other) and not (is_figure(one) and is_figure(other)):
            return False
    if not _counts(ours, theirs, change):
        return False
    for at in range(i1 - i0):
        if has_own_figure(ours, i0 + at, i0 + at + 1, theirs, j0 + at, j0 + at + 1, 0):
            return True
    return False


@routine
def replaced_fact(
    ours: Int64s, theirs: Int64s, changes: Int64s, spelling: Spelling
) -> tuple[int, int, int]:
    """One of kinds.py, and the bounds of our tokens that show it."""
    for first in range(len(changes)):
        # "Alder to Birch" and "Birch to Cedar" line up as a cut and an addition.
        for last in range(first, first + 1 + _runs_on(ours, changes, first)):
            change = changes[first, 0], changes[last, 1], changes[first, 2], changes[last, 3]
            found = _replaced(ours, theirs, change, spelling, len(changes))
            if found:
                return found, change[0], change[1]
    return NO_DIFFERENCE, 0, 0


@routine
def _runs_on(ours: Int64s, changes: Int64s, row: int) -> bool:
    if row + 1 == len(changes) or len(changes) > FEW_CHANGES:
        return False
    end, start = changes[row, 1], changes[row + 1, 0]
    close = 0 < start - end == changes[row + 1, 2] - changes[row, 3] <= LONGEST_SWAP
    return close and not ours[end] & TITLE and _first_break(ours, end, start) == start


@routine
def _replaced(
    ours: Int64s, theirs: Int64s, change: Change, spelling: Spelling, changes: int
) -> int:
    """Of a long change, only the rest of the sentence at each end is a replacement."""
    i0, i1, j0, j1 = change
    whole = _is_short(ours[i0:i1]) and _is_short(theirs[j0:j1])
    head = (i0, _first_break(ours, i0, i1), j0, _first_break(theirs, j0, j1))
    tail = (_last_break(ours, i0, i1), i1, _last_break(theirs, j0, j1), j1)
    for place, part in enumerate((change, head, tail)):
        if place and part == change:
            continue
        short = _is_short(ours[part[0] : part[1]]) and _is_short(theirs[part[2] : part[3]])
        if short and (not place or not whole) and _counts(ours, theirs, part):
            found = _difference(ours, theirs, part, spelling, changes)
            if found:
                return found
    return NO_DIFFERENCE


@routine
def _first_break(tokens: Int64s, start: int, end: int) -> int:
    while start < end and gap(tokens[start]) < SENTENCE:
        start += 1
    return start


@routine
def _last_break(tokens: Int64s, start: int, end: int) -> int:
    while start < end < len(tokens) and gap(tokens[end]) < SENTENCE:
        end -= 1
    return end


@routine
def _is_short(tokens: Int64s) -> bool:
    if len(tokens) > LONGEST_LIST:
        return False
    listed = 0
    for token in tokens:
        listed += CAPITAL <= kind(token) <= CAPITALS or is_figure(token)
    return words(tokens) <= LONGEST_REPLACEMENT or 3 * listed >= 2 * len(tokens)


@routine
def _counts(ours: Int64s, theirs: Int64s, change: Change) -> bool:
    """Whether it is within shared wording, and not in a byline or the like."""
    i0, i1, j0, j1 = change
    before, after = _context(ours, theirs, i0 - 1, j0 - 1, -1), _context(ours, theirs, i1, j1, 1)
    in_title = (i0 < i1 and ours[i0] & TITLE) or (j0 < j1 and theirs[j0] & TITLE)
    if not in_title:
        runs_in = before and (i0 == i1 or gap(ours[i0]) < DASH)
        runs_on = after and gap(ours[i1]) < DASH
        if before + after < LEAST_CONTEXT * WORD_WIDTH or not (
            runs_in or runs_on or (before and after)
        ):
            return False
    return not is_aside(ours, i0, i1) and not is_aside(theirs, j0, j1)


@routine
def _context(ours: Int64s, theirs: Int64s, i: int, j: int, step: int) -> int:
    total = 0
    while total < LEAST_CONTEXT * WORD_WIDTH and 0 <= i < len(ours) and 0 <= j < len(theirs):
        if not (ours[i] & SHARED and alike(ours[i], theirs[j])):
            break
        total, i, j = total + width(ours[i]), i + step, j + step
    return total


@routine
def _difference(
    ours: Int64s, theirs: Int64s, change: Change, spelling: Spelling, changes: int
) -> int:
    i0, i1, j0, j1 = change
    if is_respaced(spelling, i0, i1, theirs[j0:j1]) or _is_typo(ours, theirs, change, spelling):
        return NO_DIFFERENCE
    if is_cut_short(spelling, ours, theirs, i0, j0) and i0 < i1 and j0 < j1:
        return NO_DIFFERENCE
    # A figure or a known phrase may begin or end in the shared wording.
    while i0 and j0 and change[0] - i0 < LETTERS and (_is_tied(ours, i0) or _is_tied(theirs, j0)):
        i0, j0 = i0 - 1, j0 - 1
    while i1 < len(ours) and j1 < len(theirs) and i1 - change[1] < LETTERS:
        if not _is_tied(ours, i1) and not _is_tied(theirs, j1):
            break
        i1, j1 = i1 + 1, j1 + 1
    one, other = ours[i0:i1], theirs[j0:j1]
    if _negates(one, other, spelling, i0):
        return NEGATED
    if not len(one) or not len(other):
        return NO_DIFFERENCE
    tight = max(words(one), words(other)) <= LONGEST_SWAP
    elsewhere = 0 if tight else KNOWN if (one[0] | other[0]) & TITLE else MOVED
    if (
        has_own_figure(ours, i0, i1, theirs, j0, j1, elsewhere)
        and has_own_figure(theirs, j0, j1, ours, i0, i1, elsewhere)
        and not is_same_range(one, other)
    ):
        return FIGURE
    found = contrast(one, other, tight)
    if found:
        return found
    if (one[0] | other[0]) & TITLE:  # capitals say little there
        return NO_DIFFERENCE
    named = replaces_name(ours, theirs, change, spelling, changes) or (
        changes <= FEW_CHANGES and swaps_caseless_word(ours, theirs, change, spelling)
    )
    return NAME if named else NO_DIFFERENCE


@routine
def _is_typo(ours: Int64s, theirs: Int64s, change: Change, spelling: Spelling) -> bool:
    """In a known word: 2 billon is still 2 billion."""
    i0, i1, j0, j1 = change
    if i1 - i0 != 1 or j1 - j0 != 1 or (sense(ours[i0]) == PLAIN) == (sense(theirs[j0]) == PLAIN):
        return False
    return NEGATION not in (sense(ours[i0]), sense(theirs[j0])) and is_mistyped(
        spelling, i0, ours[i0], theirs[j0]
    )


@routine
def _is_tied(tokens: Int64s, at: int) -> bool:
    return at < len(tokens) and (tokens[at] & REST != 0 or continues(tokens, at))


@routine
def _negates(one: Int64s, other: Int64s, spelling: Spelling, start: int) -> bool:
    if max(words(one), words(other)) > LONGEST_SWAP + 1:
        return False
    surplus = _negations(one) - _negations(other)
    for at in range(len(one)):
        for token in other:
            surplus += negated_by_affix(spelling, start + at, token)
    return surplus != 0


@routine
def _negations(tokens: Int64s) -> int:
    count = 0
    for token in tokens:
        count += sense(token) == NEGATION and not token & REST
    return count


@routine
def contrast(one: Int64s, other: Int64s, tight: bool) -> int:
    """Each has a member of one group that the other lacks: March and April, rose and fell."""
    for ours in one:
        if not _is_own_member(ours, other, tight):
            continue
        for theirs in other:
            if kind(ours) == CURRENCY:
                related = kind(theirs) == CURRENCY
            else:
                group = value(ours) >> MEMBER_BITS == value(theirs) >> MEMBER_BITS
                related = group and sense(ours) == sense(theirs)
            if related and _is_own_member(theirs, one, tight):
                return TERM if sense(ours) > CALENDAR else FIGURE
    return NO_DIFFERENCE


@routine
def _is_own_member(token: int, others: Int64s, tight: bool) -> bool:
    if not (CALENDAR <= sense(token) <= CONTRAST or kind(token) == CURRENCY):
        return False
    own = tight or not token & MOVED
    for other in others:
        listed = sense(token) == sense(other) and value(token) == value(other)
        own &= not (alike(token, other) if kind(token) == CURRENCY else listed)
    return own
