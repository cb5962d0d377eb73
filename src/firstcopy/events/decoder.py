"""Records to events."""

import threading
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import chain

from firstcopy.errors import SettingsError
from firstcopy.events import paths
from firstcopy.events.columnar import Events, Faults, Records, indexes_of, read_each
from firstcopy.events.content import ContentReader
from firstcopy.events.distinct import hash_fields
from firstcopy.events.formats import Column, Format, Json, TextFormat
from firstcopy.events.model import Record, Unreadable
from firstcopy.events.naming import Naming
from firstcopy.events.parsed import Parsed
from firstcopy.events.times import parse_time
from firstcopy.events.values import as_label, as_name, as_unordered_label
from firstcopy.kernels.strings import Strings
from firstcopy.settings.engine import EngineSettings
from firstcopy.settings.units import format_size
from firstcopy.terminal import excerpt

FIELDS_NAMED = 12


class Decoder:
    """Reads all records in one way. `open_decoder` also heeds the sections of `inputs`."""

    def __init__(self, settings: EngineSettings, stopping: threading.Event | None = None) -> None:
        self._settings = settings
        self._format = open_format(settings, stopping or threading.Event())
        self.ids = Naming(settings.id, as_name)
        # Shards of different releases must agree on a record's shard, or each could skip it.
        as_written = getattr(settings, "shards", 1) > 1 and "," not in (settings.scope or "")
        self.scopes = Naming(settings.scope, as_label if as_written else as_unordered_label)
        self._content = ContentReader(settings, self._format)
        self._origins = Naming(settings.origin, as_label)
        self._distinct = sorted(set(chain(*settings.in_any_scope("distinct_by"))))
        fields = [settings.time, *self.ids.fields, *self.scopes.fields, *self._origins.fields]
        fields += [*self._distinct, *self._content.fields]
        self._read = paths.column_reader(self._format, fields)
        self._read_times = paths.column_reader(self._format, [settings.time])
        self._read_ids = paths.column_reader(self._format, self.ids.fields)

    def of_input(self, name: str | None) -> "Decoder":
        return self

    def decode(self, given: Sequence[Record]) -> Events:
        """One event for each record, in order. A record that is unreadable gets `Event.error`.

        Blocks while the Schema Registry is away, and raises Stopped if `stopping` is set meanwhile.
        """
        return self.events(self.parse(Records.of(given)))

    def parse(self, records: Records) -> Parsed:
        """The first step of `decode`, and the only one that may block for a new schema."""
        faults = self._unread(records)
        times, *columns = self._read(records, faults)
        return Parsed(records, self._times(records, times, faults), columns, faults)

    def ensure_parsed(self, records: Parsed) -> Parsed:
        return records if records.columns else self.parse(records.records)

    def scopes_in(self, parsed: Parsed) -> list[str | None]:
        """The scope of each record that has no fault."""
        columns = iter(parsed.columns[len(self.ids.fields) :])
        return [*_names(self.scopes, columns)] or [""] * len(parsed.times)

    def events(self, parsed: Parsed) -> Events:
        """The second step of `decode`."""
        records, times, count = parsed.records, parsed.times, len(parsed.times)
        columns, faults = iter(parsed.columns), parsed.faults.copy()
        ids = _names(self.ids, columns) or [None] * count
        scopes = [*_names(self.scopes, columns)] or [""] * count
        origins = [*_names(self._origins, columns)] or [None] * count
        distinct = [b""] * count
        if self._distinct:
            wanted = self._settings.by_scope("distinct_by", scopes)
            distinct = hash_fields(wanted, {name: next(columns) for name in self._distinct})
        content = self._content.read(records, list(columns), faults)
        errors: list[str | None] = [None] * count
        for index, cause in faults.items():
            errors[index], scopes[index] = cause, self.scope_of(records[index])
        if deletes := [index for index, cause in faults.items() if cause is None]:
            ids = Strings.of(ids).with_items({at: self._deleted_id(records[at]) for at in deletes})
        flags = [False] * count, [False] * count
        return Events(records, times, ids, scopes, *content, errors, *flags, origins, distinct)

    def ids_in(self, records: Records) -> Sequence[str | None]:
        """Of the values, without reading anything else. Empty if no field is the id."""
        return _names(self.ids, iter(self._read_ids(records, self._unread(records))))

    def _unread(self, records: Records) -> Faults:
        """Tombstones, and what is too large."""
        sizes, most = records.sizes, self._settings.max_event_size
        faults: Faults = {}
        if not all(sizes):
            faults |= dict.fromkeys(indexes_of(value is None for value in records.values))
        if max(sizes, default=0) > most:
            cause = f"larger than --max-event-size ({format_size(most)})"
            faults |= dict.fromkeys(indexes_of(size > most for size in sizes), cause)
        return faults

    def _times(self, records: Records, column: Column, faults: Faults) -> list[int]:
        now = time.time_ns() // 10**6
        stamps = [now] * len(records)
        if records.timestamps.count(None) < len(records):
            stamps = [now if stamp is None else stamp for stamp in records.timestamps]
        if not self._settings.time:
            return stamps
        own = self._own_times(column, faults)
        return [stamp if one is None else one for stamp, one in zip(stamps, own, strict=True)]

    def _own_times(self, column: Column, faults: Faults) -> list[int | None]:
        return read_each(partial(parse_time, order=self._settings.date_order), column, faults, None)

    def _deleted_id(self, tombstone: Record) -> str | None:
        if self.ids.several and self.ids.outside_value:
            return self.ids.of_record(tombstone)
        return as_name(tombstone.key)

    @property
    def scope_before_decoding(self) -> bool:
        """Whether the scope is in the key or a header."""
        return self.scopes.outside_value

    def scope_of(self, record: Record) -> str | None:
        """As `Event.scope`, without reading the value: so None if the scope is in there."""
        return self.scopes.of_record(record) if self.scopes.fields else ""

    def untimed(self, records: Sequence[Record]) -> list[Record]:
        """Those in which `--time` is set and finds nothing. They must be readable."""
        if not self._settings.time:
            return []
        [column] = self._read_times(Records.of(records), {})
        return [
            records[at] for at in indexes_of(one is None for one in self._own_times(column, {}))
        ]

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
        search = self.search_for(getattr(self._settings, setting), records)
        return f"no {setting} in {_any_of(records)}: {search}. Set --{setting}."

    def search_for(self, wanted: str | Sequence[str], records: Sequence[Record]) -> str:
        """The fields that a setting names, beside those that the records have."""
        found = Counter(path for record in records for path in dict.fromkeys(self._paths(record)))
        names = [excerpt(path) for path, _ in found.most_common(FIELDS_NAMED)]
        have = ", ".join(names + ["…"] * (len(found) > FIELDS_NAMED)) or "no fields"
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


def _names(naming: Naming, columns: Iterator[Column]) -> Sequence[str | None]:
    """Takes a column for each of its fields. Empty if it has none."""
    return naming.of_columns([next(columns) for _ in naming.fields]) if naming.fields else []


def open_format(settings: EngineSettings, stopping: threading.Event) -> Format:
    if settings.format != "registry":
        return Json() if settings.format == "json" else TextFormat()
    try:
        from firstcopy.events.registry import Registry

        return Registry(settings, stopping)
    except ImportError as error:
        raise SettingsError(
            "--format registry needs an extra. Run pip install 'firstcopy[registry]'."
        ) from error
