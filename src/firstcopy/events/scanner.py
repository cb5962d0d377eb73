"""Takes fields out of JSON objects in a kernel, without making a Python object for each.

It takes only what it is sure of: a valid object whose wanted fields are strings, whole numbers or
null. It declines any other value, which msgspec then reads, or finds the fault in.
"""

from collections.abc import Sequence

import numpy as np

from firstcopy.kernels.compiling import Bools, Bytes, Int64s, inlined_routine, kernel, routine
from firstcopy.kernels.intrinsics import copy_bytes
from firstcopy.kernels.scanning import find_first
from firstcopy.kernels.strings import (
    ABSENT,
    END,
    START,
    ByteStrings,
    Strings,
    index_of,
    total_size,
)

_DECLINED = -1  # in place of a position
_DEEPEST, _MOST_DIGITS = 60, 18
_QUOTE, _BACKSLASH, _COLON, _COMMA, _MINUS, _PLUS, _POINT, _ZERO, _E, _U = b'"\\:,-+.0eu'
_OPEN_OBJECT, _OPEN_ARRAY = b"{["
_TO_CLOSE = 2  # what a closing bracket is beyond its opening one
_NOT_PLAIN = (0xFF, _QUOTE), (0xFF, _BACKSLASH), (0xE0, 0), (0x80, 0x80)
_SHORT_RUN = 3  # plain bytes, such as those between two Russian words: not worth a search
_LITERAL_BYTES = np.frombuffer(b"nulltruefalse", np.uint8)
_LITERAL_SPANS, _NULL = np.array([(0, 4), (4, 8), (8, 13)]), 0
_UNESCAPED = np.zeros(256, np.uint8)
_UNESCAPED[list(b'"\\/bfnrt')] = list(b'"\\/\b\f\n\r\t')
_HEX = np.full(256, -1, np.int32)
_HEX[list(b"0123456789abcdefABCDEF")] = [*range(16), *range(10, 16)]


class Scanner:
    def __init__(self, names: Sequence[str]) -> None:
        """Of the top-level fields that are wanted."""
        self._names = Strings.of(names)

    def scan(
        self, values: ByteStrings[bytes | None]
    ) -> tuple[list[Strings[str | None]], list[int]]:
        """A column for each name, with a number as its digits; and the values that it declined."""
        names = self._names
        data, spans, declined = _scan_all(values.data, values.spans, names.data, names.spans)
        return [Strings(data, column) for column in spans], declined.nonzero()[0].tolist()


@kernel
def _scan_all(
    data: Bytes, spans: Int64s, names: Bytes, name_spans: Int64s
) -> tuple[Bytes, Int64s, Bools]:
    out, used = np.empty(total_size(spans), np.uint8), 0
    found = np.empty((len(name_spans), len(spans), 2), np.int64)
    declined = np.zeros(len(spans), np.bool_)
    for row in range(len(spans)):
        _clear(found, row)
        if spans[row, START] != ABSENT:
            value = data[: spans[row, END]]
            filled = _scan(value, spans[row, START], names, name_spans, out, used, found, row)
            declined[row], used = filled == _DECLINED, max(used, filled)
            if declined[row]:
                _clear(found, row)
    return out[:used], found, declined


@routine
def _clear(found: Int64s, row: int) -> None:
    for name in range(len(found)):
        found[name, row, START] = found[name, row, END] = ABSENT


@routine
def _scan(
    data: Bytes, at: int, names: Bytes, name_spans: Int64s, out: Bytes, used: int, found: Int64s,
    row: int,
) -> int:  # fmt: skip
    """Of the value from `at` to the end of the data. Gives how much of `out` is then used."""
    at, byte = _next(data, at)
    if byte != _OPEN_OBJECT:
        return _DECLINED
    depth = objects = 0  # a bit for each open container, the innermost lowest
    while True:  # at an item of a container, or at the whole value
        name, start = ABSENT, used
        if objects & 1:
            at, end = _string(data, at + 1, out, used) if byte == _QUOTE else (_DECLINED, 0)
            at, byte = _next(data, at)
            if byte != _COLON:
                return _DECLINED
            name = index_of(out, used, end, names, name_spans) if depth == 1 else ABSENT
            at, byte = _next(data, at + 1)

        if byte in (_OPEN_OBJECT, _OPEN_ARRAY):
            if name != ABSENT or depth == _DEEPEST:
                return _DECLINED
            opening, depth, objects = byte, depth + 1, objects << 1 | (byte == _OPEN_OBJECT)
            at, byte = _next(data, at + 1)
            if byte != opening + _TO_CLOSE:
                continue
        else:
            if byte == _QUOTE:
                at, end = _string(data, at + 1, out, used)
            else:
                at, end = _scalar(data, at, out, used, name != ABSENT)
            if name != ABSENT:
                found[name, row, START], found[name, row, END] = min(start, end), end
                used = max(used, end)
            at, byte = _next(data, at)

        while depth and byte == (_OPEN_OBJECT if objects & 1 else _OPEN_ARRAY) + _TO_CLOSE:
            depth, objects = depth - 1, objects >> 1
            at, byte = _next(data, at + 1)
        if not depth or byte != _COMMA:
            return used if not depth and at == len(data) else _DECLINED
        at, byte = _next(data, at + 1)


