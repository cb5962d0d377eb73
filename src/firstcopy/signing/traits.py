"""A token as it is stored and as the rules read it: 32 bits that name it, and 8 of traits.

bits 0-3    how many letters it has, up to 15
bits 4-15   a hash of all of them        } or, in a number, its value modulo a prime
bits 16-31  a hash of the first six      }
bits 32-35  its kind
bits 36-38  the gap before it
bit 39      whether it is quoted

An amount such as 5m or 12bn has no hash either. Its bits 4-13 mark it as one, 14-15 are its scale,
16-17 the count of its digits, and the rest their value.
"""

import numpy as np

from firstcopy.kernels.compiling import Uint32s, routine
from firstcopy.kernels.hashing import SEED, absorb, avalanche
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

IDENTITY = (1 << 32) - 1
LETTERS = 15
STEM_LETTERS = 6
MODULUS = 268_435_399  # the greatest prime of 28 bits
KIND_SHIFT, GAP_SHIFT = 32, 36
QUOTED = 1 << 39
TOKEN_BYTES = 5

# Kinds. A WORD is in lower case, and a CODE mixes digits and letters.
(
    SYMBOL, NARROW, KANA, HAN, WORD, CASELESS, CAPITAL, CAPITALS, CODE,
    NUMBER, NEGATIVE, NARROW_DIGIT, MINUS, CURRENCY, UNKNOWN,
) = range(15)  # fmt: skip
_WIDTHS = np.array([3, 1, 2, 3, 3, 3, 3, 3, 3, 3, 3, 1, 3, 3, 3], np.uint8)

# Gaps, the weakest first. The first three after BLANK have no white space: 3-4, 3.4 and 3,4.
BLANK, GLUE, POINT, COMMA, COLON, DASH, SENTENCE, LINE = range(8)

_AMOUNT, _AMOUNT_MASK, _AMOUNT_DIGITS = 0x2B50, 0x3FF0, 4
_DOLLAR = ord("$")
_SUFFIXES = {"k": 0, "m": 1, "mn": 1, "mln": 1, "b": 2, "bn": 2, "bln": 2, "tn": 3}
_SUFFIX_CODES = np.array([int.from_bytes(suffix.encode()) for suffix in _SUFFIXES])
_SUFFIX_SCALES = np.array(list(_SUFFIXES.values()))


@routine
def kind(token: int) -> int:
    return token >> KIND_SHIFT & 15


@routine
def gap(token: int) -> int:
    return token >> GAP_SHIFT & 7


@routine
def width(token: int) -> int:
    return int(np.int64(_WIDTHS[kind(token)]))


@routine
def stem(token: int) -> int:
    return token >> 16 & 0xFFFF


@routine
def is_number(token: int) -> bool:
    return NUMBER <= kind(token) <= NARROW_DIGIT


@routine
def number(token: int) -> int:
    return (token & IDENTITY) >> 4


@routine
def exponent(token: int) -> int:
    """The power of ten in an amount such as 12bn, and 0 in any other token."""
    is_amount = kind(token) == CODE and token & _AMOUNT_MASK == _AMOUNT
    return 3 * ((token >> 14 & 3) + 1) * is_amount


@routine
def unscaled(token: int) -> int:
    """An amount as the number that it starts with, and any other token as it is."""
    if not exponent(token):
        return token
    digits = numbered((token & IDENTITY) >> 18, (token >> 16 & 3) + 1)
    return (token & ~IDENTITY | digits) + ((NUMBER - CODE) << KIND_SHIFT)


@routine
def identity(spelling: Uint32s) -> int:
    """The low 32 bits of the token that these characters make."""
    whole = start = SEED
    letters = digits = value = 0
    weight = letters_of(spelling[0])
    for character in spelling:
        whole = absorb(whole, np.uint64(character & UPPER - 1))
        letters += weight
        start = whole if letters <= STEM_LETTERS else start
        if character & DIGIT:
            digits, value = digits + 1, (value * 10 + (character >> VALUE_SHIFT & 15)) % MODULUS
    if digits == len(spelling):
        return numbered(value, digits)
    scale = _scale(spelling[digits:]) if 0 < digits <= _AMOUNT_DIGITS else -1
    if scale >= 0:
        return value << 18 | digits - 1 << 16 | scale << 14 | _AMOUNT | letters
    return named(whole, whole if digits else start, letters)


@routine
def _scale(suffix: Uint32s) -> int:
    code = 0
    for character in suffix[:4]:
        code = code << 8 | min(character & CODE_POINT, 255)
    for at in range(len(_SUFFIX_CODES)):
        if code == _SUFFIX_CODES[at]:
            return int(np.int64(_SUFFIX_SCALES[at]))
    return -1


@routine
def letters_of(character: int) -> int:
    """About how many Latin letters say as much."""
    code_point = character & CODE_POINT
    if code_point < 0x2E80:
        return 1
    if character & WIDTH == 2 << WIDTH_SHIFT:  # kana
        return 2
    return 3 if character & ALPHANUMERIC and (code_point < 0xD7B0 or code_point >= 0x20000) else 1


@routine
def numbered(value: int, digits: int) -> int:
    return value << 4 | min(digits, LETTERS)


@routine
def named(whole: np.uint64, start: np.uint64, letters: int) -> int:
    stem_hash = int(np.int64(avalanche(start) >> np.uint64(48)))
    return renamed(stem_hash << 16 | min(letters, LETTERS), whole)


@routine
def renamed(token: int, whole: np.uint64) -> int:
    """With another hash of all its letters."""
    return token & ~0xFFF0 | int(np.int64(whole >> np.uint64(52))) << 4


@routine
def kind_of_unusual(spelling: Uint32s) -> int:
    """Of any token but a word in a script that has spaces and comes before Korean."""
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
