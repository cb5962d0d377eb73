"""The numbers in a text: their signs for the tokens, and their hash for `--numbers strict`."""

import numpy as np

from firstcopy.compiled import Uint32s, kernel
from firstcopy.signing.alphabet import (
    ALPHANUMERIC,
    CODE_POINT,
    DIGIT,
    JOINS,
    SPACE,
    VALUE_SHIFT,
    WIDTH,
)
from firstcopy.signing.hashing import SEED, absorb, avalanche

_HYPHEN = ord("-")
_MINUSES = (_HYPHEN, ord("−"), ord("–"))
_POINTS = (ord("."), 0x066B)  # the second of each pair is Arabic
_COMMAS = (ord(","), 0x066C)

# Flags beside a digit's four bits of value.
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
_MAY_BEGIN_SCALE = np.isin(np.arange(256), _SCALES[:, 0] & 255)


@kernel
def read_figures(characters: Uint32s) -> np.uint64:
    """Hash the numbers in order, and make a token of each hyphen that is a minus sign.

    The characters must end in a newline.
    """
    state = SEED
    for at in range(len(characters)):
        if not characters[at] & DIGIT:
            continue
        value = characters[at] >> VALUE_SHIFT
        # Before the first character comes, by wrapping round, the closing newline.
        if not characters[at - 1] & DIGIT:
            value |= _lead_in(characters, at)
        state = absorb(state, np.uint64(value))
        if not characters[at + 1] & DIGIT:
            state = absorb(state, np.uint64(_scale_word(characters, at + 1)))
    return avalanche(state) >> np.uint64(1)


@kernel
def _lead_in(characters: Uint32s, at: int) -> int:
    """What the characters before a run of digits make of it: 1.5, 1,500, .5, -5, -$5."""
    last, earlier = characters[at - 1], characters[max(at - 2, -1)]
    if last == _HYPHEN and not earlier & ALPHANUMERIC:
        characters[at - 1] |= WIDTH
    point = last & CODE_POINT in _POINTS
    if earlier & DIGIT and (point or last & CODE_POINT in _COMMAS):
        return _POINT if point else _COMMA
    leading_point = point and not earlier & ALPHANUMERIC and earlier != last  # no ellipsis
    currency = last & (WIDTH | ALPHANUMERIC) == WIDTH and last & CODE_POINT != _HYPHEN
    flags = _NEW | _POINT if leading_point else _NEW
    if leading_point or currency:
        last, earlier = earlier, characters[max(at - 3, -1)]
    if last & CODE_POINT in _MINUSES and not earlier & ALPHANUMERIC:
        flags |= _NEGATIVE
    return flags


@kernel
def _scale_word(characters: Uint32s, at: int) -> int:
    """The power of ten of the scale word that comes next, or 0."""
    while at + 1 < len(characters) and (characters[at] & SPACE or characters[at] == _HYPHEN):
        at += 1
    if not _MAY_BEGIN_SCALE[characters[at] & 255]:
        return 0
    for word in range(len(_SCALES)):
        size = 0
        while _SCALES[word, size] and characters[at + size] & CODE_POINT == _SCALES[word, size]:
            size += 1
        if (
            not _SCALES[word, size]
            and not characters[at + size - 1] & characters[at + size] & JOINS
        ):
            return int(_POWERS[word])
    return 0
