"""An event and an earlier one, as the rules of stories read them."""

from typing import NamedTuple

from firstcopy.kernels.compiling import Int64s, owning_routine, routine
from firstcopy.matching.rules import kinds
from firstcopy.matching.rules.alignment import Span, align, span_at
from firstcopy.matching.rules.comparison import BOILERPLATE_ONLY, EVERY_DIFFERENCE, Text, compare
from firstcopy.matching.rules.marks import SHARED
from firstcopy.matching.rules.spelling import Spelling
from firstcopy.matching.rules.table import KIND
from firstcopy.signing.traits import width

# After the first, in the order of `verdict.Relation`.
UNRELATED, EXCERPT, EXTENSION, REWRITE = range(4)


class Pair(NamedTuple):
    ours: Int64s  # annotated, and lined up with theirs: SHARED means word for word
    theirs: Int64s
    new: Text  # as they are before that
    old: Text
    spelling: Spelling
    salt: int


class Changes(NamedTuple):
    table: Int64s  # of those that are not harmless, the deciding one first
    ours: Int64s  # with the marks that the rules for copies have left
    theirs: Int64s


@owning_routine
def pair_of(new: Text, old: Text, spelling: Spelling, salt: int) -> Pair:
    ours, theirs = new.tokens.copy(), old.tokens.copy()
    align(ours, theirs)
    return Pair(ours, theirs, new, old, spelling, salt)


@owning_routine
def changes_of(pair: Pair) -> Changes:
    """Once for a pair, and as late as can be: it takes longer than all else."""
    wanted = EVERY_DIFFERENCE | BOILERPLATE_ONLY
    table = compare(pair.new, pair.old, pair.spelling, wanted, False, pair.salt)
    return Changes(table, pair.new.tokens, pair.old.tokens)


@routine
def shared_share(tokens: Int64s) -> float:
    """How much of them the other has word for word."""
    whole = shared = 0
    for token in tokens:
        whole, shared = whole + width(token), shared + width(token) * (token & SHARED != 0)
    return shared / max(whole, 1)


@routine
def contradiction(changes: Changes) -> tuple[int, Span]:
    """The first change that is more than a retelling may have, such as another figure."""
    for row in range(len(changes.table)):
        found = changes.table[row, KIND]
        if found < kinds.BOILERPLATE and found != kinds.LINK:
            return found, span_at(changes.table, row)
    return kinds.HARMLESS, (0, 0, 0, 0)


@routine
def count_of(changes: Changes, wanted: int) -> int:
    count = 0
    for found in changes.table[:, KIND]:
        count += found == wanted
    return count
