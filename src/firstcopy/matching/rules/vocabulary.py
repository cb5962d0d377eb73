"""Where else the words occur that two events do not share: the marks from KNOWN to TWICE."""

import numpy as np

from firstcopy.kernels.compiling import Int64s, owning_routine, routine
from firstcopy.matching.rules.limits import FRAGMENT
from firstcopy.matching.rules.marks import (
    COMMON,
    KNOWN,
    MOVED,
    PROPER,
    SHARED,
    TITLE,
    TWICE,
    is_unspaced,
)
from firstcopy.signing.traits import (
    BLANK,
    CAPITAL,
    COMMA,
    IDENTITY,
    LETTERS,
    WORD,
    gap,
    is_number,
    kind,
)

_WORD, _OURS = range(2)  # the columns of the table. What they have of the word follows
_SIEVE = 2**11  # flags, which let most tokens pass without a look into the table


@owning_routine
def cross_refer(ours: Int64s, theirs: Int64s, salt: int) -> None:
    size, own = 64, 0
    for tokens in (ours, theirs):
        for token in tokens:
            own += not token & SHARED
    while size < 2 * own:
        size *= 2
    table, sieve = np.zeros((size, 3), np.int64), np.zeros(_SIEVE, np.bool_)
    indexes = np.empty(max(len(ours), len(theirs)), np.int64)
    for tokens in (ours, theirs):
        for at in range(len(tokens)):
            if not tokens[at] & SHARED:
                word = _word(tokens, at)
                table[_slot(table, word, salt), _WORD] = word
                sieve[tokens[at] & _SIEVE - 1] = True
    for side, tokens in enumerate((ours, theirs)):
        count = 0
        for at in range(len(tokens)):  # without a branch, which could not be predicted
            indexes[count] = at
            count += sieve[tokens[at] & _SIEVE - 1]
        for at in indexes[:count]:
            slot, column = _slot(table, _word(tokens, at), salt), _OURS + side
            if table[slot, _WORD]:
                table[slot, column] |= _evidence(tokens[at]) | TWICE * (table[slot, column] != 0)
    for side, tokens in enumerate((ours, theirs)):
        for at in range(len(tokens)):
            if not tokens[at] & SHARED:
                slot = _slot(table, _word(tokens, at), salt)
                tokens[at] |= table[slot, _OURS + side] & (COMMON | PROPER | TWICE)
                tokens[at] |= table[slot, _OURS + 1 - side] & (COMMON | PROPER | KNOWN | MOVED)


@routine
def _word(tokens: Int64s, at: int) -> int:
    """Never 0. A part of a number, or one character, counts together with those that follow it."""
    word, letters = tokens[at] & IDENTITY, tokens[at] & LETTERS
    while letters < FRAGMENT and at + 1 < len(tokens) and _are_joined(tokens[at], tokens[at + 1]):
        at += 1
        word = (word * 0x5BD1E995 + (tokens[at] & IDENTITY)) & IDENTITY
        letters += tokens[at] & LETTERS
    return int(word | 1 << 32)


@routine
def _are_joined(token: int, following: int) -> bool:
    if not BLANK < gap(following) <= COMMA:
        return False
    numbers = is_number(token) and is_number(following)
    return numbers or (is_unspaced(token) and is_unspaced(following))


@routine
def _evidence(token: int) -> int:
    proper = not token & TITLE and kind(token) == CAPITAL and gap(token) == BLANK
    return KNOWN | MOVED * (not token & SHARED) | COMMON * (kind(token) == WORD) | PROPER * proper


@routine
def _slot(table: Int64s, word: int, salt: int) -> int:
    slot = ((word & IDENTITY) * (salt & 0x7FFFFFFF) >> 28) & len(table) - 1
    while table[slot, _WORD] and table[slot, _WORD] != word:
        slot = slot + 1 & len(table) - 1
    return slot
