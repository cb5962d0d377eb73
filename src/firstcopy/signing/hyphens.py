"""Put words together again that were hyphenated at the end of a line."""

import numpy as np

from firstcopy.kernels.compiling import Int64s, Uint32s, kernel, routine
from firstcopy.kernels.scanning import EVERY_BIT, find_all, longest
from firstcopy.signing.alphabet import DIGIT, HYPHEN, JOINS, NEWLINE, SPACE, UPPER

_TRUE_HYPHEN = 0x2010
_BLANK = ord(" ") | SPACE


@kernel
def join_hyphenated(characters: Uint32s, bounds: Int64s) -> None:
    """In place: the second half moves up, and leaves white space behind."""
    indexes = np.empty(longest(bounds), np.int64)
    for part in range(len(bounds) - 1):
        _join(characters[bounds[part] : bounds[part + 1]], indexes)


@routine
def _join(text: Uint32s, indexes: Int64s) -> None:
    for newline in indexes[: find_all(text[:-1], EVERY_BIT, NEWLINE, indexes)]:
        at = newline - 1
        while at > 0 and text[at] & SPACE and text[at] != NEWLINE:
            at -= 1
        is_hyphen = at > 0 and text[at] in (HYPHEN, _TRUE_HYPHEN)
        if rest := _continuation(text, at) if is_hyphen else 0:
            while text[rest] & JOINS:
                text[at] = text[rest]
                at, rest = at + 1, rest + 1
            # Punctuation that follows the word is now a space away, which changes nothing.
            for vacated in range(at, rest):
                text[vacated] = _BLANK


@routine
def _continuation(text: Uint32s, hyphen: int) -> int:
    """Where the word goes on, on the next line; or else 0."""
    at, lines = hyphen + 1, 0
    while at < len(text) - 1 and text[at] & SPACE:
        lines += text[at] == NEWLINE
        at += 1
    before, after = text[hyphen - 1], text[at]
    letters = before & after & JOINS and not (before | after) & DIGIT
    return at if lines == 1 and letters and (before & UPPER or not after & UPPER) else 0
