"""Whether one of our words is one of theirs, spelt a little otherwise.

Theirs are only hashes. So ours is changed in each small way, to see if that gives their hash.
"""

from typing import NamedTuple

import numpy as np

from firstcopy.kernels.compiling import Int64s, Uint32s
from firstcopy.kernels.routines import owning_routine, routine
from firstcopy.signing.alphabet import DIGIT, JOINS, UPPER
from firstcopy.signing.folding import Folded
from firstcopy.signing.tokens import token_start
from firstcopy.signing.traits import CAPITALS, CASELESS, IDENTITY, LETTERS, WORD, identity, kind

# In shorter words a letter makes another name: Iran and Iraq, Gambia and Zambia.
SHORTEST_WITH_A_SLIP = 4  # two letters have changed places
SHORTEST_WITH_A_GAP = 5  # a letter is missing
SHORTEST_WITH_A_WRONG_LETTER = 7
SHORTEST_NEGATED = 3  # a word that an affix can negate
LONGEST = 40  # characters
AROUND = 150  # characters on each side of a word, whose letters are tried in it
_POINT, _COLON, _EQUALS = map(ord, ".:=")


class Spelling(NamedTuple):
    """Of the arriving event."""

    characters: Uint32s
    ends: Uint32s  # where each of its tokens has its last character
    affixes: Folded  # see Lexicon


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
def negated_by_affix(spelling: Spelling, at: int, theirs: int) -> int:
    """1 if our token is theirs negated, as unsafe is safe, -1 if theirs is ours, and else 0."""
    word, (characters, bounds) = _word(spelling, at), spelling.affixes
    for pair in range(0, len(bounds) - 1, 2):
        start, middle, end = bounds[pair], bounds[pair + 1], bounds[pair + 2]
        for sign in (1, -1):
            size = len(word) - sign * ((end - middle) - (middle - start))
            if min(size, LETTERS) != theirs & LETTERS or min(size, len(word)) < SHORTEST_NEGATED:
                continue
            plain, negating = characters[start : middle - 1], characters[middle : end - 1]
            old, new = (negating, plain) if sign > 0 else (plain, negating)
            if _becomes(word, old, new, theirs):
                return sign
    return 0


@owning_routine
def _becomes(word: Uint32s, old: Uint32s, new: Uint32s, theirs: int) -> bool:
    """With one part put for another. If either is empty, the other is a prefix."""
    for start in range(1, len(word) - len(old) + 1) if len(old) and len(new) else range(1):
        fits = True
        for place in range(len(old)):
            fits &= word[start + place] & UPPER - 1 == old[place]
        if not fits:
            continue
        trial = np.empty(len(word) - len(old) + len(new), np.uint32)
        for to in range(len(trial)):
            after = to >= start + len(new)
            kept = to < start or after
            trial[to] = word[to + (len(old) - len(new)) * after] if kept else new[to - start]
        if identity(trial) == theirs & IDENTITY:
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
