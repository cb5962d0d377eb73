"""Events from what Python holds in memory: the rows of a table, or the items of a list."""

import re
from collections.abc import Iterable, Iterator, Sequence

from firstcopy.errors import FirstcopyError
from firstcopy.events.batches import batches
from firstcopy.events.cells import Rows
from firstcopy.events.columnar import Events, Records
from firstcopy.events.decoder import Decoder
from firstcopy.events.frames import Frame
from firstcopy.events.guard import Guard
from firstcopy.events.model import Unreadable
from firstcopy.events.paths import roots_of
from firstcopy.settings.engine import EngineSettings

Value = bytes | Unreadable
INPUT = "python"


class ObjectReader:
    """The sources of the events are `name:first` and onwards."""

    def __init__(self, settings: EngineSettings, name: str = INPUT) -> None:
        settings = settings.of_input(name)
        self._settings, self._name = settings, name
        self.decoder = Decoder(settings)
        # A row has fields, in whatever format other events come.
        self._row_settings = settings.model_copy(update={"format": "json"})
        self._row_decoder = Decoder(self._row_settings)
        self._passed = False

    def batch(self, values: Sequence[Value], first: int) -> Events:
        readable = [value if isinstance(value, bytes) else b"" for value in values]
        events = self.decoder.decode(
            Records.numbered(readable, self._name, range(first, first + len(values)))
        )
        for index, value in enumerate(values):
            if isinstance(value, Unreadable):
                events.errors[index] = str(value)
        return events

    def values(self, values: Iterable[Value], first: int) -> Iterator[Events]:
        for batch in batches(values, lambda value: len(value) if isinstance(value, bytes) else 0):
            yield self.batch(batch, first)
            first += len(batch)

    def rows(self, frame: Frame, first: int) -> Iterator[Events]:
        texts = set(roots_of([*self._settings.text, self._settings.title]))
        for cells in frame.cells(texts.intersection(frame.names)):
            numbered = Rows.numbered(cells, self._name, range(first, first + len(cells)))
            yield from map(self._row_decoder.decode, numbered.in_batches())
            first += len(cells)

    def checked_values(self, values: Iterable[Value], first: int) -> Iterator[Events]:
        """As `values`, but raises FirstcopyError at the end if the settings found nothing."""
        return self._checked(self.values(values, first), Guard(self._settings, self.decoder))

    def checked_rows(self, frame: Frame, first: int) -> Iterator[Events]:
        if (time := self._settings.time) and set(roots_of([time])).isdisjoint(frame.names):
            raise FirstcopyError(f"the table has no column {time}. Set time=.")
        return self._checked(self.rows(frame, first), Guard(self._row_settings, self._row_decoder))

    def _checked(self, decoded: Iterable[Events], guard: Guard) -> Iterator[Events]:
        """Until one event has had a text, so that a wrong field does not pass for a clean table."""
        for events in decoded:
            guard.examine(events)
            yield events
        self._passed = self._passed or guard.passed
        if (failure := guard.failure(ended=True)) and not self._passed:
            label = "" if self._name == INPUT else f"{self._name}: "
            raise FirstcopyError(label + re.sub(r"Set --(\w+)\.$", r"Set \1=.", failure))
