"""Whether one of our words is one of theirs, spelt a little otherwise.

Theirs are only hashes. So ours is changed in each small way, to see if that gives their hash.
"""

from typing import NamedTuple

import numpy as np

from firstcopy.kernels.compiling import Int64s, Uint32s, owning_routine, routine
from firstcopy.matching.rules.limits import (
    LETTERS_AROUND,
    LONGEST_WORD,
    LOOK_AHEAD,
    SHORTEST_NEGATED,
    SHORTEST_WITH_A_GAP,
    SHORTEST_WITH_A_SLIP,
    SHORTEST_WITH_A_WRONG_LETTER,
)
from firstcopy.signing.alphabet import (
    ALPHANUMERIC,
    CODE_POINT,
    DIGIT,
    JOINS,
    UPPER,
    WIDTH,
    token_start,
)
from firstcopy.signing.signed import Folded
from firstcopy.signing.traits import (
    CAPITALS,
    IDENTITY,
    LETTERS,
    STEM_LETTERS,
    WORD,
    identity,
    kind,
    letters_of,
    stem,
)

_COLON, _EQUALS, _A = map(ord, ":=a")
_ENDINGS = tuple(map(ord, ".!?。"))
_FIRST_GREEK = 0x370
_LETTER = WIDTH | JOINS | ALPHANUMERIC


class Spelling(NamedTuple):
    """Of the arriving event."""

    characters: Uint32s
    ends: Uint32s  # where each of its tokens has its last character
    affixes: Folded  # see Lexicon


@owning_routine
def _word(spelling: Spelling, at: int) -> Uint32s:
    """Of a longer one only the end, which no other spelling will match."""
    end = int(np.int64(spelling.ends[at]))
    before = spelling.characters[max(end - LONGEST_WORD, 0) : end + 1]
    return before[token_start(before, len(before) - 1) :]


@routine
def is_label(spelling: Spelling, at: int) -> bool:
    """Whether a colon or an equals sign follows our token."""
    after = int(np.int64(spelling.ends[at])) + 1
    return after < len(spelling.characters) and spelling.characters[after] in (_COLON, _EQUALS)


@owning_routine
def is_mistyped(spelling: Spelling, at: int, ours: int, theirs: int, wrong_letter: bool) -> bool:
    """Whether our token, which is `at`, is theirs but for a missing letter, or two in turn.

    With `wrong_letter`, one may also stand for another.
    """
    size, their_size = ours & LETTERS, theirs & LETTERS
    least = SHORTEST_WITH_A_SLIP if size == their_size else SHORTEST_WITH_A_GAP
    lettered = WORD <= kind(ours) <= CAPITALS and WORD <= kind(theirs) <= CAPITALS
    if abs(size - their_size) > 1 or max(size, their_size) < least or not lettered:
        return False
    word, trial = _word(spelling, at), np.empty(their_size, np.uint32)
    if len(word) != size:  # too long to have been counted, or in syllables
        return False
    fills = their_size > size or (
        wrong_letter and size == their_size >= SHORTEST_WITH_A_WRONG_LETTER
    )
    end = max(size, their_size)
    if stem(ours) != stem(theirs):  # equal ones prove nothing: their hashes are short
        end = min(end, STEM_LETTERS + 1)
    for index in range(end):
        # The word with a hole at `index`, or closed up there.
        for to in range(their_size):
            trial[to] = word[min(to + (size - their_size) * (to >= index), size - 1)]
        if their_size < size and identity(trial) == theirs & IDENTITY:
            return True
        if size == their_size and index:
            trial[index - 1], trial[index] = word[index], word[index - 1]
            if identity(trial) == theirs & IDENTITY:
                return True
            trial[index - 1] = word[index - 1]
        if fills and _fills(spelling, at, trial, index, theirs & IDENTITY):
            return True
    return False


@routine
def _fills(spelling: Spelling, at: int, trial: Uint32s, index: int, wanted: int) -> bool:
    """With a Latin letter; or in another script, with one that the text has nearby."""
    end, tried = int(np.int64(spelling.ends[at])), 0
    if spelling.characters[end] & CODE_POINT < _FIRST_GREEK:
        for letter in range(_A, _A + 26):
            trial[index] = letter | _LETTER
            if identity(trial) == wanted:
                return True
        return False
    for letter in spelling.characters[max(end - LETTERS_AROUND, 0) : end + LETTERS_AROUND]:
        if letter & JOINS and not letter & DIGIT and not tried >> (letter & 63) & 1:
            tried |= 1 << (letter & 63)
            trial[index] = letter
            if identity(trial) == wanted:
                return True
    return False


@owning_routine
def respaced(spelling: Spelling, start: int, end: int, theirs: Int64s) -> tuple[int, int]:
    """How many of our tokens from `start` on are how many of theirs, but for the spaces."""
    joined = np.empty(LONGEST_WORD, np.uint32)
    size = used = found = 0
    for at in range(start, min(end, start + 2 * LOOK_AHEAD)):
        word = _word(spelling, at)
        if size + len(word) > LONGEST_WORD or (size and joined[size - 1] & word[0] & DIGIT):
            break
        for letter in word:
            joined[size] = letter
            size += 1
        while found < len(theirs):
            length = _length_of(theirs[found], joined[used:size])
            if not length:
                break
            used, found = used + length, found + 1
            if used == size:
                return at + 1 - start, found
    return 0, 0


@routine
def _length_of(token: int, characters: Uint32s) -> int:
    """How many characters from the start spell it, or else 0. No number is cut in two."""
    letters = 0
    for length in range(1, len(characters) + 1):
        letters += letters_of(characters[length - 1])
        if min(letters, LETTERS) == token & LETTERS:
            whole = (
                length == len(characters) or not characters[length - 1] & characters[length] & DIGIT
            )
            if whole and identity(characters[:length]) == token & IDENTITY:
                return length
    return 0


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
        for index in range(len(old)):
            fits &= word[start + index] & UPPER - 1 == old[index]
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


@routine
def closing_points(spelling: Spelling, at: int) -> int:
    """How many full stops or the like follow our token."""
    after = int(np.int64(spelling.ends[at])) + 1
    dots = 0
    for character in spelling.characters[after : after + 5]:
        dots += character in _ENDINGS
    return dots


@owning_routine
def is_cut_short(spelling: Spelling, ours: Int64s, theirs: Int64s, i: int, j: int) -> bool:
    """Whether one text ends here in the middle of the other's word, as in "Ed Mili…"."""
    size, their_size = ours[i] & LETTERS, theirs[j] & LETTERS
    if size < their_size:
        return i + 1 == len(ours) and closing_points(spelling, i) > 1
    word = _word(spelling, i)
    common = kind(ours[i]) == WORD or their_size < SHORTEST_WITH_A_SLIP
    short = 0 < their_size < len(word) and common and kind(ours[i]) <= CAPITALS
    return short and j + 1 == len(theirs) and identity(word[:their_size]) == theirs[j] & IDENTITY
