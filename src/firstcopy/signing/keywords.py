"""Keywords: what the boilerplate rule takes for the words that tell what a text is about.

They are 16-bit hashes, and 0 is none. An event's outline is its title's length in tokens,
followed by the title's keywords in ascending order.
"""

import numpy as np

from firstcopy.kernels.compiling import Int64s, Uint16s, Uint32s, kernel
from firstcopy.kernels.hashing import SEED, absorb, avalanche
from firstcopy.signing.alphabet import ALPHANUMERIC, CODE_POINT, DIGIT, JOINS, WIDTH, WIDTH_SHIFT
from firstcopy.signing.tokens import Tokens

MAX_KEYWORDS = 49  # so that an outline has at most 100 bytes
_SHORTEST_WORD = 3  # in letters; shorter ones are mostly grammar
_STEM = 6  # letters of a word that count, so that its endings do not
_FRAGMENT = 5  # letters that stand for a word in a script without spaces


def make_outlines(characters: Uint32s, tokens: Tokens) -> list[bytes]:
    events = len(tokens.bounds) // 2
    outlines, sizes = np.empty((events, 1 + MAX_KEYWORDS), np.uint16), np.zeros(events, np.int64)
    _outline_all(characters, tokens.ends, tokens.bounds, outlines, sizes)
    rows = outlines.view(f"V{outlines.shape[1] * 2}").ravel().tolist()
    return [row[:size] for row, size in zip(rows, sizes.tolist(), strict=True)]


@kernel
def letters_in(character: np.uint32) -> int:
    """About how many Latin letters say as much."""
    if character & WIDTH == 2 << WIDTH_SHIFT:  # kana
        return 2
    code_point = character & CODE_POINT
    return 3 if 0x2E80 <= code_point < 0xD7B0 or code_point >= 0x20000 else 1  # Han, Hangul


@kernel
def keyword_ending(characters: Uint32s, end: int) -> int:
    """The keyword that ends with this character, if any."""
    last = characters[end]
    if last & JOINS:
        return 0 if characters[end + 1] & JOINS else _word(characters, end)
    if last & WIDTH == WIDTH:  # a Han character is a word; a symbol is not
        return _finish(absorb(SEED, np.uint64(last))) if last & ALPHANUMERIC else 0
    state, letters, at = SEED, 0, end
    while last & WIDTH and characters[at] & WIDTH == last & WIDTH:
        state = absorb(state, np.uint64(characters[at]))
        letters += letters_in(characters[at])
        if letters >= _FRAGMENT:
            return _finish(state)
        at -= 1
    return 0


@kernel
def _word(characters: Uint32s, end: int) -> int:
    start, has_digit = end + 1, False
    while characters[start - 1] & JOINS:
        start -= 1
        has_digit |= characters[start] & DIGIT != 0
    state, letters = SEED, 0
    for at in range(start, end + 1):
        if letters >= _STEM and not has_digit:
            break
        state = absorb(state, np.uint64(characters[at]))
        letters += letters_in(characters[at])
    return _finish(state) if has_digit or letters >= _SHORTEST_WORD else 0


@kernel
def _finish(state: np.uint64) -> int:
    return max(int(np.int64(avalanche(state) >> np.uint64(48))), 1)


@kernel
def _outline_all(
    characters: Uint32s, ends: Uint32s, bounds: Int64s, outlines: Uint16s, sizes: Int64s
) -> None:
    for event in range(len(sizes)):
        title = ends[bounds[2 * event] : bounds[2 * event + 1]]
        keywords, count = outlines[event, 1:], 0
        for end in title:
            keyword = keyword_ending(characters, end)
            if keyword:
                count = _insert(keywords, count, keyword)
        if len(title):
            outlines[event, 0] = min(len(title), 0xFFFF)
            sizes[event] = 2 * (1 + count)


@kernel
def _insert(keywords: Uint16s, count: int, keyword: int) -> int:
    """Keep the lowest, in order: of long titles, that is the same fair sample for all."""
    place = count
    while place and keywords[place - 1] >= keyword:
        place -= 1
    if place == len(keywords) or (place < count and keywords[place] == keyword):
        return count
    count = min(count + 1, len(keywords))
    for later in range(count - 1, place, -1):
        keywords[later] = keywords[later - 1]
    keywords[place] = keyword
    return count
