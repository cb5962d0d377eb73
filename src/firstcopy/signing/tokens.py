"""Characters to tokens: a hash and a width for each."""

from typing import NamedTuple

import numpy as np

from firstcopy.compiled import Bytes, Int64s, Uint32s, Uint64s, kernel
from firstcopy.signing.alphabet import (
    ALPHANUMERIC,
    CODE_POINT,
    DIGIT,
    JOINS,
    SPACE,
    WIDTH,
    WIDTH_SHIFT,
    WORD_WIDTH,
    Alphabet,
)
from firstcopy.signing.figures import hash_figures
from firstcopy.signing.folding import Texts, fold
from firstcopy.signing.hashing import SEED, absorb, avalanche


class Tokens(NamedTuple):
    hashes: Uint64s
    widths: Bytes
    bounds: Int64s  # title, text, title, text, ...


def tokenise(texts: Texts, alphabet: Alphabet) -> tuple[Tokens, Uint64s, Int64s]:
    room = int(texts.lengths.sum()) + len(texts.lengths) + 1
    events = len(texts.lengths) // 2
    tokens = Tokens(
        np.empty(room, np.uint64), np.empty(room, np.uint8), np.zeros(2 * events + 1, np.int64)
    )
    digests = np.empty((events, 2), np.uint64)
    figures = np.empty(events, np.int64)
    scratch = np.empty(2 * int(texts.lengths.max(initial=0)) + 2, np.uint32)
    _tokenise_all(*texts, alphabet.table, alphabet.details, scratch, *tokens, digests, figures)
    return tokens, digests, figures


@kernel
def _tokenise_all(
    code_points,
    bounds,
    lengths,
    table,
    details,
    scratch,
    hashes,
    widths,
    token_bounds,
    digests,
    figures,
):
    count = 0
    for event in range(len(figures)):
        first, used, check = count, 0, SEED
        for part in range(2 * event, 2 * event + 2):
            characters = scratch[used : used + lengths[part] + 1]
            fold(code_points[bounds[part] : bounds[part + 1]], table, details, characters)
            characters[-1] = table[10]
            used += len(characters)
            _mark_minus_signs(characters)
            found, check = _cut(characters, hashes[count:], widths[count:], check)
            count += found
            token_bounds[part + 1] = count
        if count == first:
            start, end = 0, used
            while start < end and scratch[start] & SPACE:
                start += 1
            while start < end and scratch[end - 1] & SPACE:
                end -= 1
            if start < end:
                for at in range(start, end):
                    check = absorb(check, np.uint64(scratch[at]))
                hashes[count], widths[count] = check, WORD_WIDTH
                count += 1
                token_bounds[2 * event + 2] = count
        state = SEED
        for at in range(first, count):
            state = absorb(state, hashes[at])
        digests[event, 0], digests[event, 1] = avalanche(state), avalanche(check)
        figures[event] = hash_figures(scratch[:used])


@kernel
def _mark_minus_signs(characters: Uint32s) -> None:
    for at in range(len(characters) - 1):
        if (
            characters[at] == 45
            and characters[at + 1] & DIGIT
            and not (at and characters[at - 1] & ALPHANUMERIC)
        ):
            characters[at] |= WIDTH


@kernel
def _cut(characters, hashes, widths, check):
    count, state, last = np.uint64(0), SEED, np.uint64(0)
    for at in range(len(characters)):
        character = np.uint64(characters[at])
        joined = (character & last & np.uint64(JOINS)) != 0
        count += np.uint64(((last & np.uint64(WIDTH)) != 0) & ~joined)
        state = absorb(state if joined else SEED, character)
        hashes[count] = state
        widths[count] = character >> np.uint64(WIDTH_SHIFT) & np.uint64(3)
        check = absorb(check, character) if character & np.uint64(WIDTH) else check
        last = character
    return np.int64(count), check
