"""A column of Arrow in JSON's types.

Structs, lists and maps are taken apart, so that a value reads the same at any depth.
"""

from collections.abc import Iterable
from decimal import Decimal
from itertools import islice
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import types

from firstcopy.events.cells import UnreadableCell
from firstcopy.events.python import plain, plain_cells

STRINGS = (pa.string(), pa.large_string(), pa.string_view())
_LISTS = (pa.ListType, pa.LargeListType, pa.FixedSizeListType)
_DECIMALS = {"s": 0, "ms": 3, "us": 6, "ns": 9}


def plain_column(column: pa.Array) -> list[Any]:
    """With an UnreadableCell for each value that is, or holds, a string that is not UTF-8."""
    kind = column.type
    if kind in STRINGS:
        return _strings(column)
    if types.is_dictionary(kind):
        return plain_column(decoded(column))
    if types.is_struct(kind):
        return _structs(column)
    if types.is_map(kind):
        return _maps(column)
    if is_list(kind):
        return _lists(column)
    # Python's own types have neither Arrow's range, nor its nanoseconds, nor all its zones.
    if types.is_timestamp(kind):
        return _timestamps(column)
    if types.is_date(kind) or types.is_time(kind):
        return _strings(column.cast(pa.string()))
    if types.is_duration(kind):
        return _durations(column)
    if isinstance(kind, pa.BaseExtensionType) and kind.extension_name != "arrow.uuid":
        return plain_column(column.storage)
    cells: list[Any] = column.to_pylist()
    return cells if types.is_integer(kind) else plain_cells(cells)


def decoded(column: pa.DictionaryArray) -> pa.Array:
    return column.cast(without_views(column.type)).dictionary_decode()


def without_views(kind: pa.DataType) -> pa.DataType:
    """Polars writes a category as a dictionary of views, which pyarrow cannot decode."""
    if types.is_dictionary(kind) and kind.value_type == pa.string_view():
        return pa.dictionary(kind.index_type, pa.large_string(), kind.ordered)
    return kind


def is_list(kind: pa.DataType) -> bool:
    """A map is none."""
    return type(kind) in _LISTS


def as_entries(maps: pa.MapArray) -> pa.Array:
    """Each map as a list of structs."""
    return maps.view(pa.list_(maps.type.field(0)))


def _strings(column: pa.Array) -> list[Any]:
    try:
        cells: list[Any] = column.to_pylist()
    except UnicodeDecodeError:
        return list(map(_string, column.cast(pa.large_binary()).to_pylist()))
    return cells


def _string(raw: bytes | None) -> object:
    try:
        return None if raw is None else raw.decode()
    except UnicodeDecodeError:
        return UnreadableCell("not UTF-8. Write it as UTF-8.", plain(raw))


def _structs(column: pa.StructArray) -> list[Any]:
    names = [field.name for field in column.type]
    rows = zip(column.is_valid().to_pylist(), *map(plain_column, column.flatten()), strict=True)
    return [
        _checked(dict(zip(names, row, strict=True)), row) if valid else None for valid, *row in rows
    ]


def _lists(column: pa.Array) -> list[Any]:
    items, counts = iter(plain_column(column.flatten())), pc.list_value_length(column).to_pylist()
    lists = (None if count is None else list(islice(items, count)) for count in counts)
    return [one and _checked(one, one) for one in lists]


def _maps(column: pa.MapArray) -> list[Any]:
    return [None if one is None else _map(one) for one in _lists(as_entries(column))]


def _map(entries: list[dict[str, Any]] | UnreadableCell) -> object:
    if isinstance(entries, UnreadableCell):
        return entries
    return {str(key): item for key, item in map(dict.values, entries)}


def _checked(whole: object, parts: Iterable[object]) -> object:
    for part in parts:
        if type(part) is UnreadableCell:
            return UnreadableCell(str(part), whole)
    return whole


def _timestamps(column: pa.Array) -> list[str | None]:
    """In ISO 8601."""
    moments = column.to_numpy(zero_copy_only=False)
    texts = np.datetime_as_string(moments, timezone="UTC" if column.type.tz else "naive")
    return [None if text == "NaT" else text for text in texts.tolist()]


def _durations(column: pa.Array) -> list[str | None]:
    """In ISO 8601."""
    decimals = _DECIMALS[column.type.unit]
    return [
        None
        if n is None
        else f"{'-' * (n < 0)}PT{Decimal(abs(n)).scaleb(-decimals).normalize():f}S"
        for n in column.cast(pa.int64()).to_pylist()
    ]
