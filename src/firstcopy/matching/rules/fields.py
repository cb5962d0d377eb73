"""Whether a labelled value is replaced, as in listings and alerts: "Condition: used"."""

from firstcopy.kernels.compiling import Int64s
from firstcopy.kernels.routines import routine
from firstcopy.matching.rules.alignment import FEW_CHANGES, change_at
from firstcopy.matching.rules.figures import is_figure
from firstcopy.matching.rules.marks import CONTACT, QUOTE_FOLLOWS, SHARED, TITLE, sense
from firstcopy.matching.rules.spelling import (
    Spelling,
    is_cut_short,
    is_label,
    is_mistyped,
    is_respaced,
)
from firstcopy.signing.traits import LINE, UNKNOWN, gap, kind

LONGEST_VALUE = 4  # tokens


@routine
def replaced_value(ours: Int64s, theirs: Int64s, changes: Int64s, spelling: Spelling) -> int:
    """The row of the change in which one is, or else -1. Figures have a rule of their own."""
    for row in range(len(changes) * (len(changes) <= FEW_CHANGES)):
        i0, i1, j0, j1 = change_at(changes, row)
        if not (_are_words(ours[i0:i1]) and _are_words(theirs[j0:j1])):
            continue
        if _in_value(ours, i0, i1, spelling) and not (
            is_respaced(spelling, i0, i1, theirs[j0:j1])
            or is_mistyped(spelling, i0, ours[i0], theirs[j0])
            or is_cut_short(spelling, ours, theirs, i0, j0)
        ):
            return row
    return -1


@routine
def _are_words(tokens: Int64s) -> bool:
    only = 0 < len(tokens) <= LONGEST_VALUE
    for token in tokens[:LONGEST_VALUE]:
        only &= not is_figure(token) and kind(token) != UNKNOWN
    return only


@routine
def _in_value(tokens: Int64s, start: int, end: int, spelling: Spelling) -> bool:
    """One that ends with its line or at the next label, and is no source or contact."""
    first = start
    while first and not is_label(spelling, first - 1):
        if end - first >= LONGEST_VALUE or gap(tokens[first]) == LINE:
            return False
        first -= 1
    if not first or tokens[first - 1] & (SHARED | TITLE) != SHARED:
        return False
    while end < len(tokens) and gap(tokens[end]) != LINE:
        if end + 1 < len(tokens) and is_label(spelling, end):
            break
        if end - first >= LONGEST_VALUE:
            return False
        end += 1
    return not QUOTE_FOLLOWS <= sense(tokens[first - 1]) <= CONTACT
