"""UTF-8 to characters: without the invisible ones, in NFKC, and case-folded."""

import numpy as np

from firstcopy.kernels.compiling import (
    Bools,
    Bytes,
    Int64s,
    Uint32s,
    inlined_routine,
    kernel,
    routine,
)
from firstcopy.kernels.intrinsics import LANES
from firstcopy.kernels.scanning import highest_bit, low_bits, lowest_bit, matches
from firstcopy.kernels.strings import END, START, Strings
from firstcopy.signing.alphabet import (
    CHARACTERS,
    COMPOSES,
    INDIRECT,
    LEADING_CLASS,
    LENGTH,
    LONGEST_FOLDING,
    NEWLINE,
    TRAILING_CLASS,
    Alphabet,
    normalise,
)
from firstcopy.signing.signed import Folded

PADDING = 8  # newlines after the last text, so that any token can be read as if it were that long

# What folding a text one code point at a time can come to.
_FOLDED, _NEEDS_NORMALISING, _UNKNOWN_CODE_POINT, _NO_ROOM = range(4)
_SPARE = LANES * LONGEST_FOLDING + PADDING + 1
_NOT_ASCII, _CONTINUATION = ((0x80, 0x80),), ((0xC0, 0x80),)

_Columns = tuple[Strings[str], Strings[str]]  # of which the parts take turns


def fold(titles: Strings[str], texts: Strings[str], alphabet: Alphabet) -> Folded:
    columns, count = (titles, texts), 2 * len(texts)
    bounds = np.zeros(count + 1, np.int64)
    characters = np.empty(titles.total_size + texts.total_size + count + _SPARE, np.uint32)
    characters, part = _fold_from(0, columns, alphabet, characters, bounds)
    while part < count:
        normal = Strings.of([normalise(columns[part % 2][part // 2])])
        characters, _ = _fold_from(0, (normal, normal), alphabet, characters, bounds[part:][:2])
        characters, part = _fold_from(part + 1, columns, alphabet, characters, bounds)
    characters = characters[: bounds[-1] + PADDING]
    characters[-PADDING:] = NEWLINE
    return Folded(characters, bounds)


def _fold_from(
    part: int, columns: _Columns, alphabet: Alphabet, characters: Uint32s, bounds: Int64s
) -> tuple[Uint32s, int]:
    """Up to a part in which neighbouring code points may combine or change places, if any."""
    titles, texts = columns
    while True:
        part, outcome = _fold_parts(
            part, (titles.data, texts.data), (titles.spans, texts.spans),
            alphabet.table, alphabet.details, alphabet.takes_marks, characters, bounds,
        )  # fmt: skip
        if outcome == _UNKNOWN_CODE_POINT:
            alphabet.learn(map(ord, set(columns[part % 2][part // 2])))
        elif outcome == _NO_ROOM:
            characters = np.resize(characters, 2 * len(characters))
        else:
            return characters, part


@kernel
def _fold_parts(
    first: int, data: tuple[Bytes, Bytes], spans: tuple[Int64s, Int64s], table: Uint32s,
    details: Uint32s, takes_marks: Bools, characters: Uint32s, bounds: Int64s,
) -> tuple[int, int]:  # fmt: skip
    for part in range(first, len(bounds) - 1):
        start, end = spans[part % 2][part // 2, START], spans[part % 2][part // 2, END]
        count, outcome = _fold_text(
            data[part % 2], start, end, table, details, takes_marks, characters, bounds[part]
        )
        bounds[part + 1] = count
        if outcome != _FOLDED:
            return part, outcome
    return len(bounds) - 1, _FOLDED


@routine
def _fold_text(
    data: Bytes, at: int, end: int, table: Uint32s, details: Uint32s, takes_marks: Bools,
    characters: Uint32s, count: int,
) -> tuple[int, int]:  # fmt: skip
    """Fold each code point alone, with Unicode's quick check (UAX #15) of whether that will do."""
    outcome, last, last_class, last_class_ends = _FOLDED, 0, 0, 0
    while count + _SPARE <= len(characters):
        if at >= end:
            characters[count] = NEWLINE
            return count + 1, outcome
        others = matches(data, at, end, _NOT_ASCII)
        plain, target = data[at : min(at + lowest_bit(others), end)], characters[count:]
        for step in range(len(plain)):
            target[step] = table[plain[step]]
        count, last = count + len(plain), int(np.int64(plain[-1])) if len(plain) else last
        if not others:
            at += LANES
            continue
        block, at = at + len(plain), at + highest_bit(others) + 1  # the first of those to the last
        leads = ~matches(data, block, end, _CONTINUATION) & low_bits(at - block)
        while leads:
            before, last = last, _code_point(data, block + lowest_bit(leads), end)
            leads &= leads - np.uint64(1)
            entry = table[np.uint64(last)]
            if np.uint32(entry - 1) < INDIRECT - 1:
                characters[np.uint64(count)] = entry
                count += 1
                continue
            if entry == 0:
                return count, _UNKNOWN_CODE_POINT
            row = np.uint32(entry ^ INDIRECT)
            class_before = last_class if last_class_ends == count else 0
            composes = details[row, COMPOSES] > 0 and (class_before > 0 or takes_marks[before])
            if composes or 0 < details[row, LEADING_CLASS] < class_before:
                outcome = _NEEDS_NORMALISING
            for column in range(CHARACTERS, CHARACTERS + details[row, LENGTH]):
                characters[count] = details[row, column]
                count += 1
                last_class, last_class_ends = details[row, TRAILING_CLASS], count
    return count, _NO_ROOM


@inlined_routine
def _code_point(data: Bytes, at: int, end: int) -> int:
    first = int(np.int64(data[np.uint64(at)]))
    two = (first & 31) << 6 | int(np.int64(data[np.uint64(min(at + 1, end - 1))])) & 63
    if first < 0xE0:
        # Without a branch, which each space between two Russian words would mispredict.
        return first ^ (first ^ two) & -(first >> 7)
    three = (two & 0x3FF) << 6 | int(np.int64(data[at + 2])) & 63
    return three if first < 0xF0 else (three & 0x7FFF) << 6 | int(np.int64(data[at + 3])) & 63
