"""A caller's table or list as a feed of events, and as the shape of the result."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, nullcontext
from typing import Any

from firstcopy.cleaning.feed import Made, Result
from firstcopy.cleaning.objects import INPUT, ObjectReader
from firstcopy.errors import FirstcopyError
from firstcopy.events.columnar import Events, indexes_of
from firstcopy.events.frames import Columns, Labels, Types, frame_of
from firstcopy.events.python import rows, to_value
from firstcopy.settings.engine import EngineSettings
from firstcopy.terminal import printable
from firstcopy.threads import side_by_side, signing_threads


class InMemory:
    """The sources of its events are `name:first` and onwards. It can be read more than once."""

    def __init__(self, given: Any, settings: EngineSettings, name: str = INPUT) -> None:
        if isinstance(given, str | bytes | os.PathLike):
            raise TypeError("expected a list or a table in memory. For a file, run firstcopy file")
        if isinstance(given, Mapping):
            raise TypeError(
                f"expected a list or a table, and not a {type(given).__name__}. "
                'Of a DatasetDict, give one split, such as dataset["train"]'
            )
        settings = settings.of_input(name)
        if hasattr(type(given), "to_frame") and hasattr(type(given), "dtype"):  # a Series
            given = given.to_frame(settings.text[0])
        self.name, self.first = name, 1
        self._settings, self._reader = settings, ObjectReader(settings, name)
        self._frame = frame_of(given)
        self._items = [] if self._frame else list(rows(given))
        self._ids: list[str | None] = []
        self._lacks_ids = False

    @property
    def column_names(self) -> Iterable[str]:
        if self._frame:
            return self._frame.names
        return {name: None for item in self._items if isinstance(item, Mapping) for name in item}

    def through(
        self, make: Callable[[Events], Made], in_turn: Callable[[Made], Result]
    ) -> AbstractContextManager[Iterator[tuple[Events, Result]]]:
        def made(events: Events) -> tuple[Events, Made]:
            return events, make(events)

        def done(both: tuple[Events, Made]) -> tuple[Events, Result]:
            return both[0], in_turn(both[1])

        return side_by_side(self._events(), made, done, signing_threads())

    def progress(self, total: int) -> AbstractContextManager[Callable[[int], None]]:
        return nullcontext(lambda count: None)

    def _events(self) -> Iterator[Events]:
        if self._frame:
            batches = self._reader.checked_rows(self._frame, self.first)
        else:
            values = (to_value(item, self._settings) for item in self._items)
            batches = self._reader.checked_values(values, self.first)
        self._ids = []
        for events in batches:
            self._ids += events.ids
            self._lacks_ids = self._lacks_ids or not all(map(_either, events.ids, events.errors))
            yield events

    def row_of(self, source: str) -> int:
        return int(source.rpartition(":")[2]) - self.first

    def names(self) -> Labels:
        """Once it has been read: what its rows go by in lineage."""
        numbered = enumerate(self._ids, self.first)
        return Labels([id or f"{self.name}:{number}" for number, id in numbered], "string")

    def labels(self) -> Labels:
        """Once it has been read: what its rows go by, in a form that a merge with it can use."""
        frame, id = self._frame, self._settings.id
        if not any(self._ids):
            return frame.index() if frame else Labels(list(range(len(self._items))), "int64")
        if self._lacks_ids or id not in self.column_names:
            return self.names()
        if frame:
            return frame.labels(id)
        return Labels([one.get(id) if isinstance(one, Mapping) else None for one in self._items])

    def type_for(self, other: "InMemory", labels: Labels) -> Any:
        """In this kind of table, for labels of the other."""
        is_alike = type(self._frame) is type(other._frame) or type(labels.type) is str
        return labels.type if is_alike else None

    def with_columns(self, columns: Columns, types: Types) -> Any:
        """A new table of its own kind. That of a list is a list of dictionaries."""
        if self._frame:
            return self._frame.with_columns(columns, types)
        added = _dictionaries(columns, types)
        return [
            {**self._fields(item), **more} for item, more in zip(self._items, added, strict=True)
        ]

    def of_columns(self, columns: Columns, types: Types) -> Any:
        """Likewise, without its own rows."""
        frame = self._frame
        return frame.of_columns(columns, types) if frame else _dictionaries(columns, types)

    def _fields(self, item: object) -> Mapping[str, object]:
        if isinstance(item, Mapping):
            return item
        return {self._settings.text[0] if isinstance(item, str | None) else "event": item}


def refuse_unreadable(events: Events) -> None:
    """For where the result has no place for a dead letter."""
    for at in indexes_of(events.errors):
        fault = printable(f"{events.records.sources[at]}: {events.errors[at]}")
        raise FirstcopyError(f"{fault}. Mend that row, or leave it out.")


def _either(id: str | None, error: str | None) -> str | None:
    return id or error


def _dictionaries(columns: Columns, types: Types) -> list[dict[str, Any]]:
    cells = zip(*map(columns.__getitem__, types), strict=True)
    return [dict(zip(types, row, strict=True)) for row in cells]
