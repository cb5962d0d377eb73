"""Operators between two tokens, as in `a < b`. They are in no shingle, but the rules read them.

An operator is stored as 32 bits: the index of the token after it, and below that a hash.
"""

import numpy as np

from firstcopy.kernels.compiling import Uint32s, routine
from firstcopy.signing.alphabet import CODE_POINT, SPACE
from firstcopy.signing.traits import WORD, is_number, kind

HASH_BITS = 8
LAST_INDEX = 2**24 - 1
NOT_RECORDED = bytes(4)  # stands for the operators of an entry from before they were stored
LONGEST = 3  # characters; any more are a line or a decoration

_MARKS = np.isin(np.arange(0x2300), list(map(ord, "<>=!*/&^~≤≥≠≈×÷±")))
_BEFORE_A_NUMBER = tuple(map(ord, "<>~≤≥≈±"))
_WITH_EQUALS, _BEFORE_EQUALS = tuple(map(ord, "≤≥≠")), tuple(map(ord, "<>!"))
_NEWLINE, _SPACE, _OPENING = map(ord, "\n (")
_NOT, _EQUALS, _STAR, _SLASH, _GREATER, _MINUS, _POINT, _BAR = map(ord, "!=*/>-.|")


@routine
def operator_in(between: Uint32s, token: int) -> int:
    """The hash of the one in the characters before a token, or else 0."""
    state = count = first = last = 0
    spaced = line_start = assigns = False
    for at, character in enumerate(between):
        mark = character & CODE_POINT
        if character & SPACE:
            spaced, line_start = True, line_start or mark == _NEWLINE
        elif line_start and mark in (_GREATER, _STAR, _MINUS, _BAR):
            continue  # a quotation or a list
        elif _is_prefix(between, at, token):
            return _hash(_followed_by(state, mark))
        elif _is_mark(between, at):
            first, last, count = first if count else at, at, count + 1
            state = _followed_by(state, mark)
            assigns |= mark == _EQUALS or mark in _WITH_EQUALS
    if not count or count > LONGEST or state == _STAR * 31 + _STAR:
        return 0
    if assigns or state == _SLASH or not spaced:
        return _hash(state)
    # Markdown's stars and a ticker's brackets have a space on one side only.
    apart = first > 0 and last + 1 < len(between) and between[first - 1] & between[last + 1] & SPACE
    return _hash(state) if apart else 0


@routine
def _followed_by(state: int, mark: int) -> int:
    """≤ is <= in another form."""
    for index in range(len(_WITH_EQUALS)):
        if mark == _WITH_EQUALS[index]:
            return ((state * 31 + _BEFORE_EQUALS[index]) * 31 + _EQUALS) & 0xFFFFFF
    return (state * 31 + mark) & 0xFFFFFF


@routine
def _is_mark(between: Uint32s, at: int) -> bool:
    mark = between[at] & CODE_POINT
    following = between[at + 1] & CODE_POINT if at + 1 < len(between) else 0
    if mark == _NOT:
        return bool(following == _EQUALS)
    if mark == _BAR:  # one alone parts the cells of a table
        return bool(following == _BAR)
    return bool(mark < len(_MARKS) and _MARKS[mark])


@routine
def _is_prefix(between: Uint32s, at: int, token: int) -> bool:
    """As in !ready, -x, <5 and .5."""
    if not at or at + 1 < len(between) or between[at - 1] & CODE_POINT not in (_SPACE, _OPENING):
        return False
    mark = between[at] & CODE_POINT
    if is_number(token):
        return bool(mark == _POINT or mark in _BEFORE_A_NUMBER)
    return bool(mark == _NOT or (mark == _MINUS and kind(token) == WORD))


@routine
def _hash(state: int) -> int:
    return state % 251 + 1
