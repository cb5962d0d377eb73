"""Whether a change replaces a name or a place."""

from firstcopy.kernels.compiling import Int64s
from firstcopy.kernels.routines import routine
from firstcopy.matching.rules.alignment import (
    FEW_CHANGES,
    LONGEST_REPLACEMENT,
    LONGEST_SWAP,
    Change,
)
from firstcopy.matching.rules.marks import (
    CALENDAR,
    COMMON,
    KNOWN,
    MINOR,
    MOVED,
    PROPER,
    SCALE,
    TWICE,
    sense,
    words,
)
from firstcopy.matching.rules.spelling import (
    Spelling,
    is_mistyped,
)
from firstcopy.signing.traits import (
    CAPITAL,
    CAPITALS,
    CASELESS,
    COLON,
    DASH,
    GLUE,
    HAN,
    LETTERS,
    NARROW,
    UNKNOWN,
    WORD,
    gap,
    kind,
)


@routine
def replaces_name(
    ours: Int64s, theirs: Int64s, change: Change, spelling: Spelling, changes: int
) -> bool:
    """In a reworded event names come and go. There, only a neat swap or a subject counts."""
    i0, i1, j0, j1 = change
    reworded = changes > FEW_CHANGES
    one_for_one = i1 - i0 == j1 - j0 == 1 and (ours[i0] & LETTERS > 1) == (theirs[j0] & LETTERS > 1)
    neat = _only_names(ours[i0:i1], reworded) and _only_names(theirs[j0:j1], reworded)
    wanted = TWICE if reworded and not neat else 0
    marks = wanted | (MOVED if neat else KNOWN) | COMMON * reworded
    they_have = False
    for at in range(j0, j1):
        they_have |= theirs[at] & marks == wanted and _is_name(theirs, at, one_for_one)
    for at in range(i0, i1 if they_have else i0):
        part = reworded and gap(ours[at]) == GLUE  # as the state in D-Ill.
        if ours[at] & marks == wanted and _is_name(ours, at, one_for_one) and not part:
            mistyped = False
            for token in theirs[j0 : min(j1, j0 + LONGEST_REPLACEMENT)]:
                mistyped = mistyped or is_mistyped(spelling, at, ours[at], token)
            if not mistyped:
                return True
    return False


@routine
def _only_names(tokens: Int64s, in_full: bool) -> bool:
    only = len(tokens) <= LONGEST_SWAP
    for token in tokens:
        only &= CAPITAL <= kind(token) <= CAPITALS
        only &= not in_full or (token & LETTERS > 3 and gap(token) != GLUE)
    return only


@routine
def _is_name(tokens: Int64s, at: int, one_for_one: bool) -> bool:
    token = tokens[at]
    if not CAPITAL <= kind(token) <= CAPITALS or sense(token) in (CALENDAR, SCALE):
        return False
    if token & LETTERS == 1:  # a grade, or else an initial
        return one_for_one and gap(token) < DASH
    if sense(token) == MINOR and kind(token) == CAPITAL:
        return False
    if gap(token) < COLON:
        return True
    # Any word may open a sentence.
    goes_on = (
        at + 1 < len(tokens) and kind(tokens[at + 1]) == CAPITAL and gap(tokens[at + 1]) < COLON
    )
    sure = token & PROPER != 0 or kind(token) == CAPITALS or gap(token) == COLON
    return not token & COMMON and (sure or goes_on or (one_for_one and token & LETTERS > 2))


@routine
def swaps_caseless_word(ours: Int64s, theirs: Int64s, change: Change, spelling: Spelling) -> bool:
    """Without capitals a name looks like any word. In a text that is otherwise the same, it may be
    one. A single character of a script without spaces is more likely a typing error."""
    i0, i1, j0, j1 = change
    for tokens in (ours[i0:i1], theirs[j0:j1]):
        letters = 0
        for token in tokens:
            if kind(token) == UNKNOWN:
                return False
            if NARROW <= kind(token) <= CASELESS and kind(token) != WORD and sense(token) != MINOR:
                letters += (token & LETTERS) * (kind(token) <= HAN or not token & MOVED)
        least = 4 if len(tokens) and kind(tokens[0]) <= HAN else 3
        if letters < least or words(tokens) > 2 * LONGEST_SWAP:
            return False
    return i1 - i0 != 1 or j1 - j0 != 1 or not is_mistyped(spelling, i0, ours[i0], theirs[j0])
