"""Anchors: the keys under which an event is found by those that retell it, or any part of it.

An anchor is a pair of neighbouring terms, in either order. Of every few in a row, the one with the
least hash is taken, so a passage has the same anchors by itself as within its text. They follow
from the tokens alone, and are part of the stored format.
"""

import numpy as np

from firstcopy.kernels.compiling import Bools, Int64s, Uint32s, Uint64s, kernel, routine
from firstcopy.kernels.hashing import SEED, absorb, avalanche
from firstcopy.kernels.scanning import longest
from firstcopy.kernels.sets import SALT, find_slot, table_size
from firstcopy.signing.scheme import WORD_WIDTH
from firstcopy.signing.traits import (
    BLANK,
    CAPITALS,
    CODE,
    COMMA,
    HAN,
    IDENTITY,
    LETTERS,
    NARROW,
    NARROW_DIGIT,
    STEM_LETTERS,
    WORD,
    gap,
    kind,
    stem,
    unscaled,
    width,
)
from firstcopy.store.columns import Columns
from firstcopy.store.rows import Anchors

SHORTEST = 5  # letters of a term, also in a script without spaces; less is mostly grammar
PAIRS_A_STEP = 80  # a text with so many more takes one pair from a longer row
LONGEST_ROW = 4  # of pairs; fifty words then have about seven anchors
# A headline may come by itself, and have no terms. So a text's first phrases are anchors too.
PHRASE = 3 * WORD_WIDTH
OPENING = 3  # phrases
HEADLINE = 20 * WORD_WIDTH  # of a text no wider, all are taken

# A term is a hash of 32 bits, and above that the index of its last token.
INDEX_SHIFT = 32
FIGURE, FRAGMENT = 15, 3  # its low four bits, where a word has its letters


@routine
def word_term(token: int) -> int:
    """A long word counts by its stem, so that its ending does not."""
    return stem(token) << 16 | STEM_LETTERS if token & LETTERS >= STEM_LETTERS else token & IDENTITY


@routine
def find_terms(tokens: Int64s, terms: Int64s) -> int:
    """Write the words and figures that tell what a text says. Gives their count."""
    count, figure_ends = 0, -1
    for at in range(len(tokens)):
        token = tokens[at]
        if WORD <= kind(token) <= CAPITALS:
            terms[np.uint64(count)] = word_term(token) | at << INDEX_SHIFT
            count += token & LETTERS >= SHORTEST
        elif CODE <= kind(token) <= NARROW_DIGIT:
            goes_on = count > 0 and figure_ends == at and BLANK < gap(token) <= COMMA
            count -= goes_on
            term = _mixed(terms[count] * goes_on, unscaled(token))
            terms[count] = term | FIGURE | at << INDEX_SHIFT
            count, figure_ends = count + 1, at + 1
        elif NARROW <= kind(token) <= HAN:
            term = _fragment(tokens, at)
            terms[count] = term | at << INDEX_SHIFT
            count += term != 0
    return count


@routine
def _mixed(state: int, token: int) -> int:
    return ((state & IDENTITY) * 0x5BD1E995 + (token & IDENTITY)) & IDENTITY


@routine
def _fragment(tokens: Int64s, end: int) -> int:
    """The one that ends here, or 0. Their own hashes thin them out to about one a word."""
    state, letters, at = 0, 0, end
    while letters < SHORTEST:
        if at < 0 or not NARROW <= kind(tokens[at]) <= HAN:
            return 0
        state, letters, at = _mixed(state, tokens[at]), letters + (tokens[at] & LETTERS), at - 1
    chance = (state * 0x61C88647 >> 16 & 0xFFFF) * SHORTEST >> 16
    return state & ~LETTERS | FRAGMENT if chance < tokens[end] & LETTERS else 0


def anchors_of(columns: Columns, wanted: Bools) -> Anchors:
    texts, scopes = columns.texts, columns.salts()
    keys, bounds = _anchor_all(texts.tokens, texts.token_bounds, scopes, wanted, SALT)
    return Anchors(keys, bounds[:-1], bounds[1:])


@kernel
def _anchor_all(
    tokens: Int64s, token_bounds: Int64s, scopes: Uint64s, wanted: Bools, salt: int
) -> tuple[Uint64s, Int64s]:
    most = longest(token_bounds)
    terms, pairs = np.empty(most + 1, np.int64), np.empty(most, np.uint64)
    seen = np.empty(table_size(2 * most), np.uint32)
    keys = np.empty(2 * token_bounds[-1] + 1, np.uint64)
    bounds = np.zeros(len(scopes) + 1, np.int64)
    for text in range(len(scopes)):
        start = end = bounds[text]
        if wanted[text]:
            own = tokens[token_bounds[text] : token_bounds[text + 1]]
            count = _pair_up(own, terms[: find_terms(own, terms)], pairs)
            count = _winnow(pairs[:count], keys[start:])
            count += _opening(own, keys[start + count :])
            end += _scoped(keys[start : start + count], scopes[text], seen, salt)
        bounds[text + 1] = end
    return keys[: bounds[-1]].copy(), bounds


@routine
def _pair_up(tokens: Int64s, terms: Int64s, pairs: Uint64s) -> int:
    for at in range(1, len(terms)):
        # Neighbouring fragments overlap, and would say little more than one does.
        back = 1 + (at > 1 and kind(tokens[terms[at] >> INDEX_SHIFT]) <= HAN)
        one, other = np.uint64(terms[at] & IDENTITY), np.uint64(terms[at - back] & IDENTITY)
        pairs[at - 1] = avalanche(min(one, other) << np.uint64(32) | max(one, other))
    return max(len(terms) - 1, 0)


@routine
def _winnow(pairs: Uint64s, taken: Uint64s) -> int:
    """A shorter row takes all that a longer one would, so texts of any lengths have the same."""
    row = min(len(pairs) // PAIRS_A_STEP + 1, LONGEST_ROW)
    count, last = 0, np.uint64(0)
    for end in range(row - 1, len(pairs)):
        least = pairs[end]
        for back in range(1, row):
            least = min(least, pairs[np.uint64(end - back)])
        taken[np.uint64(count)] = least
        count, last = count + (least != last), least
    return count


@routine
def _opening(tokens: Int64s, taken: Uint64s) -> int:
    whole = 0
    for token in tokens[: HEADLINE + 1]:
        whole += width(token)
    count = 0
    while count < OPENING or whole <= HEADLINE:
        state, covered, at = SEED, 0, count
        while covered < PHRASE and at < len(tokens):
            state = absorb(state, np.uint64(tokens[at] & IDENTITY))
            covered, at = covered + width(tokens[at]), at + 1
        if covered < PHRASE:
            break
        taken[count], count = avalanche(state), count + 1
    return count


@routine
def _scoped(keys: Uint64s, scope: np.uint64, seen: Uint32s, salt: int) -> int:
    """Leave each once, as a key of the scope. The least hashes are mixed anew, to spread them."""
    seen = seen[: table_size(len(keys))]
    for index in range(len(seen)):
        seen[index] = 0
    count = 0
    for pair in keys:
        short = np.uint32(pair | np.uint64(1))
        slot = find_slot(seen, short, salt)
        keys[count] = avalanche(pair ^ scope)
        count += seen[slot] == 0
        seen[slot] = short
    return count
