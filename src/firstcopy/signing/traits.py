"""A token as it is stored and as the rules read it: 32 bits that name it, and 8 of traits.

bits 0-3    how many letters it has, up to 15
bits 4-15   a hash of all of them        } or, in a number, its value modulo a prime
bits 16-31  a hash of the first six      }
bits 32-35  its kind
bits 36-38  the gap before it
bit 39      whether its line is quoted
"""

import numpy as np

from firstcopy.kernels.compiling import Bytes, Int64s, Uint32s, kernel
from firstcopy.kernels.hashing import SEED, absorb, avalanche
from firstcopy.kernels.routines import routine
from firstcopy.signing.alphabet import (
    ALPHANUMERIC,
    CODE_POINT,
    DIGIT,
    JOINS,
    SPACE,
    UPPER,
    VALUE_SHIFT,
    WIDTH,
    WIDTH_SHIFT,
)
from firstcopy.signing.tokens import LENGTH, Tokens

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


def _gaps(**marks: str) -> Bytes:
    gaps = np.zeros(0x3100, np.uint8)
    for gap, name in zip((COLON, DASH, SENTENCE, LINE), marks, strict=True):
        gaps[list(map(ord, marks[name]))] = gap
    return gaps


_GAPS = _gaps(
    colon=':()[]"“”«»「」【】',
    dash="-–—•·",
    sentence=".!?;。؟؛۔।",
    line="\n\r\x0b\x0c\x85\u2028\u2029|",
)
_BLANK, _NEWLINE, _QUOTE, _POINT, _COMMA, _MINUS, _EN_DASH = map(ord, " \n>.,−–")
_HYPHEN, _DOLLAR, _SLASH = map(ord, "-$/")
_ARABIC_POINT, _ARABIC_COMMA = 0x066B, 0x066C
_FIRST_CASELESS = 0x590  # Hebrew
_HANGUL = 0xAC00
_LATIN_AND_GREEK_EXTENDED = 0x1E00


def describe(characters: Uint32s, bounds: Int64s, tokens: Tokens) -> Int64s:
    """`bounds` are those of the titles and texts among the characters."""
    described = np.empty(tokens.bounds[-1], np.int64)
    _describe_all(characters, bounds, tokens, described)
    return described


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


@kernel
def pack(tokens: Int64s) -> Bytes:
    packed = np.empty(len(tokens) * TOKEN_BYTES, np.uint8)
    for at in range(len(tokens)):
        for byte in range(TOKEN_BYTES):
            packed[np.uint64(at * TOKEN_BYTES + byte)] = tokens[at] >> 8 * byte & 255
    return packed


