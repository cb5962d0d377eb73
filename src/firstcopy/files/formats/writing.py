"""What the writers of CSV and Parquet have in common."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any, Protocol

import msgspec
import numpy as np

from firstcopy.events.columnar import Records
from firstcopy.events.formats import parse_json

Types = Mapping[str, str]  # by column: one of Arrow's names for a type, or list<name>
Columns = Mapping[str, Any]  # each a list, with None for null, or a numpy array
Write = Callable[[bytes | memoryview], None]

_encode = msgspec.json.Encoder().encode


class OutputTable(Protocol):
    def write(self, records: Records | None, columns: Columns) -> None: ...

    def finish(self) -> None: ...


def listed(column: Any) -> Any:
    return column.tolist() if isinstance(column, np.ndarray) else column


def fields_of(records: Records, names: Iterable[str] | None = None) -> dict[str, list[Any]]:
    """A column for each of these top-level fields, or for all."""
    events = [parse_json(value or b"") for value in records.values]
    if names is None:
        names = dict.fromkeys(name for event in events for name in event)
    return {name: [event.get(name) for event in events] for name in names}


def as_cell(value: object) -> str | None:
    """For a column of text. What is not text is in JSON."""
    return value if value is None or isinstance(value, str) else _encode(value).decode()
