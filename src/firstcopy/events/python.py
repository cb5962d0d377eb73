"""Python's objects as the values of records, so that the decoder reads them like any other."""

import math
from collections.abc import Iterable, Mapping, Sequence, Set
from datetime import datetime
from decimal import Decimal
from typing import Any

import msgspec
import numpy as np

from firstcopy.events.model import Unreadable
from firstcopy.settings.engine import EngineSettings

# pandas, Polars and Arrow are known by their names and methods: none of them need be installed.
_MISSING = ("NAType", "NaTType")
_ENDLESS = "it contains itself, or is nested too deep"
_AS_THEY_ARE = {type(None), bool, int}


def rows(events: Any) -> Iterable[object]:
    """The events in a list or a column."""
    if isinstance(events, Mapping | bytes | str):
        raise TypeError("add_all takes a list of events; for one, call add")
    found: Iterable[object] = events.to_pylist() if hasattr(type(events), "to_pylist") else events
    return found


def to_value(event: object, settings: EngineSettings) -> bytes | Unreadable:
    """A text by itself, or a missing one, goes into the first of the text fields."""
    if isinstance(event, bytes):
        return event
    if not isinstance(event, Mapping) and is_table(event):
        raise TypeError("a table is many events; give it to add_all")
    try:
        content = plain(event)
        if content is None or isinstance(content, str):
            if settings.format == "text":
                return (content or "").encode()
            for name in reversed(settings.text[0].split(".")):
                content = {name: content}
        return msgspec.json.encode(content)
    except RecursionError:
        return Unreadable(_ENDLESS)
    except (TypeError, ValueError) as error:
        return Unreadable(f"it cannot be written as JSON: {error}")


def plain_cells(cells: Iterable[object]) -> list[Any]:
    """A column in JSON's types, with an Unreadable for a value that has none."""
    return [cell if type(cell) is str and cell.isascii() else _plain_cell(cell) for cell in cells]


def _plain_cell(cell: object) -> object:
    try:
        return cell if type(cell) is Unreadable else plain(cell)
    except RecursionError:
        return Unreadable(_ENDLESS)
    except (TypeError, ValueError) as error:
        return Unreadable(str(error))


def plain(value: Any) -> Any:
    """In JSON's types. Whatever stands for a missing value is None. Raises TypeError."""
    kind = type(value)
    if kind is str:
        return value if value.isascii() else _whole(value)
    if kind in _AS_THEY_ARE:
        return value
    if kind is dict or isinstance(value, Mapping):
        return {str(plain(name)): plain(item) for name, item in value.items()}
    if kind is list:
        return [plain(item) for item in value]
    if isinstance(value, float | np.floating):
        return float(value) if math.isfinite(value) else None
    return plain(_simpler(value))


def _simpler(value: Any) -> object:
    kind = type(value)
    if kind.__name__ in _MISSING:
        return None
    if isinstance(value, datetime):  # or a subclass, such as pandas' Timestamp
        return msgspec.to_builtins(datetime.combine(value.date(), value.timetz()))
    if isinstance(value, Decimal):
        return _number(value)
    if isinstance(value, bytes | bytearray | memoryview):
        return _spelled(bytes(value))
    if isinstance(value, np.datetime64):
        return value.astype("datetime64[us]").item()
    if isinstance(value, np.generic | np.ndarray):
        return value.tolist()
    for method in ("_asdict", "to_dict", "as_py"):  # a named tuple, pandas' row, Arrow's scalar
        if hasattr(kind, method):
            return getattr(value, method)()
    if isinstance(value, int):
        return int(value)
    if isinstance(value, str):
        return "".join(value)
    if isinstance(value, Sequence | Set):
        return list(value)
    # Dataclasses, enums, dates and the like. What it meets inside them comes back here.
    return msgspec.to_builtins(
        value,
        builtin_types=(bytes, Decimal),
        enc_hook=lambda other: _printed(other) if other is value else plain(other),
    )


def _printed(value: object) -> str:
    """For a type that has a spelling of its own, such as an address or an ObjectId."""
    if type(value).__str__ is object.__str__:
        raise TypeError(f"a value is of the type {type(value).__name__}")
    return str(value)


def is_table(value: object) -> bool:
    kind = type(value)
    return hasattr(kind, "columns") and (hasattr(kind, "dtypes") or hasattr(kind, "schema"))


def _whole(text: str) -> str:
    """Half an emoji becomes U+FFFD, as in JSON."""
    return text.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "replace")


def _number(value: Decimal) -> int | float | str | None:
    if not value.is_finite():
        return None
    if value == value.to_integral_value():
        return int(value)
    return float(value) if Decimal(repr(float(value))) == value else str(value)


def _spelled(raw: bytes) -> str:
    try:
        return raw.decode()
    except UnicodeDecodeError:
        return "0x" + raw.hex()
