"""Keywords: the words that tell what a text is about. They are 16-bit hashes, and 0 is none."""

import numpy as np

from firstcopy.kernels.compiling import Int64s, owning_routine, routine
from firstcopy.matching.rules.limits import FRAGMENT, SHORTEST_KEYWORD
from firstcopy.signing.traits import (
    CAPITALS,
    IDENTITY,
    KANA,
    LETTERS,
    MINUS,
    NARROW,
    SYMBOL,
    UNKNOWN,
    WORD,
    kind,
    stem,
)


@routine
def keyword(tokens: Int64s, at: int) -> int:
    """The one that ends with this token. A word counts by its stem, so that endings do not."""
    token = tokens[at]
    if kind(token) == SYMBOL or MINUS <= kind(token) < UNKNOWN:
        return 0
    if WORD <= kind(token) <= CAPITALS:
        return max(stem(token), 1) if token & LETTERS >= SHORTEST_KEYWORD else 0
    state = letters = 0
    while at >= 0 and kind(tokens[at]) == kind(token):
        state = (state * 0x5BD1E995 + (tokens[at] & IDENTITY)) & IDENTITY
        letters += tokens[at] & LETTERS
        if letters >= FRAGMENT or not NARROW <= kind(token) <= KANA:
            return max(state * 0x61C88647 >> 24 & 0xFFFF, 1)
        at -= 1
    return 0


@owning_routine
def no_keywords() -> Int64s:
    """A set, with a bit for each."""
    return np.zeros(1 << 10, np.int64)


@routine
def add(keywords: Int64s, word: int) -> None:
    keywords[word >> 6] |= 1 << (word & 63)


@routine
def has(keywords: Int64s, word: int) -> bool:
    return bool(keywords[word >> 6] >> (word & 63) & 1)
