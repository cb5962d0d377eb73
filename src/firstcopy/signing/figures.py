"""The numbers in a text: their signs for the tokens, and their hash for `--numbers strict`."""

import numpy as np

from firstcopy.kernels.compiling import Bools, Int64s, Uint32s, kernel
from firstcopy.kernels.hashing import SEED, absorb, avalanche
from firstcopy.signing.alphabet import (
    ALPHANUMERIC,
    CODE_POINT,
    DIGIT,
    JOINS,
    SPACE,
    VALUE_SHIFT,
    WIDTH,
)

_HYPHEN, _MINUS, _EN_DASH = map(ord, "-−–")
_POINTS = (ord("."), 0x066B)  # the second of each pair is Arabic
_COMMAS = (ord(","), 0x066C)

# Flags, clear of a digit's four bits of value.
_NEW, _NEGATIVE, _POINT, _COMMA = 16, 32, 64, 128

# Words that multiply the number before them, by their power of ten.
SCALE_WORDS = {
    3: "thousand тыс тысяч тысяча тысячи 千 พัน",
    4: "万 萬",
    5: "lakh",
    6: "million mln mn млн миллион миллиона миллионов ล้าน",
    7: "crore",
    8: "亿 億",
    9: "billion bln bn млрд миллиард миллиарда миллиардов",
    12: "trillion tn трлн 兆",
}
_SPELLINGS = np.array([word for words in SCALE_WORDS.values() for word in words.split()], "U12")
_SCALES = _SPELLINGS.view(np.uint32).reshape(len(_SPELLINGS), -1)  # padded with zeros
_POWERS = np.array([power for power, words in SCALE_WORDS.items() for _ in words.split()])


def _openings() -> Bools:
    """By the low bits of two characters, whether a scale word may begin with them."""
    openings = np.zeros((_LOW_BITS + 1, _LOW_BITS + 1), np.bool_)
    for first, second in _SCALES[:, :2].tolist():
        openings[first & _LOW_BITS, second & _LOW_BITS if second else slice(None)] = True
    return openings


_LOW_BITS = 127
_OPENINGS = _openings()


@kernel
def read_figures(characters: Uint32s) -> np.uint64:
    """Hash the numbers in order, and make a token of each hyphen that is a minus sign.

    The characters must end in a newline, which by wrapping round also comes before the first.
    Digits come and go at random, so this works from lists of places and avoids branching on them.
    """
    digits = _digit_places(characters)
    starts, ends = np.empty(len(digits), np.int64), np.empty(len(digits), np.int64)
    state, runs = SEED, 0
    for at in digits:
        begins = characters[at - 1] & DIGIT == 0
        state = absorb(state, np.uint64(characters[at] >> VALUE_SHIFT | begins * _NEW))
        starts[runs] = at
        runs += begins
        ends[runs - 1] = at + 1
    for run in range(runs):
        at = starts[run]
        last, second = characters[at - 1], characters[max(at - 2, -1)]
        if (last == _HYPHEN) & (second & ALPHANUMERIC == 0):
            characters[at - 1] |= WIDTH
        state = absorb(state, np.uint64(_lead_in(characters[max(at - 3, -1)], second, last)))
    return avalanche(_absorb_scales(state, characters, ends[:runs])) >> np.uint64(1)


@kernel
def _digit_places(characters: Uint32s) -> Int64s:
    places, count = np.empty(len(characters), np.int64), np.uint64(0)
    for at in range(len(characters)):
        places[count] = at
        count += np.uint64(characters[at] & DIGIT != 0)
    return places[:count]


@kernel
def _lead_in(third: int, second: int, last: int) -> int:
    """What the characters before a run of digits make of it: 1.5, 1,500, .5, -5, -$5."""
    code_point, after_digit = last & CODE_POINT, second & DIGIT != 0
    point = (code_point == _POINTS[0]) | (code_point == _POINTS[1])
    comma = ((code_point == _COMMAS[0]) | (code_point == _COMMAS[1])) & after_digit
    leading_point = point & (second & ALPHANUMERIC == 0) & (second != last)  # no ellipsis
    point &= after_digit
    currency = (last & (WIDTH | ALPHANUMERIC) == WIDTH) & (code_point != _HYPHEN)
    sign, before_sign = (second, third) if leading_point | currency else (last, second)
    minus = (sign & ~WIDTH == _HYPHEN) | (sign == _MINUS) | (sign == _EN_DASH)
    negative = minus & (before_sign & ALPHANUMERIC == 0)
    return negative * _NEGATIVE | (point | leading_point) * _POINT | comma * _COMMA


@kernel
def _absorb_scales(state: np.uint64, characters: Uint32s, ends: Int64s) -> np.uint64:
    """Add to the hash each scale word that follows a run of digits."""
    final = len(characters) - 1
    for run in range(len(ends)):
        at = ends[run]
        at += (characters[at] & SPACE != 0) | (characters[at] == _HYPHEN)
        while at < final and characters[at] & SPACE:
            at += 1
        if at >= final or not _OPENINGS[characters[at] & _LOW_BITS, characters[at + 1] & _LOW_BITS]:
            continue
        for word in range(len(_SCALES)):
            size = 0
            while 0 < _SCALES[word, size] == characters[at + size] & CODE_POINT:
                size += 1
            whole = size > 0 and not characters[at + size - 1] & characters[at + size] & JOINS
            if whole and not _SCALES[word, size]:
                state = absorb(state, np.uint64(run << 4 | _POWERS[word]))
    return state
