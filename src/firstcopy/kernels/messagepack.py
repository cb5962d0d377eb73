"""The part of MessagePack that kernels read and write. It gives the same bytes as msgspec."""

import numpy as np

from firstcopy.kernels.compiling import Bytes, Int64s, inlined_routine, routine

INVALID, NIL, BOOLEAN, INTEGER, TEXT, BINARY, ARRAY = range(7)
LONGEST_HEAD = 9  # bytes
NIL_BYTE = 0xC0

_KIND, _SIZE, _VALUE = range(3)  # of the number that follows the first byte; or the value itself
_SIGNED = 1  # as the value of a number that follows


def _formats() -> Int64s:
    formats = np.zeros((256, 3), np.int64)
    for first, kind, values in (
        (0x00, INTEGER, range(128)), (0xE0, INTEGER, range(-32, 0)), (0x90, ARRAY, range(16)),
        (0xA0, TEXT, range(32)), (NIL_BYTE, NIL, range(1)), (0xC2, BOOLEAN, range(2)),
    ):  # fmt: skip
        formats[first : first + len(values)] = [(kind, 0, value) for value in values]
    for first, kind, sizes, signed in (
        (0xC4, BINARY, (1, 2, 4), 0), (0xD9, TEXT, (1, 2, 4), 0), (0xDC, ARRAY, (2, 4), 0),
        (0xCC, INTEGER, (1, 2, 4, 8), 0), (0xD0, INTEGER, (1, 2, 4, 8), _SIGNED),
    ):  # fmt: skip
        formats[first : first + len(sizes)] = [(kind, size, signed) for size in sizes]
    return formats


_FORMATS = _formats()


@inlined_routine
def read_head(data: Bytes, at: int, end: int) -> tuple[int, int, int]:
    """An item's kind, its value or length, and where its head ends. It must lie before `end`."""
    if at >= end or at + _FORMATS[data[at], _SIZE] >= end:
        return INVALID, 0, end
    first = data[at]
    kind, size, value = _FORMATS[first, _KIND], _FORMATS[first, _SIZE], _FORMATS[first, _VALUE]
    if size:
        value = -(value & data[at + 1] >> 7)
        for byte in range(at + 1, at + 1 + size):
            value = value << 8 | data[byte]
    if TEXT <= kind <= BINARY and at + size + value >= end:
        return INVALID, 0, end
    return kind, value, at + 1 + size


@routine
def write_head(out: Bytes, at: int, kind: int, value: int) -> int:
    """Of an integer, which is taken as unsigned, or of a text or bytes that long. Gives its end."""
    order = 3 if value >> 32 else 2 if value >> 16 else 1 if value >> 8 else 0
    if kind == BINARY:
        return write_number(out, at, 0xC4 + order, 1 << order, value)
    if kind == TEXT and value < 32:
        return write_number(out, at, 0xA0 + value, 0, 0)
    if kind == INTEGER and 0 <= value < 128:
        return write_number(out, at, value, 0, 0)
    return write_number(out, at, (0xD9 if kind == TEXT else 0xCC) + order, 1 << order, value)


@routine
def write_signed(out: Bytes, at: int, value: int) -> int:
    if value >= 0:
        return write_head(out, at, INTEGER, value)
    if value >= -32:
        return write_number(out, at, value & 255, 0, 0)
    order = 3 if ~value >> 31 else 2 if ~value >> 15 else 1 if ~value >> 7 else 0
    return write_number(out, at, 0xD0 + order, 1 << order, value)


@routine
def write_list_head(out: Bytes, count: int) -> int:
    return write_number(out, 0, 0xDD, 4, count)


@routine
def write_number(out: Bytes, at: int, first: int, size: int, value: int) -> int:
    """The first byte, and then so many of the value, the highest first."""
    out[at] = first
    for byte in range(size):
        out[at + size - byte] = value >> 8 * byte & 255
    return at + 1 + size