@inlined_routine
def _next(data: Bytes, at: int) -> tuple[int, int]:
    """The next byte that is no white space, and its position."""
    while _byte(data, at) in (0x20, 0x09, 0x0A, 0x0D):
        at += 1
    return at, _byte(data, at)


@routine
def _byte(data: Bytes, at: int) -> int:
    """0, which JSON has nowhere, at the end and once the value is declined."""
    return int(np.int64(data[np.uint64(at)])) if np.uint64(at) < np.uint64(len(data)) else 0


@routine
def _scalar(data: Bytes, start: int, out: Bytes, used: int, wanted: bool) -> tuple[int, int]:
    """Where a number or a literal ends; and where its digits end in `out`, or ABSENT for null."""
    at = start
    while ord("a") <= _byte(data, at) <= ord("z"):
        at += 1
    if at > start:
        literal = index_of(data, start, at, _LITERAL_BYTES, _LITERAL_SPANS)
        return _DECLINED if literal == ABSENT or (wanted and literal != _NULL) else at, ABSENT
    first = start + (_byte(data, start) == _MINUS)
    at = whole = first + 1 if _byte(data, first) == _ZERO else _after_digits(data, first)
    if _byte(data, at) == _POINT:
        at = _after_digits(data, at + 1)
    if _byte(data, at) | 32 == _E:
        at = _after_digits(data, at + 1 + (_byte(data, at + 1) in (_MINUS, _PLUS)))
    if not wanted:
        return at, ABSENT
    if at != whole or first != start or not 0 < at - start <= _MOST_DIGITS:
        return _DECLINED, ABSENT
    copy_bytes(data, start, out, used, at - start)
    return at, used + at - start


@routine
def _after_digits(data: Bytes, start: int) -> int:
    at = start
    while _ZERO <= _byte(data, at) <= _ZERO + 9:
        at += 1
    return at if at > start else _DECLINED


@routine
def _string(data: Bytes, at: int, out: Bytes, used: int) -> tuple[int, int]:
    """Put the rest of a string in `out`, without its escapes. Gives where it ends in both."""
    plain = _SHORT_RUN
    while True:
        if plain >= _SHORT_RUN:
            size = find_first(data, at, len(data), _NOT_PLAIN) - at
            copy_bytes(data, at, out, used, size)
            at, used = at + size, used + size
        byte, escaped = _byte(data, at), _byte(data, at + 1)
        if byte == _BACKSLASH and escaped == _U:
            code_point, at, plain = _hexadecimal(data, at + 2), at + 6, 0
            if code_point >> 10 == 0x36 and _byte(data, at) == _BACKSLASH:
                low = _hexadecimal(data, at + 2) if _byte(data, at + 1) == _U else -1
                pair = 0x10000 + ((code_point & 0x3FF) << 10 | low & 0x3FF)
                code_point, at = pair if low >> 10 == 0x37 else -1, at + 6
            if code_point < 0 or code_point >> 11 == 0x1B:  # half of a pair
                return _DECLINED, used
            used = _encode(code_point, out, used)
        elif byte >= 0x80:
            size, plain = _sequence_size(data, at), 0
            if not size:
                return _DECLINED, used
            for step in range(size):
                out[np.uint64(used + step)] = data[np.uint64(at + step)]
            at, used = at + size, used + size
        elif byte == _QUOTE:
            return at + 1, used
        elif byte < 0x20 or (byte == _BACKSLASH and not _UNESCAPED[escaped]):
            return _DECLINED, used
        elif byte == _BACKSLASH:
            out[np.uint64(used)], at, used, plain = (
                _UNESCAPED[escaped],
                at + 2,
                used + 1,
                _SHORT_RUN,
            )
        else:
            out[np.uint64(used)], at, used, plain = byte, at + 1, used + 1, plain + 1


@inlined_routine
def _hexadecimal(data: Bytes, at: int) -> int:
    """Of four digits. Negative unless they are."""
    if at + 4 > len(data):
        return -1
    value = 0
    for step in range(4):
        value = value << 4 | int(np.int64(_HEX[data[np.uint64(at + step)]]))
    return value


@inlined_routine
def _encode(code_point: int, out: Bytes, used: int) -> int:
    if code_point < 0x80:
        out[used] = code_point
        return used + 1
    following = 1 if code_point < 0x800 else 2 if code_point < 0x10000 else 3
    out[np.uint64(used)] = 0xFF80 >> following & 0xFF | code_point >> 6 * following
    for step in range(following):
        out[np.uint64(used + following - step)] = 0x80 | code_point >> 6 * step & 63
    return used + 1 + following


@inlined_routine
def _sequence_size(data: Bytes, at: int) -> int:
    """Of the UTF-8 that starts here, or 0 if it is not valid."""
    first, second = _byte(data, at), _byte(data, at + 1)
    if first < 0xE0:
        return 2 if first >= 0xC2 and second >> 6 == 2 else 0
    opening = first << 8 | second
    if second >> 6 != 2 or _byte(data, at + 2) >> 6 != 2:
        return 0
    if first < 0xF0:
        return 3 if opening >= 0xE0A0 and not 0xEDA0 <= opening < 0xEE00 else 0
    return 4 if 0xF090 <= opening < 0xF490 and _byte(data, at + 3) >> 6 == 2 else 0
