"""Holds events on disk, since a table must name all its columns before its first row."""

import os
from collections.abc import Iterator
from dataclasses import replace
from tempfile import TemporaryFile, gettempdir

from msgspec import msgpack

from firstcopy.errors import FirstcopyError
from firstcopy.events.columnar import Records
from firstcopy.events.formats import parse_json
from firstcopy.events.model import Record, Unreadable
from firstcopy.files.formats.reading import Layout
from firstcopy.files.formats.writing import Columns
from firstcopy.files.output import explained
from firstcopy.terminal import printable


class Spool:
    def __init__(self) -> None:
        with explained(gettempdir()):
            self._file = TemporaryFile()  # noqa: SIM115
        self._sizes: list[int] = []
        self._names: dict[str, object] = {}

    def write(self, records: Records | None, columns: Columns) -> None:
        assert records is not None
        for record in records:
            try:
                self._names |= dict.fromkeys(parse_json(record.value or b""))
            except Unreadable as cause:  # in a field that no verdict needed
                message = f"{record.source} cannot be a row, so write JSON Lines: {cause}"
                raise FirstcopyError(printable(message)) from None
        with explained(gettempdir()):
            self._sizes.append(self._file.write(msgpack.encode((list(records.values), columns))))
            self._file.flush()

    def __iter__(self) -> Iterator[tuple[Records, Columns]]:
        start = 0
        for size in self._sizes:
            values, columns = msgpack.decode(os.pread(self._file.fileno(), size, start))
            start += size
            yield Records.of([Record(value, "", 0) for value in values]), columns

    def layout(self, known: Layout, typed: bool) -> Layout:
        """With a column for every field that an event has."""
        layout = replace(known, columns=tuple(self._names))
        if not typed:
            return layout
        from firstcopy.files.formats.table_writer import schema_for

        return replace(layout, schema=schema_for(lambda: (records for records, _ in self)))

    def close(self) -> None:
        self._file.raw.close()  # without another try at what a full disk refused
