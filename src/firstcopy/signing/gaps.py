"""What the characters between two tokens amount to, and which tokens are quoted."""

import numpy as np

from firstcopy.kernels.compiling import Bytes, Int64s, Uint32s, inlined_routine, routine
from firstcopy.kernels.scanning import EVERY_BIT, find_first
from firstcopy.signing.alphabet import ALPHANUMERIC, CODE_POINT, SPACE
from firstcopy.signing.operators import HASH_BITS, LAST_INDEX, operator_in
from firstcopy.signing.traits import (
    BLANK,
    CAPITAL,
    COLON,
    COMMA,
    DASH,
    GAP_SHIFT,
    GLUE,
    KIND_SHIFT,
    LETTERS,
    LINE,
    NARROW,
    NEGATIVE,
    NUMBER,
    POINT,
    QUOTED,
    SENTENCE,
    WORD,
    is_number,
    kind,
)

KNOWN_GAPS = 2048
_SHORT, _MARK_BITS = 3, 14  # characters of a gap that can be known, and the bits of each
_SCATTER = np.uint64(0x9E3779B97F4A7C15)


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
_QUOTE_TAG, _BRACKET = np.array(list(map(ord, "quote"))), ord("[")
_SLASH, _ARABIC_POINT, _ARABIC_COMMA = ord("/"), 0x066B, 0x066C


@routine
def add_gaps(
    characters: Uint32s, opening: int, starts: Uint32s, ends: Uint32s, wanted: Int64s,
    described: Int64s, known: Int64s, first: int, operators: Uint32s,
) -> int:  # fmt: skip
    """To the `wanted` tokens of a text. Each of the others follows a blank.

    The text starts at the character `opening`, and at token `first` of its event. This also lists
    its operators, and gives their count. The same few marks come between the same kinds of token,
    so most answers are `known`: each is a key, and below it a token's high byte.
    """
    quoted = count = 0
    for index in range(len(wanted)):
        at = np.uint64(wanted[index])
        token, start = described[at], int(np.int64(starts[at]))
        last = described[at - np.uint64(1)] if at else 0
        after = int(np.int64(ends[at - np.uint64(1)])) + 1 if at else opening
        key = _key(characters, after, start - after, last, token, quoted)
        slot = (np.uint64(key) * _SCATTER >> np.uint64(32)) % np.uint64(KNOWN_GAPS)
        if (key != 0) & (known[slot] >> 8 == key):
            token |= (known[slot] & 255) << KIND_SHIFT
        else:
            between, quoted = _gap(characters[after:start], last, token, quoted)
            token |= between << GAP_SHIFT | quoted
            operator = operator_in(characters[after:start], token) if last else 0
            if operator and first + int(np.int64(at)) <= LAST_INDEX:
                operators[count] = first + int(np.int64(at)) << HASH_BITS | operator
                count += 1
            if kind(token) == NUMBER and characters[start - 1] in (_MINUS, _EN_DASH):
                # A hyphen that is a minus sign is a token. These two are not.
                is_sign = not characters[start - 2] & ALPHANUMERIC
                token += is_sign * (NEGATIVE - NUMBER) << KIND_SHIFT
            elif key and not operator:
                known[slot] = key << 8 | token >> KIND_SHIFT
        described[at], quoted = token, token & QUOTED
        if quoted:
            end = wanted[index + 1] if index + 1 < len(wanted) else len(described)
            for following in range(wanted[index], end):
                described[following] |= QUOTED
    return count


@inlined_routine
def _key(characters: Uint32s, after: int, size: int, last: int, token: int, quoted: int) -> int:
    """All that decides a short gap of common marks between two tokens; or else 0."""
    marks = in_any = 0
    for step in range(_SHORT):  # without a branch, which could not be predicted
        mark = int(np.int64(characters[np.uint64(after + step)])) & CODE_POINT & (step - size >> 63)
        marks, in_any = marks << _MARK_BITS | mark, in_any | mark
    around = kind(last) << 6 | kind(token) << 2 | (last & LETTERS <= 3) << 1 | (quoted != 0)
    is_short = (size <= _SHORT) & (in_any >> _MARK_BITS == 0) & (last != 0)
    return ((marks << 3 | size + 1) << 10 | around) * is_short


@routine
def _gap(between: Uint32s, last: int, token: int, quoted: int) -> tuple[int, int]:
    """The gap, and whether the second token is quoted."""
    if last and not len(between):
        return GLUE, quoted
    if last and len(between) == 1 and between[0] & CODE_POINT == _BLANK:
        return SENTENCE if kind(token) == kind(last) == NARROW else BLANK, quoted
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


@routine
def mark_quote_tags(characters: Uint32s, opening: int, ends: Uint32s, described: Int64s) -> None:
    """What a forum post has from `[quote]` to `[/quote]`, with the author that the tag names."""
    end = int(np.int64(ends[-1]))
    if find_first(characters, opening, end, ((EVERY_BIT, _BRACKET),)) == end:
        return
    depth = opened = 0
    for at in range(len(described)):
        start = int(np.int64(ends[at])) + 1 - len(_QUOTE_TAG)
        # Few words start with a q, so this branch is well predicted.
        initial = characters[max(start, 0)] & CODE_POINT
        if not (initial == _QUOTE_TAG[0]) & (described[at] & LETTERS == len(_QUOTE_TAG)):
            continue
        if _follows(characters, start, _BRACKET):
            opened, depth = opened if depth else at, depth + 1
        elif depth and _follows(characters, start, _SLASH):
            depth -= 1
            for quoted in range(opened, opened if depth else at + 1):
                described[quoted] |= QUOTED


@routine
def _follows(characters: Uint32s, start: int, mark: int) -> bool:
    """Whether the tag's name starts there, right after the mark."""
    found = start > 0 and characters[start - 1] == mark
    for position in range(len(_QUOTE_TAG) * found):
        found &= characters[start + position] & CODE_POINT == _QUOTE_TAG[position]
    return bool(found)
