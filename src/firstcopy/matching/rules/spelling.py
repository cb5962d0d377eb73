"""Whether one of our words is one of theirs, spelt a little otherwise.

Theirs are only hashes. So ours is changed in each small way, to see if that gives their hash.
"""

from typing import NamedTuple

import numpy as np

from firstcopy.kernels.compiling import Int64s, Uint32s
from firstcopy.kernels.routines import owning_routine, routine
from firstcopy.signing.alphabet import DIGIT, JOINS, NEWLINE, UPPER
from firstcopy.signing.tokens import token_start
from firstcopy.signing.traits import CAPITALS, CASELESS, IDENTITY, LETTERS, WORD, identity, kind

# In shorter words a letter makes another name: Iran and Iraq, Gambia and Zambia.
SHORTEST_WITH_A_SLIP = 4  # two letters have changed places
SHORTEST_WITH_A_GAP = 5  # a letter is missing
SHORTEST_WITH_A_WRONG_LETTER = 7
LONGEST = 40  # characters
AROUND = 150  # characters on each side of a word, whose letters are tried in it
_POINT, _COLON, _EQUALS = map(ord, ".:=")


class Spelling(NamedTuple):
    """Of the arriving event."""

    characters: Uint32s
    ends: Uint32s  # where each of its tokens has its last character
    prefixes: Uint32s  # those that negate, each closed by a newline


@owning_routine
def _word(spelling: Spelling, at: int) -> Uint32s:
    end = int(np.int64(spelling.ends[at]))
    return spelling.characters[token_start(spelling.characters, end) : end + 1]


@routine
def is_label(spelling: Spelling, at: int) -> bool:
    """Whether a colon or an equals sign follows our token."""
    after = int(np.int64(spelling.ends[at])) + 1
    return after < len(spelling.characters) and spelling.characters[after] in (_COLON, _EQUALS)


@owning_routine
def is_mistyped(spelling: Spelling, at: int, ours: int, theirs: int) -> bool:
    """Whether our token, which is `at`, is a typing error away from theirs."""
    size, their_size, wanted = ours & LETTERS, theirs & LETTERS, theirs & IDENTITY
    if not (WORD <= kind(ours) <= CAPITALS and WORD <= kind(theirs) <= CAPITALS):
        return False
    if abs(size - their_size) > 1 or max(size, their_size) < SHORTEST_WITH_A_SLIP:
        return False
    word = _word(spelling, at)
    if len(word) != size:  # too long to have been counted, or in syllables
        return False
    if their_size != size and max(size, their_size) < SHORTEST_WITH_A_GAP:
        return False
    trial = np.empty(their_size, np.uint32)
    for place in range(max(size, their_size)):
        # The word with a hole at `place`, or closed up there.
        for to in range(their_size):
            trial[to] = word[min(to + (size - their_size) * (to >= place), size - 1)]
        if their_size < size and identity(trial) == wanted:
            return True
        if their_size == size and place:
            trial[place - 1], trial[place] = word[place], word[place - 1]
            if identity(trial) == wanted:
                return True
            trial[place - 1] = word[place - 1]
        wrong_letter = their_size == size >= SHORTEST_WITH_A_WRONG_LETTER and place > 0
        wrong_letter |= their_size == size == place + 1 and kind(ours) == CASELESS  # an ending
        if (wrong_letter or their_size > size) and _fills(spelling, at, trial, place, wanted):
            return True
    return False


@routine
def _fills(spelling: Spelling, at: int, trial: Uint32s, place: int, wanted: int) -> bool:
    end, tried = int(np.int64(spelling.ends[at])), 0
    for letter in spelling.characters[max(end - AROUND, 0) : end + AROUND]:
        if letter & JOINS and not letter & (DIGIT | UPPER) and not tried >> (letter & 63) & 1:
            tried |= 1 << (letter & 63)
            trial[place] = letter
            if identity(trial) == wanted:
                return True
    return False


@owning_routine
def is_respaced(spelling: Spelling, start: int, end: int, theirs: Int64s) -> bool:
    """Whether our tokens from `start` to `end` are theirs, but for the spaces between them."""
    if end - start == len(theirs) or end == start:
        return False
    joined, size = np.empty(LONGEST, np.uint32), 0
    for at in range(start, end):
        word = _word(spelling, at)
        if size + len(word) > LONGEST or (size and joined[size - 1] & word[0] & DIGIT):
            return False
        for letter in word:
            joined[size] = letter
            size += 1
    used = 0
    for token in theirs:
        to = used + (token & LETTERS)
        if to > size or to == used or identity(joined[used:to]) != token & IDENTITY:
            return False
        if to < size and joined[to - 1] & joined[to] & DIGIT:
            return False
        used = to
    return used == size


@owning_routine
def is_negated(spelling: Spelling, at: int, ours: int, theirs: int) -> bool:
    """Whether one is the other with a prefix that negates it: safe and unsafe."""
    extra = (ours & LETTERS) - (theirs & LETTERS)
    if not 0 < abs(extra) <= 3 or min(ours & LETTERS, theirs & LETTERS) < 3:
        return False
    word, start = _word(spelling, at), 0
    for end in range(len(spelling.prefixes)):
        if spelling.prefixes[end] != NEWLINE:
            continue
        prefix, start = spelling.prefixes[start:end], end + 1
        if len(prefix) == extra < len(word):
            prefixed = identity(word[:extra]) == identity(prefix)
            if prefixed and identity(word[extra:]) == theirs & IDENTITY:
                return True
        elif len(prefix) == -extra:
            longer = np.empty(len(prefix) + len(word), np.uint32)
            for place in range(len(longer)):
                longer[place] = prefix[place] if place < -extra else word[place + extra]
            if identity(longer) == theirs & IDENTITY:
                return True
    return False


@owning_routine
def is_cut_short(spelling: Spelling, ours: Int64s, theirs: Int64s, i: int, j: int) -> bool:
    """Whether one text ends here in the middle of the other's word, as in "Ed Mili…"."""
    if i == len(ours) or j == len(theirs):
        return False
    size, their_size = ours[i] & LETTERS, theirs[j] & LETTERS
    if size < their_size:
        after = int(np.int64(spelling.ends[i])) + 1
        dots = spelling.characters[after : after + 2]
        return i + 1 == len(ours) and len(dots) == 2 and dots[0] == dots[1] == _POINT
    word = _word(spelling, i)
    short = 0 < their_size < min(len(word), SHORTEST_WITH_A_SLIP) and kind(ours[i]) <= CAPITALS
    return short and j + 1 == len(theirs) and identity(word[:their_size]) == theirs[j] & IDENTITY
