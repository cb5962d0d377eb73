"""Texts to characters: without the invisible ones, in NFKC, and case-folded."""

from typing import NamedTuple

import numpy as np

from firstcopy.compiled import Int64s, Uint32s, kernel
from firstcopy.signing.alphabet import (
    CHARACTERS,
    COMPOSES,
    INDIRECT,
    LEADING_CLASS,
    LENGTH,
    TRAILING_CLASS,
    Alphabet,
    normalise,
)


class Texts(NamedTuple):
    """Texts end to end, each of which can be folded one code point at a time."""

    code_points: Uint32s
    bounds: Int64s
    lengths: Int64s  # of each text once folded


def prepare(texts: list[str], alphabet: Alphabet) -> Texts:
    prepared, entangled = _survey(texts, alphabet)
    if not entangled:
        return prepared
    texts = texts.copy()
    for number in entangled:
        texts[number] = normalise(texts[number])
    return _survey(texts, alphabet)[0]


def _survey(texts: list[str], alphabet: Alphabet) -> tuple[Texts, list[int]]:
    """Lay the texts out, learn their code points, and list those that may need normalising."""
    # A numpy string is UTF-32, lone surrogates included, and is quicker to make than by encoding.
    code_points = np.array(["".join(texts)]).view(np.uint32)
    bounds = np.zeros(len(texts) + 1, np.int64)
    np.cumsum(np.fromiter(map(len, texts), np.int64, len(texts)), out=bounds[1:])
    lengths = np.empty(len(texts), np.int64)
    states = np.empty(len(texts), np.int64)
    while True:
        _measure_all(code_points, bounds, alphabet.table, alphabet.details, lengths, states)
        strange = np.flatnonzero(states == _UNKNOWN).tolist()
        if not strange:
            entangled = np.flatnonzero(states == _ENTANGLED).tolist()
            return Texts(code_points, bounds, lengths), entangled
        alphabet.learn(map(ord, set().union(*(texts[number] for number in strange))))


_PLAIN, _ENTANGLED, _UNKNOWN = range(3)


@kernel
def _measure_all(
    code_points: Uint32s,
    bounds: Int64s,
    table: Uint32s,
    details: Uint32s,
    lengths: Int64s,
    states: Int64s,
) -> None:
    for number in range(len(lengths)):
        text = code_points[bounds[number] : bounds[number + 1]]
        bits = np.uint32(0)
        for at in range(len(text)):
            bits = np.uint32(bits | text[at])
        if bits < 128:
            lengths[number], states[number] = len(text), _PLAIN
        else:
            lengths[number], states[number] = _measure(text, table, details)


@kernel
def _measure(text: Uint32s, table: Uint32s, details: Uint32s) -> tuple[int, int]:
    """The folded length, and the outcome of Unicode's quick check for normalisation (UAX #15)."""
    length, state, last_class = len(text), _PLAIN, 0
    for at in range(len(text)):
        entry = table[text[at]]
        if np.int32(entry) > 0:
            last_class = 0
        elif entry == 0:
            return 0, _UNKNOWN
        else:
            row = np.uint32(entry ^ INDIRECT)
            length += details[row, LENGTH] - 1
            if details[row, COMPOSES] or 0 < details[row, LEADING_CLASS] < last_class:
                state = _ENTANGLED
            if details[row, LENGTH]:
                last_class = details[row, TRAILING_CLASS]
    return length, state


@kernel
def fold(text: Uint32s, table: Uint32s, details: Uint32s, characters: Uint32s) -> None:
    count = np.uint64(0)
    for at in range(len(text)):
        entry = table[text[at]]
        if entry < INDIRECT:
            characters[count] = entry
            count += np.uint64(1)
        else:
            row = np.uint32(entry ^ INDIRECT)
            for column in range(CHARACTERS, CHARACTERS + details[row, LENGTH]):
                characters[count] = details[row, column]
                count += np.uint64(1)
