"""The size and the hash of each row of Arrow, without making an object of every value."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import types
from xxhash import xxh3_64_intdigest

from firstcopy.events.arrow_values import STRINGS, as_entries, decoded, is_list, plain_column
from firstcopy.kernels.compiling import Int64s, Uint64s

_BYTES = (pa.binary(), pa.large_binary(), pa.binary_view())
_WIDTHS = (8, 16, 32, 64)
_ODD = np.uint64(0x9E3779B97F4A7C15)


def row_sizes(columns: Iterable[pa.Array], count: int) -> Int64s:
    """Its strings and bytes, and one for anything else."""
    return sum(map(_sizes, columns), np.ones(count, np.int64))


def row_hashes(columns: Iterable[pa.Array], count: int) -> Uint64s:
    hashes = np.zeros(count, np.uint64)
    for column in columns:
        nulls = column.is_null().to_numpy(zero_copy_only=False) if column.null_count else False
        hashes = _mixed(_mixed(hashes) + np.where(nulls, _ODD, _hashes(column)))
    return hashes


def _sizes(column: pa.Array) -> Int64s:
    kind = column.type
    if kind in STRINGS or kind in _BYTES:
        return _counts(pc.binary_length(column.cast(pa.large_binary())))
    if types.is_dictionary(kind):
        return _counts(pa.array(_sizes(column.dictionary)).take(column.indices))
    if types.is_struct(kind):
        return row_sizes(column.flatten(), len(column))
    if types.is_map(kind):
        return _sizes(as_entries(column))
    if is_list(kind):
        sizes: Int64s = _summed(_sizes(column.flatten()), _counts(pc.list_value_length(column)))
        return sizes
    return np.ones(len(column), np.int64)


def _hashes(column: pa.Array) -> Uint64s:
    kind, count = column.type, len(column)
    if types.is_dictionary(kind):
        return _hashes(decoded(column))
    if types.is_struct(kind):
        return row_hashes(column.flatten(), count)
    if is_list(kind):
        items, counts = column.flatten(), _counts(pc.list_value_length(column))
        indexes = np.arange(len(items)) - np.repeat(counts.cumsum() - counts, counts)
        each = _mixed(row_hashes([items], len(items)) + indexes.astype(np.uint64))
        hashes: Uint64s = _summed(each, counts)
        return hashes
    if types.is_boolean(kind):
        return _hashes(column.cast(pa.uint8()))
    if count and types.is_primitive(kind) and not types.is_null(kind) and kind.bit_width in _WIDTHS:
        numbers = np.frombuffer(column.buffers()[1], f"u{kind.byte_width}", column.offset + count)
        return numbers[column.offset :].astype(np.uint64)
    if kind in STRINGS or kind in _BYTES:
        values = [value or b"" for value in column.cast(pa.large_binary()).to_pylist()]
    else:
        values = [_spelled(column, at) for at in range(count)]
    return np.fromiter(map(xxh3_64_intdigest, values), np.uint64, count)


def _spelled(column: pa.Array, at: int) -> bytes:
    """Stored entries hold hashes of this, so it must not change."""
    try:
        return repr(column[at].as_py()).encode()
    except (ValueError, OverflowError):
        return repr(plain_column(column[at : at + 1])).encode()


def _mixed(hashes: Uint64s) -> Uint64s:
    hashes = (hashes + _ODD) * _ODD
    return hashes ^ (hashes >> np.uint64(29))


def _summed(items: Any, counts: Int64s) -> Any:
    """For each list, of which `counts` are the lengths."""
    totals = np.zeros(len(items) + 1, items.dtype)
    np.cumsum(items, out=totals[1:])
    ends = counts.cumsum()
    return totals[ends] - totals[ends - counts]


def _counts(column: pa.Array) -> Int64s:
    """With 0 for null."""
    counts: Int64s = np.nan_to_num(column.to_numpy(zero_copy_only=False)).astype(np.int64)
    return counts
