"""Put words together again that were hyphenated at the end of a line."""

from firstcopy.kernels.compiling import Int64s, Uint32s, kernel
from firstcopy.kernels.routines import routine
from firstcopy.signing.alphabet import DIGIT, JOINS, NEWLINE, SPACE, UPPER

_HYPHEN, _TRUE_HYPHEN = map(ord, "-\u2010")
_BLANK = ord(" ") | SPACE


@kernel
def join_hyphenated(characters: Uint32s, bounds: Int64s) -> None:
    """In place: the second half moves up, and leaves white space behind."""
    for part in range(len(bounds) - 1):
        text = characters[bounds[part] : bounds[part + 1]]
        if not _may_have_one(text):
            continue
        for at in range(1, len(text) - 2):
            rest = _continuation(text, at) if _is_hyphen(text[at]) else 0
            if rest:
                to = at
                while text[rest] & JOINS:
                    text[to] = text[rest]
                    to, rest = to + 1, rest + 1
                # Punctuation that follows the word is now a space away, which changes nothing.
                for vacated in range(to, rest):
                    text[vacated] = _BLANK


@routine
def _is_hyphen(character: int) -> bool:
    return (character == _HYPHEN) | (character == _TRUE_HYPHEN)


@routine
def _may_have_one(text: Uint32s) -> bool:
    found = 0
    for at in range(len(text) - 2):
        found |= (text[at] & JOINS != 0) & _is_hyphen(text[at + 1]) & (text[at + 2] & SPACE != 0)
    return found != 0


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
