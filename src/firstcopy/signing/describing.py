"""Tokens as they are cut, to tokens as they are stored: see traits.py."""

import numpy as np

from firstcopy.kernels.compiling import Int64s, Uint32s, Uint64s, kernel
from firstcopy.kernels.routines import routine
from firstcopy.kernels.scanning import longest
from firstcopy.signing.alphabet import (
    ALPHANUMERIC,
    CODE_POINT,
    DIGIT,
    HYPHEN,
    JOINS,
    UPPER,
    VALUE_SHIFT,
    WIDTH,
    WIDTH_SHIFT,
)
from firstcopy.signing.bbcode import mark_quote_tags
from firstcopy.signing.gaps import KNOWN_GAPS, add_gaps
from firstcopy.signing.tokens import LENGTH, Tokens
from firstcopy.signing.traits import (
    CAPITAL,
    CASELESS,
    CODE,
    CURRENCY,
    HAN,
    KANA,
    KIND_SHIFT,
    MINUS,
    NARROW,
    NARROW_DIGIT,
    NUMBER,
    SYMBOL,
    WORD,
    named,
    numbered,
    spelt,
)

_DOLLAR = ord("$")
_SHORT = 4  # digits
_ZERO = DIGIT | JOINS  # as far as a number needs to know
_FIRST_CASELESS = 0x590  # Hebrew
_HANGUL = 0xAC00
_EXTENDED_LATIN_GREEK = 0x1E00


def describe(characters: Uint32s, bounds: Int64s, tokens: Tokens) -> tuple[Int64s, Uint32s, Int64s]:
    """The tokens, the operators, and the bounds of each event's operators.

    `bounds` are those of the titles and texts among the characters.
    """
    described = np.empty(tokens.bounds[-1], np.int64)
    return described, *_describe_all(characters, bounds, tokens, described)


@kernel
def _describe_all(
    characters: Uint32s, bounds: Int64s, tokens: Tokens, described: Int64s
) -> tuple[Uint32s, Int64s]:
    hashes, stems, _, ends, shapes, token_bounds = tokens
    room = np.empty(longest(token_bounds) + 1, np.uint32)
    known = np.zeros(KNOWN_GAPS, np.int64)
    operators, count = np.empty(len(described), np.uint32), 0
    operator_bounds = np.zeros(len(bounds) // 2 + 1, np.int64)
    for part in range(len(bounds) - 1):
        own = slice(token_bounds[part], token_bounds[part + 1])
        _name(characters, hashes[own], stems[own], ends[own], shapes[own], described[own], room)
        first = token_bounds[part] - token_bounds[part & ~1]
        count += add_gaps(
            characters, bounds[part], ends[own], shapes[own], described[own], known, first,
            operators[count:],
        )  # fmt: skip
        operator_bounds[part // 2 + 1] = count
        mark_quote_tags(characters, ends[own], described[own])
    return operators[:count].copy(), operator_bounds


@routine
def _name(
    characters: Uint32s, hashes: Uint64s, stems: Uint64s, ends: Uint32s, shapes: Uint32s,
    described: Int64s, others: Uint32s,
) -> None:  # fmt: skip
    """Most tokens are words. So each is taken for one, without a branch, and the others redone."""
    count = np.uint64(0)
    for at in range(np.uint64(len(described))):
        length = shapes[at] & LENGTH
        start = np.uint64(ends[at] + 1 - max(length, 1))
        first, second = characters[start], characters[start + np.uint64(length > 1)]
        code_point = first & CODE_POINT
        opens, goes_on = first >= UPPER, (length > 1) & (second >= UPPER)
        case = (opens | goes_on) * (CAPITAL - WORD) + (opens & goes_on)  # iPhone is a name too
        has_case = (code_point < _FIRST_CASELESS) | (code_point >> 9 == _EXTENDED_LATIN_GREEK >> 9)
        kind = CASELESS + has_case * (WORD + case - CASELESS)
        described[at] = named(hashes[at], stems[at], length) | kind << KIND_SHIFT
        others[count] = at
        is_word = (np.uint32(shapes[at] - 1) < DIGIT - 1) & (first & JOINS != 0)
        count += np.uint64(not is_word & (code_point < _HANGUL))
    for at in others[: np.int64(count)]:
        end, length = int(np.int64(ends[at])) + 1, int(np.int64(shapes[at] & LENGTH))
        value = _short_number(characters, end, length)
        if value >= 0:
            described[at] = numbered(value, length) | NUMBER << KIND_SHIFT
        elif length:
            spelling = characters[end - length : end]
            described[at] = spelt(spelling) | _kind_of(spelling) << KIND_SHIFT
        else:  # all the punctuation of a text that has nothing else
            described[at] = named(hashes[at], hashes[at], 1)


@routine
def _short_number(characters: Uint32s, end: int, length: int) -> int:
    """Its value, or -1 for any other token. A loop of a fixed length is never mispredicted."""
    if end < _SHORT or not 0 < length <= _SHORT:
        return -1
    value, common = 0, DIGIT | JOINS
    for back in range(_SHORT, 0, -1):
        inside = (back - length - 1) >> 63  # every bit, or none
        character = int(np.int64(characters[np.uint64(end - back)])) & inside | _ZERO & ~inside
        value, common = value * 10 + (character >> VALUE_SHIFT & 15), common & character
    return value if common == DIGIT | JOINS else -1


@routine
def _kind_of(spelling: Uint32s) -> int:
    first, digits = spelling[0], 0
    for character in spelling:
        digits += character & DIGIT != 0
    if first & WIDTH == 1 << WIDTH_SHIFT:
        return NARROW_DIGIT if digits else NARROW
    if first & WIDTH == 2 << WIDTH_SHIFT:
        return KANA
    if not first & JOINS:
        code_point = first & CODE_POINT
        if code_point == HYPHEN:
            return MINUS
        if code_point == _DOLLAR or 0xA2 <= code_point <= 0xA5 or 0x20A0 <= code_point <= 0x20CF:
            return CURRENCY
        return HAN if first & ALPHANUMERIC else SYMBOL
    return NUMBER if digits == len(spelling) else CODE if digits else CASELESS
