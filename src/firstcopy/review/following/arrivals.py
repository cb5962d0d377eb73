"""The entries of outputs, as rows and their contents."""

import threading
import time

from firstcopy.events import paths
from firstcopy.events.columnar import Faults, Records, places
from firstcopy.events.formats import open_format
from firstcopy.events.model import Event
from firstcopy.events.published import Published
from firstcopy.review.following.feed import Feed
from firstcopy.review.index.rows import Row, content_of, first_key, row_of
from firstcopy.review.index.writer import Arrival
from firstcopy.tools.run import Run


class Arrivals:
    def __init__(self, run: Run, feed: Feed, link: str, stopping: threading.Event) -> None:
        self._run, self._feed = run, feed
        self._read_links = paths.column_reader(open_format(run.settings, stopping), [link])

    def of(self, found: list[Published]) -> list[Arrival]:
        now = time.time_ns() // 10**6
        # A record that names no source was put there by someone else.
        entries = [entry for entry in found if entry.record.partition]
        records = Records.of([entry.record for entry in entries])
        events = list(self._run.decoder.decode(records))
        unread: Faults = dict.fromkeys(places(e.error or e.record.value is None for e in events))
        [links] = self._read_links(records, unread)
        return [
            (self._row(entry, event, now), content_of(entry, event, link))
            for entry, event, link in zip(entries, events, links, strict=True)
        ]

    def _row(self, entry: Published, event: Event, now: int) -> Row:
        stamped = entry.record.timestamp
        is_dated = stamped is not None or (self._run.settings.time and not event.error)
        row = row_of(entry, event, event.time if is_dated else None, self._feed.stamp(entry.record))
        if is_dated:
            # A time in the future would head every list, and never expire.
            row.key = first_key(event.time if event.time <= now else min(stamped or now, now))
        return row
