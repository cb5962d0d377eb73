"""Records to events."""

import threading
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress

from firstcopy.events import paths
from firstcopy.events.debezium import LONGEST_PLACEHOLDER, PLACEHOLDERS
from firstcopy.events.formats import WHOLE_VALUE, Picker, Row, open_format
from firstcopy.events.markup import MAY_BE_HTML, read_markup, without_entities
from firstcopy.events.model import Event, Record, Unreadable
from firstcopy.events.naming import Naming
from firstcopy.events.times import parse_time
from firstcopy.events.values import as_label, as_name, as_text, as_unordered_label
from firstcopy.settings.engine import EngineSettings
from firstcopy.settings.units import format_size
from firstcopy.terminal import excerpt

PROSE_WORDS = 8
FIELDS_NAMED = 12


class Decoder:
    def __init__(self, settings: EngineSettings, stopping: threading.Event | None = None) -> None:
        self._settings = settings
        self._format = open_format(settings, stopping or threading.Event())
        self._may_be_html, self._is_html = MAY_BE_HTML[settings.markup], settings.markup == "html"
        self.ids = Naming(settings.id, as_name)
        # Shards of different releases must agree on a record's shard, or each could skip it.
        as_written = getattr(settings, "shards", 1) > 1 and "," not in (settings.scope or "")
        self.scopes = Naming(settings.scope, as_label if as_written else as_unordered_label)
        self._as_scope = as_name if self.scopes.several else self.scopes.spell
        self._text_fields = (WHOLE_VALUE,) if settings.format == "text" else settings.text
        title = None if settings.title in self._text_fields else settings.title
        self._read = self._row_reader([settings.time, title, *self._text_fields])
        self._columns = paths.parents(self._text_fields)
        self._read_columns = paths.row_reader(self._format, self._columns)

    def _row_reader(self, others: list[str | None]) -> Picker:
        """Its rows have the id, the scope and then the others."""
        ids, scopes = self.ids, self.scopes
        id_fields, scope_fields = ids.fields or [""], scopes.fields or [""]
        fields = [*id_fields, *scope_fields, *others]
        read = paths.row_reader(self._format, [field or None for field in fields])
        if not ids.several and not scopes.several:
            return read
        middle, end = len(id_fields), len(id_fields) + len(scope_fields)

        def read_and_join(record: Record) -> Row:
            row = read(record)
            return (
                ids.joined(row[:middle]) if ids.several else row[0],
                scopes.joined(row[middle:end]) if scopes.several else row[middle],
                *row[end:],
            )

        return read_and_join

    def decode(self, records: Sequence[Record]) -> list[Event]:
        """One event for each record, in order. A record that is unreadable gets `Event.error`.

        Blocks while the Schema Registry is away, and raises Stopped if `stopping` is set meanwhile.
        """
        now = time.time_ns() // 10**6
        settings, read = self._settings, self._read
        max_size, scoped, timed = settings.max_event_size, settings.scope, settings.time
        events = []
        for record in records:
            value = record.value
            event = Event(record, now if record.timestamp is None else record.timestamp)
            try:
                if value is None:
                    event.id, event.scope = self._deleted_id(record), self.scope_of(record)
                elif len(value) > max_size:
                    raise Unreadable(f"larger than --max-event-size ({format_size(max_size)})")
                else:
                    row = read(record)
                    event.id = row[0] if type(row[0]) is str and row[0] else as_name(row[0])
                    if scoped:
                        event.scope = self._as_scope(row[1])
                    if timed and (parsed := parse_time(row[2], settings.date_order)) is not None:
                        event.time = parsed
                    self._fill(event, row)
            except Unreadable as cause:
                event = Event(record, event.time, event.id, self.scope_of(record), error=str(cause))
            events.append(event)
        return events

    def _deleted_id(self, tombstone: Record) -> str | None:
        if self.ids.several and self.ids.outside_value:
            return self.ids.of_record(tombstone)
        return as_name(tombstone.key)

    def _fill(self, event: Event, row: Row) -> None:
        """Sets the title and the text. Neither, if the title is all that can be seen of a story."""
        title, passages = row[3], []
        if type(title) is not str:
            title = "" if title is None else as_text(title) or ""
        withheld = title in PLACEHOLDERS
        for field in row[4:]:
            if type(field) is str or (field is not None and (field := as_text(field))):
                passages.append(field)
                if len(field) <= LONGEST_PLACEHOLDER and field in PLACEHOLDERS:
                    withheld = True
        text = "\n\n".join(passages)
        if withheld or (not text and self._is_in_withheld_column(event.record)):
            event.text_withheld = True
        elif title and not any(passages) and self._has_text_elsewhere(event.record, title, row[4:]):
            return
        elif self._may_be_html(text) or (title and self._may_be_html(title)):
            self._fill_as_seen(event, title, passages)
        else:
            event.title, event.text = title, text

    def _fill_as_seen(self, event: Event, title: str, passages: list[str]) -> None:
        headline, *seen = (read_markup(field, self._is_html) for field in (title, *passages))
        texts = [passage.text for passage in seen]
        text = "\n\n".join(texts)
        event.links = tuple(link for field in (headline, *seen) for link in field.links)
        if texts == passages:
            event.title, event.text = headline.text, text
        elif text.strip():  # and not only a picture, say
            event.title = without_entities(title) if headline.text == title else headline.text
            event.text = text

    def _is_in_withheld_column(self, record: Record) -> bool:
        """Whether a text field lies inside a JSON column that Debezium left out."""
        return bool(self._columns) and any(
            isinstance(column, str) and column in PLACEHOLDERS
            for column in self._read_columns(record)
        )

    def _has_text_elsewhere(self, record: Record, title: str, text_fields: Row) -> bool:
        """Judged by its title alone, each day's "Morning briefing" would be a duplicate."""
        if any(isinstance(field, dict | list) and field for field in text_fields):
            return True
        return any(
            isinstance(leaf, str) and leaf != title and _is_prose(leaf)
            for _, leaf in paths.leaves(self._format.parse(record))
        )

    @property
    def scope_before_decoding(self) -> bool:
        """Whether the scope is in the key or a header."""
        return self.scopes.outside_value

    def scope_of(self, record: Record) -> str | None:
        """As `Event.scope`, without reading the value: so None if the scope is in there."""
        return self.scopes.of_record(record) if self.scopes.fields else ""

    def lacks_time(self, record: Record) -> bool:
        """Whether `--time` is set and finds nothing in this record, which must be readable."""
        settings = self._settings
        return (
            bool(settings.time) and parse_time(self._read(record)[2], settings.date_order) is None
        )

    def no_text_message(self, records: Sequence[Record]) -> str:
        """Why none of these records could be compared, and what to set."""
        events = [event for event in self.decode(records) if event.record.value is not None]
        records = [event.record for event in events]
        unreadable = [event for event in events if event.error]
        if 2 * len(unreadable) > len(events):
            first = unreadable[0]
            return (
                f"no text in {_any_of(records)}: {len(unreadable):,} could not be read. "
                f"{excerpt(first.record.source, 300)}: {first.error}"
            )
        if any(event.scope is None and (event.title + event.text).strip() for event in events):
            return self.lack_message("scope", records)
        if self._settings.format == "text":
            return f"no text in {_any_of(records)}: they are blank."
        return self.lack_message("text", records)

    def lack_message(self, setting: str, records: Sequence[Record]) -> str:
        search = self.search_for(setting, records)
        return f"no {setting} in {_any_of(records)}: {search}. Set --{setting}."

    def search_for(self, setting: str, records: Sequence[Record]) -> str:
        """The fields that a setting names, beside those that the records have."""
        found = Counter(path for record in records for path in dict.fromkeys(self._paths(record)))
        names = [excerpt(path) for path, _ in found.most_common(FIELDS_NAMED)]
        have = ", ".join(names + ["…"] * (len(found) > FIELDS_NAMED)) or "no fields"
        wanted = getattr(self._settings, setting)
        wanted = wanted if isinstance(wanted, str) else ", ".join(wanted)
        return f"looked for {wanted}; they have {have}"

    def _paths(self, record: Record) -> Iterator[str]:
        if record.value and len(record.value) <= self._settings.max_event_size:
            with suppress(Unreadable):
                yield from (path for path, _ in paths.leaves(self._format.parse(record)))
        if record.key is not None:
            yield paths.KEY
        yield from (paths.HEADER + name for name, _ in record.headers or ())


def _any_of(records: Sequence[Record]) -> str:
    return f"any of {len(records):,} events" if len(records) != 1 else "the only event"


def _is_prose(text: str) -> bool:
    """Longer than a name, a date or a tag, and not a URL or a hash."""
    if len(text.split(maxsplit=PROSE_WORDS)) >= PROSE_WORDS:
        return True
    return not text.isascii() and len(text.encode()) - len(text) >= 5 * PROSE_WORDS  # no spaces
