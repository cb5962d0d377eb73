"""Every place where each record was seen, kept on disk and sorted there."""

from collections.abc import Container, Iterator, Sequence
from itertools import groupby
from typing import Literal, NamedTuple

from msgspec import msgpack
from xxhash import xxh3_128_digest

from firstcopy.events.model import Event
from firstcopy.events.published import PREFIX, Output, Published
from firstcopy.lineage.reader.base import RunReader, Selection
from firstcopy.lineage.replacements import is_preferred
from firstcopy.lineage.scratch import open_scratch
from firstcopy.matching.verdict import MATCHES

# `kept`, `duplicate` and `dead_letter` are verdicts. A `tagged` or `released` record is a
# duplicate's copy in clean. A `promoted` one is that too, or is back after it was replaced.
Role = Literal["input", "kept", "duplicate", "dead_letter", "tagged", "released", "promoted"]
ORIGINALS: tuple[Role, ...] = ("kept", "released", "promoted")

SCHEMA = """
CREATE TABLE locations (
    partition, offset, shard, role, output, place, position,
    value, envelope, timestamp, key, tombstone, id, scope, story, tagging, has_text, may_be_dead,
    replaces, silent
);
CREATE TABLE pairs (partition, offset, original, lineage, id, scope, title, text, fields);
CREATE TABLE originals (source PRIMARY KEY, id, scope, title, text, fields);
"""
INDEXES = """
CREATE INDEX by_source ON locations (partition, offset);
CREATE INDEX tombstones ON locations (id) WHERE tombstone;
CREATE INDEX replacing ON locations (replaces) WHERE replaces IS NOT NULL;
"""
# A promoted event that also replaces another has the reason `preferred`.
MARK_PROMOTED = """
UPDATE locations AS later SET role = 'promoted' WHERE replaces IS NOT NULL AND EXISTS (
    SELECT 1 FROM locations WHERE partition = later.partition AND offset = later.offset
    AND rowid < later.rowid AND role IN ('duplicate', 'kept', 'promoted'))
"""
ADD_ORIGINAL = """
INSERT OR REPLACE INTO originals
SELECT ?1, ?2, ?3, ?4, ?5, ?6 WHERE EXISTS (SELECT 1 FROM pairs WHERE original = ?1)
"""


class RecordLocation(NamedTuple):
    partition: str  # with `offset`, the source
    offset: int
    shard: int
    role: Role
    output: Output | None
    place: str
    position: int
    value: bytes | None  # a digest; None if the record only points to its value
    envelope: bytes  # a digest of the key and the headers
    timestamp: int | None
    key: bytes | None
    tombstone: bool
    id: str | None
    scope: str | None
    story: str | None
    tagging: bool  # a duplicate whose copy is due in clean
    has_text: bool
    may_be_dead: bool
    replaces: str | None  # of a preferred copy, a source; empty if it had no room to name one
    silent: bool  # a line of clean, of which no lineage tells

    @property
    def source(self) -> str:
        return f"{self.partition}:{self.offset}"

    @property
    def location(self) -> str:
        return f"{self.place}:{self.position}"


