"""Turns the entries of outputs into rows and their contents."""

import threading
import time
from collections.abc import Sequence
from contextlib import suppress

from msgspec.structs import replace

from firstcopy.events import paths
from firstcopy.events.columnar import Faults, Records, indexes_of, picked
from firstcopy.events.decoder import open_format
from firstcopy.events.inputs import by_input
from firstcopy.events.markup import without_markup
from firstcopy.events.model import Event, Unreadable
from firstcopy.events.published import Published
from firstcopy.events.values import as_text
from firstcopy.lineage.reader.base import RunReader
from firstcopy.web.review.index.rows import Row, content_of, first_key, row_of
from firstcopy.web.review.index.writer import RowWithContent


class RowBuilder:
    def __init__(self, run: RunReader, link: Sequence[str], stopping: threading.Event) -> None:
        self._names = run.settings.inputs.keys()
        self._inputs = {
            name: _InputRows(run, name, link, stopping) for name in (None, *self._names)
        }

    def of(self, found: list[Published]) -> list[RowWithContent]:
        # A record that names no source was put there by someone else.
        entries = [entry for entry in found if entry.record.partition]
        built: dict[int, RowWithContent] = {}
        for name, at in by_input(self._names, [each.record.partition for each in entries]).items():
            built.update(zip(at, self._inputs[name].of(picked(entries, at)), strict=True))
        return [built[index] for index in range(len(entries))]


class _InputRows:
    """For the records of one input."""

    def __init__(
        self, run: RunReader, input: str | None, link: Sequence[str], stopping: threading.Event
    ) -> None:
        self._run, self._settings = run, run.settings.of_input(input)
        self._decoder, form = run.decoder.of_input(input), open_format(self._settings, stopping)
        self._read = paths.column_reader(form, [self._settings.title, *link])
        self._read_scopes = paths.column_reader(form, self._decoder.scopes.fields)

    def of(self, entries: list[Published]) -> list[RowWithContent]:
        now = time.time_ns() // 10**6
        records = Records.of([entry.record for entry in entries])
        events = list(map(self._with_its_scope, self._decoder.decode(records)))
        unread: Faults = dict.fromkeys(
            indexes_of(e.error or e.record.value is None for e in events)
        )
        columns = self._read(records, unread)
        return [
            (
                self._row(entry, event, now),
                content_of(
                    entry, event, next(filter(None, links), None), self._title(event, title)
                ),
            )
            for entry, event, title, *links in zip(entries, events, *columns, strict=True)
        ]

    def _with_its_scope(self, event: Event) -> Event:
        """A dead letter is its tenant's to see and to have erased, if that much can be read."""
        if event.error is None or event.scope is not None:
            return event
        columns = self._read_scopes(Records.of([event.record]), {})
        return replace(event, scope=self._decoder.scopes.of_columns(columns)[0])

    def _title(self, event: Event, field: object) -> str:
        """Matching leaves out the headline over a mere picture, but an editor looks for it."""
        if field is None or event.title or event.text or event.text_withheld:
            return ""
        markup = self._settings.markup
        with suppress(Unreadable):
            title = as_text(field) or ""
            return title if markup == "none" else without_markup(title, markup == "html")
        return ""

    def _row(self, entry: Published, event: Event, now: int) -> Row:
        stamped = entry.record.timestamp
        is_dated = stamped is not None or (self._settings.time and not event.error)
        row = row_of(entry, event, event.time if is_dated else None, self._run.stamp(entry.record))
        if is_dated:
            # A time in the future would head every list, and never expire.
            row.key = first_key(event.time if event.time <= now else min(stamped or now, now))
        return row
