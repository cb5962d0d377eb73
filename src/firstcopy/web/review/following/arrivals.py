"""The entries of outputs, as rows and their contents."""

import threading
import time
from contextlib import suppress

from firstcopy.events import paths
from firstcopy.events.columnar import Faults, Records, places
from firstcopy.events.formats import open_format
from firstcopy.events.markup import without_markup
from firstcopy.events.model import Event, Unreadable
from firstcopy.events.published import Published
from firstcopy.events.values import as_text
from firstcopy.lineage.run import Run
from firstcopy.web.review.following.feed import Feed
from firstcopy.web.review.index.rows import Row, content_of, first_key, row_of
from firstcopy.web.review.index.writer import Arrival


class Arrivals:
    def __init__(self, run: Run, feed: Feed, link: str, stopping: threading.Event) -> None:
        self._run, self._feed = run, feed
        fields = [link, run.settings.title]
        self._read = paths.column_reader(open_format(run.settings, stopping), fields)

    def of(self, found: list[Published]) -> list[Arrival]:
        now = time.time_ns() // 10**6
        # A record that names no source was put there by someone else.
        entries = [entry for entry in found if entry.record.partition]
        records = Records.of([entry.record for entry in entries])
        events = list(self._run.decoder.decode(records))
        unread: Faults = dict.fromkeys(places(e.error or e.record.value is None for e in events))
        links, titles = self._read(records, unread)
        return [
            (
                self._row(entry, event, now),
                content_of(entry, event, link, self._title(event, title)),
            )
            for entry, event, link, title in zip(entries, events, links, titles, strict=True)
        ]

    def _title(self, event: Event, field: object) -> str:
        """Matching leaves out the headline over a mere picture, but an editor looks for it."""
        if field is None or event.title or event.text or event.text_withheld:
            return ""
        markup = self._run.settings.markup
        with suppress(Unreadable):
            title = as_text(field) or ""
            return title if markup == "none" else without_markup(title, markup == "html")
        return ""

    def _row(self, entry: Published, event: Event, now: int) -> Row:
        stamped = entry.record.timestamp
        is_dated = stamped is not None or (self._run.settings.time and not event.error)
        row = row_of(entry, event, event.time if is_dated else None, self._feed.stamp(entry.record))
        if is_dated:
            # A time in the future would head every list, and never expire.
            row.key = first_key(event.time if event.time <= now else min(stamped or now, now))
        return row