class RecordLocations:
    """Of the selection, only the `checked` sources are audited. None stands for all."""

    def __init__(
        self, run: RunReader, selection: Selection, checked: Container[str] | None
    ) -> None:
        self._run, self._selection, self._checked = run, selection, checked
        self.database = open_scratch(SCHEMA)

    def close(self) -> None:
        self.database.close()

    def collect(self) -> None:
        """Duplicates come first: they tell which other texts are worth keeping."""
        self._collect_output("duplicates")
        self.database.execute("CREATE INDEX by_original ON pairs (original)")
        self._collect_output("dead_letter")
        self._collect_output("clean")
        for records in self._selection.inputs(judged_only=True):
            events = self._run.decoder.decode(records)
            self._add([(None, event) for event in events])
            self._keep_originals(events)
        self.database.executescript(INDEXES)
        if self._run.table:
            self.database.execute(MARK_PROMOTED)

    def select(self, clause: str, *parameters: object) -> Iterator[RecordLocation]:
        rows = self.database.execute(f"SELECT * FROM locations {clause}", parameters)
        return map(RecordLocation._make, rows)

    def of(self, partition: str, offset: int) -> list[RecordLocation]:
        return list(self.select("WHERE partition = ? AND offset = ?", partition, offset))

    def by_source(self) -> Iterator[list[RecordLocation]]:
        ordered = self.select("WHERE offset >= 0 ORDER BY partition, offset")
        groups = (list(group) for _, group in groupby(ordered, key=lambda seen: seen[:2]))
        return (group for group in groups if self.is_checked(group[0]))

    def is_checked(self, seen: RecordLocation) -> bool:
        return self._checked is None or seen.source in self._checked

    def _collect_output(self, output: Output) -> None:
        for entries in self._selection.entries(output):
            decoded = list(self._run.decoded(entries))
            self._add(decoded)
            if output == "clean":
                self._add_pairs([each for each in decoded if _names_an_original(each[0])])
                self._keep_originals([event for _, event in decoded])
            elif output == "duplicates":
                self._add_pairs(decoded)

    def _add_pairs(self, decoded: Sequence[tuple[Published, Event]]) -> None:
        pairs = (self._pair(entry, event) for entry, event in decoded)
        self.database.executemany("INSERT INTO pairs VALUES (?,?,?,?,?,?,?,?,?)", pairs)

    def _add(self, decoded: Sequence[tuple[Published | None, Event]]) -> None:
        shards = self._run.shards_of([event.record for _, event in decoded])
        locations = (self._location(*each, n) for each, n in zip(decoded, shards, strict=True))
        blanks = ",".join("?" * len(RecordLocation._fields))
        self.database.executemany(f"INSERT INTO locations VALUES ({blanks})", locations)

    def _keep_originals(self, events: Sequence[Event]) -> None:
        texts = ((e.record.source, e.id, e.scope, e.title, e.text, e.distinct) for e in events)
        self.database.executemany(ADD_ORIGINAL, texts)

    def _pair(self, entry: Published, event: Event) -> tuple[object, ...]:
        claim = (entry.record.partition, entry.record.offset, self._original(entry))
        side = event.id, event.scope, event.title, event.text, event.distinct
        return *claim, msgpack.encode(entry.lineage), *side

    def _original(self, entry: Published) -> str:
        return self._run.spelled(entry.lineage.get("original_source", ""))

    def _location(self, entry: Published | None, event: Event, shard: int) -> RecordLocation:
        record, run = event.record, self._run
        value = b"" if record.value is None else xxh3_128_digest(run.comparable(record.value))
        headers = [header for header in record.headers or () if not header[0].startswith(PREFIX)]
        return RecordLocation(
            record.partition,
            record.offset,
            shard,
            _role(entry, run.table),
            entry.output if entry else None,
            entry.place if entry else record.partition,
            entry.position if entry else record.offset,
            value if entry is None or entry.whole else None,
            xxh3_128_digest(msgpack.encode((record.key, headers))),
            record.timestamp,
            record.key,
            record.value is None,
            event.id,
            event.scope,
            story=entry.lineage.get("story") if entry else None,
            tagging=entry is not None and "reason" in entry.lineage,
            has_text=event.scope is not None and bool(event.title or event.text),
            may_be_dead=entry is None and run.may_be_dead_letter(event),
            replaces=self._original(entry) if entry and is_preferred(entry) else None,
            silent=entry is not None and entry.output == "clean" and not entry.lineage,
        )


def is_link(lineage: dict[str, str]) -> bool:
    """Whether it is that of a kept event which retells another."""
    return "relation" in lineage and "match" not in lineage


def _names_an_original(kept: Published) -> bool:
    return is_link(kept.lineage) or (is_preferred(kept) and "original_source" in kept.lineage)


def _role(entry: Published | None, table: bool) -> Role:
    if entry is None:
        return "input"
    if entry.output != "clean":
        return "duplicate" if entry.output == "duplicates" else "dead_letter"
    reason = entry.lineage.get("reason")
    if reason == "promoted" and table:
        return "promoted"
    return "tagged" if reason in MATCHES else "released" if reason == "released" else "kept"
