"""Texts to characters: without the invisible ones, in NFKC, and case-folded."""

from typing import NamedTuple

import numpy as np

from firstcopy.kernels.compiling import Bools, Int64s, Uint32s, kernel
from firstcopy.signing.alphabet import (
    CHARACTERS,
    COMPOSES,
    INDIRECT,
    LEADING_CLASS,
    LENGTH,
    NEWLINE,
    TRAILING_CLASS,
    Alphabet,
    normalise,
)

# What folding a text one code point at a time can come to.
_FOLDED, _NEEDS_NORMALISING, _UNKNOWN_CODE_POINT, _NO_ROOM = range(4)


class Folded(NamedTuple):
    """Texts end to end, each closed by a newline."""

    characters: Uint32s
    bounds: Int64s


def fold(texts: list[str], alphabet: Alphabet) -> Folded:
    folded, doubtful = _fold_code_points(texts, alphabet)
    if not doubtful:
        return folded
    mended, _ = _fold_code_points([normalise(texts[number]) for number in doubtful], alphabet)
    return _splice(folded, doubtful, mended)


def _fold_code_points(texts: list[str], alphabet: Alphabet) -> tuple[Folded, list[int]]:
    """Also lists the texts in which neighbouring code points may combine or change places."""
    # A numpy string is UTF-32, lone surrogates included, and is quicker to make than by encoding.
    code_points = np.array(["".join(texts)]).view(np.uint32)
    lengths = np.fromiter(map(len, texts), np.int64, len(texts))
    bounds = np.zeros(len(texts) + 1, np.int64)
    outcomes = np.empty(len(texts), np.int64)
    tables = alphabet.table, alphabet.details, alphabet.takes_marks
    room = len(code_points) * 9 // 8 + len(texts) + 64
    while True:
        characters = np.empty(room, np.uint32)
        _fold_all(code_points, lengths, *tables, characters, bounds, outcomes)
        troubles = {number: outcomes[number] for number in outcomes.nonzero()[0].tolist()}
        if strange := [texts[n] for n in troubles if troubles[n] == _UNKNOWN_CODE_POINT]:
            alphabet.learn(map(ord, set("".join(strange))))
        elif _NO_ROOM in troubles.values():
            room *= 2
        else:
            return Folded(characters[: bounds[-1]], bounds), list(troubles)


def _splice(folded: Folded, numbers: list[int], replacements: Folded) -> Folded:
    pieces, start = [], 0
    for place, number in enumerate(numbers):
        first, last = replacements.bounds[place : place + 2]
        pieces.append(folded.characters[start : folded.bounds[number]])
        pieces.append(replacements.characters[first:last])
        start = folded.bounds[number + 1]
    lengths = np.diff(folded.bounds)
    lengths[numbers] = np.diff(replacements.bounds)
    pieces.append(folded.characters[start:])
    # One join, where numpy.concatenate would give the GIL away for each piece.
    characters = bytearray().join(piece.data for piece in pieces)
    return Folded(np.frombuffer(characters, np.uint32), np.append(0, lengths.cumsum()))


@kernel
def _fold_all(
    code_points: Uint32s,
    lengths: Int64s,
    table: Uint32s,
    details: Uint32s,
    takes_marks: Bools,
    characters: Uint32s,
    bounds: Int64s,
    outcomes: Int64s,
) -> None:
    start = 0
    for number in range(len(lengths)):
        text = code_points[start : start + lengths[number]]
        room = characters[bounds[number] :]
        count, outcomes[number] = _fold_text(text, table, details, takes_marks, room)
        bounds[number + 1] = bounds[number] + count
        start += len(text)


@kernel
def _fold_text(
    text: Uint32s, table: Uint32s, details: Uint32s, takes_marks: Bools, characters: Uint32s
) -> tuple[int, int]:
    """Fold each code point alone, with Unicode's quick check (UAX #15) of whether that will do."""
    spare = len(characters) - len(text) - 1
    if spare < 0:
        return 0, _NO_ROOM
    count, outcome = 0, _FOLDED
    last_class, last_class_ends = 0, 0
    for at in range(len(text)):
        entry = table[text[at]]
        if np.uint32(entry - 1) < INDIRECT - 1:
            characters[np.uint64(count)] = entry
            count += 1
            continue
        if entry == 0:
            return 0, _UNKNOWN_CODE_POINT
        row = np.uint32(entry ^ INDIRECT)
        spare -= details[row, LENGTH] - 1
        if spare < 0:
            return 0, _NO_ROOM
        class_before = last_class if last_class_ends == count else 0
        follows_base = class_before > 0 or (at > 0 and takes_marks[text[at - 1]])
        composes = follows_base and details[row, COMPOSES] > 0
        if composes or 0 < details[row, LEADING_CLASS] < class_before:
            outcome = _NEEDS_NORMALISING
        for column in range(CHARACTERS, CHARACTERS + details[row, LENGTH]):
            characters[count] = details[row, column]
            count += 1
            last_class, last_class_ends = details[row, TRAILING_CLASS], count
    characters[count] = NEWLINE
    return count + 1, outcome
