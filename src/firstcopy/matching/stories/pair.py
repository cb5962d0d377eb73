"""An event and an earlier one, as the rules of stories read them."""

from typing import NamedTuple

import numpy as np

from firstcopy.kernels.compiling import Int32s, Int64s, owning_routine, routine
from firstcopy.matching.rules import kinds
from firstcopy.matching.rules.alignment import Span, align, span_at
from firstcopy.matching.rules.comparison import BOILERPLATE_ONLY, EVERY_DIFFERENCE, Text, compare
from firstcopy.matching.rules.marks import SHARED
from firstcopy.matching.rules.spelling import Spelling
from firstcopy.matching.rules.table import KIND
from firstcopy.signing.traits import IDENTITY, width

# After the first, in the order of `verdict.Relation`.
UNRELATED, EXCERPT, EXTENSION, REWRITE = range(4)

LONG = 5000  # tokens of an original, beyond which only a window of it may be read
FAR_LONGER = 8  # times, so that the event can only be an excerpt
PHRASE = 8  # tokens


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


@routine
def is_far_longer(theirs: int, ours: int) -> bool:
    return theirs > max(LONG, FAR_LONGER * ours)


@owning_routine
def index_phrases(tokens: Int64s) -> Int32s:
    """By a phrase's hash, the first position that has it, or -1."""
    positions = np.full(4 * len(tokens), -1, np.int32)
    for at in range(len(tokens) - PHRASE, -1, -1):
        positions[_hash(tokens, at) % len(positions)] = at
    return positions


@owning_routine
def window(ours: Int64s, theirs: Int64s, positions: Int32s) -> tuple[int, int]:
    """Of a very long original, the part in which a short event may lie.

    These are the bounds of their tokens around the middle one of the phrases that both have.
    """
    found, count = np.zeros(len(ours) + 1, np.int64), 0
    for at in range(len(ours) - PHRASE + 1):
        phrase = _hash(ours, at)
        found[count] = positions[phrase % len(positions)]
        count += found[count] >= 0 and _hash(theirs, found[count]) == phrase
    middle, reach = found[count // 2] * (count > 0), 2 * len(ours) + PHRASE
    return max(middle - reach, 0), min(middle + reach, len(theirs))


@routine
def _hash(tokens: Int64s, start: int) -> int:
    state = 0
    for token in tokens[start : start + PHRASE]:
        state = (state * 1_000_003 + (token & IDENTITY)) & 0xFFFFFFFFFFF
    return state ^ state >> 22
