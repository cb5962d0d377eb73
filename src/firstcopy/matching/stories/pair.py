"""An event and an earlier one, as the rules of stories read them."""

from typing import NamedTuple

from firstcopy.kernels.compiling import Int64s
from firstcopy.kernels.routines import owning_routine, routine
from firstcopy.matching.rules import kinds
from firstcopy.matching.rules.alignment import Span, span_at
from firstcopy.matching.rules.comparison import BOILERPLATE_ONLY, EVERY_DIFFERENCE, Text, compare
from firstcopy.matching.rules.marks import SHARED
from firstcopy.matching.rules.spelling import Spelling
from firstcopy.matching.rules.table import KIND
from firstcopy.signing.traits import width

# After the first, in the order of `verdict.Relation`.
UNRELATED, EXCERPT, EXTENSION, REWRITE = range(4)


class Pair(NamedTuple):
    ours: Int64s  # with the marks that comparing has left
    theirs: Int64s
    changes: Int64s  # those that are not harmless, the deciding one first
    salt: int


@owning_routine
def pair_of(new: Text, old: Text, spelling: Spelling, salt: int) -> Pair:
    changes = compare(new, old, spelling, EVERY_DIFFERENCE | BOILERPLATE_ONLY, False, salt)
    return Pair(new.tokens, old.tokens, changes, salt)


@routine
def shared_share(tokens: Int64s) -> float:
    """How much of them the other has word for word."""
    whole = shared = 0
    for token in tokens:
        whole, shared = whole + width(token), shared + width(token) * (token & SHARED != 0)
    return shared / max(whole, 1)


@routine
def contradiction(pair: Pair) -> tuple[int, Span]:
    """The first change that is more than a retelling may have, such as another figure."""
    for row in range(len(pair.changes)):
        found = pair.changes[row, KIND]
        if found < kinds.BOILERPLATE and found != kinds.LINK:
            return found, span_at(pair.changes, row)
    return kinds.HARMLESS, (0, 0, 0, 0)


@routine
def count_of(pair: Pair, wanted: int) -> int:
    count = 0
    for found in pair.changes[:, KIND]:
        count += found == wanted
    return count