@kernel
def unpack(packed: Bytes) -> tuple[Int64s, Bytes]:
    """The tokens, and their widths."""
    tokens = np.zeros(len(packed) // TOKEN_BYTES, np.int64)
    widths = np.empty(len(tokens), np.uint8)
    for at in range(len(tokens)):
        token = 0
        for byte in range(TOKEN_BYTES):
            token |= int(np.int64(packed[np.uint64(at * TOKEN_BYTES + byte)])) << 8 * byte
        tokens[at], widths[at] = token, width(token)
    return tokens, widths


@kernel
def identity(spelling: Uint32s) -> int:
    """The low 32 bits of the token that these characters would make."""
    return _identity(spelling)


@routine
def _identity(spelling: Uint32s) -> int:
    whole = start = SEED
    letters = digits = value = 0
    weight = _weight(spelling[0])
    for character in spelling:
        whole = absorb(whole, np.uint64(character & UPPER - 1))
        letters += weight
        start = whole if letters <= STEM_LETTERS else start
        if character & DIGIT:
            digits, value = digits + 1, (value * 10 + (character >> VALUE_SHIFT & 15)) % MODULUS
    if digits == len(spelling):
        return value << 4 | min(digits, LETTERS)
    return _named(whole, whole if digits else start, letters)


@routine
def _weight(character: int) -> int:
    """About how many Latin letters say as much."""
    code_point = character & CODE_POINT
    if code_point < 0x2E80:
        return 1
    if character & WIDTH == 2 << WIDTH_SHIFT:  # kana
        return 2
    return 3 if character & ALPHANUMERIC and (code_point < 0xD7B0 or code_point >= 0x20000) else 1


@routine
def _named(whole: np.uint64, start: np.uint64, letters: int) -> int:
    hashed = avalanche(start) >> np.uint64(48) << np.uint64(16) | whole >> np.uint64(52) << 4
    return int(np.int64(hashed)) | min(letters, LETTERS)


@kernel
def _describe_all(characters: Uint32s, bounds: Int64s, tokens: Tokens, described: Int64s) -> None:
    for part in range(len(bounds) - 1):
        after, last, quoted = bounds[part], 0, 0
        for at in range(tokens.bounds[part], tokens.bounds[part + 1]):
            end, shape = int(np.int64(tokens.ends[at])) + 1, int(np.int64(tokens.shapes[at]))
            start = end - (shape & LENGTH)
            token = _token(characters, start, end, shape, tokens.hashes[at])
            if after + 1 == start and characters[after] & CODE_POINT == _BLANK and last:
                between = SENTENCE if kind(token) == kind(last) == NARROW else BLANK
            elif after == start and last:
                between = GLUE
            else:
                between, quoted = _gap(characters[after:start], last, token, quoted)
                if kind(token) == NUMBER and _is_negative(characters, start):
                    token += NEGATIVE - NUMBER << KIND_SHIFT
            described[at] = token | between << GAP_SHIFT | quoted
            after, last = end, token


@routine
def _token(characters: Uint32s, start: int, end: int, shape: int, whole: np.uint64) -> int:
    """Most tokens are words, whose whole hash is at hand."""
    if start == end:  # all the punctuation of a text that has nothing else
        return _named(whole, whole, 1)
    first = int(characters[start])
    code_point = first & CODE_POINT
    if shape & DIGIT or not first & JOINS or code_point >= _HANGUL:
        spelling = characters[start:end]
        return _identity(spelling) | _kind_of(spelling) << KIND_SHIFT
    opening, rest = SEED, end - start - 1
    for offset in range(STEM_LETTERS):
        letter = characters[np.uint64(start + min(offset, rest))]
        opening = absorb(opening, np.uint64(letter & UPPER - 1))
    named = _named(whole, opening if rest >= STEM_LETTERS else whole, rest + 1)
    capital = first >> 31
    case = capital * (CAPITAL - WORD + (rest > 0 and characters[start + 1] >= UPPER))
    has_case = code_point < _FIRST_CASELESS or code_point >> 9 == _LATIN_AND_GREEK_EXTENDED >> 9
    return named | (WORD + case if has_case else CASELESS) << KIND_SHIFT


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
        if code_point == _HYPHEN:
            return MINUS
        if code_point == _DOLLAR or 0xA2 <= code_point <= 0xA5 or 0x20A0 <= code_point <= 0x20CF:
            return CURRENCY
        return HAN if first & ALPHANUMERIC else SYMBOL
    return NUMBER if digits == len(spelling) else CODE if digits else CASELESS


@routine
def _is_negative(characters: Uint32s, start: int) -> bool:
    """A hyphen that is a minus sign is a token. A true minus sign, or a dash for one, is not."""
    sign = characters[start - 1]
    return (sign in (_MINUS, _EN_DASH)) and not characters[start - 2] & ALPHANUMERIC


@routine
def _gap(between: Uint32s, last: int, token: int, quoted: int) -> tuple[int, int]:
    """What the characters between two tokens amount to, and whether the second is quoted."""
    strongest, spaced, points, line_start = BLANK, False, 0, not last
    for character in between:
        code_point = character & CODE_POINT
        if character & SPACE and code_point > _BLANK:  # of an address, or an unusual space
            spaced = True
            continue
        if code_point == _NEWLINE:
            line_start, quoted = True, 0
        elif code_point == _QUOTE and line_start:
            quoted = QUOTED
        line_start &= character & SPACE != 0 or code_point == _QUOTE
        spaced |= character & SPACE != 0
        points += code_point == _POINT
        if code_point < len(_GAPS):
            strongest = max(strongest, int(np.int64(_GAPS[code_point])))
    if not last:
        return LINE, quoted
    if strongest == LINE:  # a line that goes on in lower case was only wrapped
        return BLANK if kind(token) == WORD and len(between) == 1 else LINE, quoted
    if len(between) == 1 and not spaced:
        return _joint(between[0] & CODE_POINT, strongest, last, token), quoted
    if not spaced and between[len(between) // 2] == _SLASH:  # in an address
        return GLUE, quoted
    abbreviation = points == 1 and kind(last) == CAPITAL and last & LETTERS <= 3
    if strongest == SENTENCE and (abbreviation or (points and kind(token) == WORD)):
        return BLANK, quoted
    return COLON if strongest == SENTENCE and points > 1 else strongest, quoted


@routine
def _joint(mark: int, strength: int, last: int, token: int) -> int:
    """The gap that one mark makes, with no space beside it."""
    if mark in (_POINT, _ARABIC_POINT):
        return POINT
    if mark in (_COMMA, _ARABIC_COMMA):
        return COMMA
    within = mark < 128 and WORD <= kind(last) <= NEGATIVE and WORD <= kind(token) <= NEGATIVE
    return GLUE if within or (is_number(last) and is_number(token)) else max(strength, GLUE)
