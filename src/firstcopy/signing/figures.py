"""The numbers in a text: their signs for the tokens, and their hash for `--numbers strict`."""

import numpy as np

from firstcopy.kernels.compiling import Uint32s, Uint64s, inlined_routine, routine
from firstcopy.kernels.hashing import SEED, absorb, avalanche
from firstcopy.kernels.intrinsics import LANES
from firstcopy.kernels.scanning import list_bits, lowest_bit, matches
from firstcopy.signing.alphabet import (
    ALPHANUMERIC,
    CODE_POINT,
    DIGIT,
    HYPHEN,
    JOINS,
    SPACE,
    VALUE_SHIFT,
    WIDTH,
)

_MINUS, _EN_DASH = map(ord, "−–")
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


def _openings() -> Uint64s:
    """For a first and a second character, by their low bits: a bit for each word that has it."""
    openings = np.zeros((2, _LOW_BITS + 1), np.uint64)
    for word, (first, second) in enumerate(_SCALES[:, :2].tolist()):
        openings[0, first & _LOW_BITS] |= np.uint64(1 << word)
        openings[1, second & _LOW_BITS if second else slice(None)] |= np.uint64(1 << word)
    return openings


_LOW_BITS = 127
_OPENINGS = _openings()


@routine
def read_figures(characters: Uint32s, digits: Uint32s, edges: Uint32s) -> np.uint64:
    """Hash the numbers in order, and make a token of each hyphen that is a minus sign.

    The characters must end in a newline, which by wrapping round also comes before the first.
    The other arrays are room for as many. Digits come and go at random, so this works from lists
    of them and of their runs' edges, and avoids branching on them.
    """
    count = edge_count = 0
    carried = np.uint64(0)
    for block in range(0, len(characters), LANES):
        bits = matches(characters, block, len(characters), ((DIGIT, DIGIT),))
        if bits | carried:
            follows, carried = bits << np.uint64(1) | carried, bits >> np.uint64(63)
            count = list_bits(bits, block, digits, count)
            edge_count = list_bits(bits ^ follows, block, edges, edge_count)
    state, expected = SEED, -1
    for index in range(count):
        at = digits[index]
        state = absorb(state, np.uint64(characters[at] >> VALUE_SHIFT | (at != expected) * _NEW))
        expected = int(np.int64(at)) + 1
    for run in range(edge_count // 2):
        first = int(np.int64(edges[2 * run]))
        last, second = characters[first - 1], characters[max(first - 2, -1)]
        if (last == HYPHEN) & (second & ALPHANUMERIC == 0):
            characters[first - 1] |= WIDTH
        state = absorb(state, np.uint64(_lead_in(characters[max(first - 3, -1)], second, last)))
    return avalanche(_absorb_scales(state, characters, edges[:edge_count])) >> np.uint64(1)


@inlined_routine
def _lead_in(third: int, second: int, last: int) -> int:
    """What the characters before a run of digits make of it: 1.5, 1,500, .5, -5, -$5."""
    code_point, after_digit = last & CODE_POINT, second & DIGIT != 0
    point = (code_point == _POINTS[0]) | (code_point == _POINTS[1])
    comma = ((code_point == _COMMAS[0]) | (code_point == _COMMAS[1])) & after_digit
    leading_point = point & (second & ALPHANUMERIC == 0) & (second != last)  # no ellipsis
    point &= after_digit
    currency = (last & (WIDTH | ALPHANUMERIC) == WIDTH) & (code_point != HYPHEN)
    sign, before_sign = (second, third) if leading_point | currency else (last, second)
    minus = (sign & ~WIDTH == HYPHEN) | (sign == _MINUS) | (sign == _EN_DASH)
    negative = minus & (before_sign & ALPHANUMERIC == 0)
    return negative * _NEGATIVE | (point | leading_point) * _POINT | comma * _COMMA


@routine
def _absorb_scales(state: np.uint64, characters: Uint32s, edges: Uint32s) -> np.uint64:
    """Add to the hash each scale word that follows a run of digits."""
    final = len(characters) - 1
    for run in range(len(edges) // 2):
        at = int(np.int64(edges[2 * run + 1]))
        at += (characters[at] & SPACE != 0) | (characters[at] == HYPHEN)
        while at < final and characters[at] & SPACE:
            at += 1
        if at >= final:
            continue
        words = (
            _OPENINGS[0, characters[at] & _LOW_BITS] & _OPENINGS[1, characters[at + 1] & _LOW_BITS]
        )
        while words:
            word, size = lowest_bit(words), 0
            words &= words - np.uint64(1)
            while 0 < _SCALES[word, size] == characters[at + size] & CODE_POINT:
                size += 1
            whole = size > 0 and not characters[at + size - 1] & characters[at + size] & JOINS
            if whole and not _SCALES[word, size]:
                state = absorb(state, np.uint64(run << 4 | _POWERS[word]))
    return state
