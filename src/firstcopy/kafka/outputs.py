"""Turns verdicts into records that their topics will accept.

A record that a broker rejects would fail its transaction for ever, so each is checked here first.
"""

import logging
import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import cache
from itertools import chain, compress, repeat
from operator import is_
from typing import get_args

from msgspec import json

from firstcopy.actions.records import ActionRecord, encode_action
from firstcopy.events.columnar import Events, Records, places
from firstcopy.events.model import Headers, Record
from firstcopy.events.published import PREFIX
from firstcopy.kafka.records import UNREADABLE_HEADERS, partition_of
from firstcopy.kafka.topic import Topic
from firstcopy.kafka.topics import Topics
from firstcopy.matching.lineage import Lineage, Lineages, rows_of
from firstcopy.matching.verdict import Reason, Verdict, Verdicts

log = logging.getLogger(__name__)

REASON_HEADERS = {reason: ("firstcopy.reason", reason.encode()) for reason in get_args(Reason)}
STORY_HEADER = PREFIX + "story"
RECORD_OVERHEAD = 100  # a batch's header and a record's own fields, at their longest
HEADER_OVERHEAD = 8
LEAST_LINEAGE = 90  # `source` and `reason`, but for the partition's name
LONGEST_ERROR = 300
BY_KEY = -1  # as a partition: the producer chooses, as Java's would
NOW = 0  # as a timestamp
NO_TIMESTAMP = -1
_TIMESTAMPS = {None: NO_TIMESTAMP, NOW: 1}  # as the client must be given them: 1 is closer than now

# Topic, value, key, partition, timestamp, headers. A plain tuple, since there is one an event.
Output = tuple[str, bytes | None, bytes | None, int, int, Headers | None]


class Limits:
    """What one topic accepts."""

    def __init__(self, topic: Topic) -> None:
        self.name = topic.name
        self.partitions = topic.partitions
        self.needs_key = topic.compacted
        self._room = topic.max_bytes - RECORD_OVERHEAD
        self._before, self._after = topic.timestamp_limits
        self.partition_for = cache(self._partition_for)

    def _partition_for(self, source: str, keyless: bool) -> int:
        """Records without a key keep the order of their input partition."""
        return partition_of(source)[1] % self.partitions if keyless else BY_KEY

    def suspects(self, records: Records, earliest: int, latest: int, more: int) -> Iterable[int]:
        """The places of all that might be rejected, with the least lineage and `more` bytes.

        Their times are given as gaps from now.
        """
        largest = max(records.sizes, default=0) + max(
            map(len, filter(None, records.keys)), default=0
        )
        spare = LEAST_LINEAGE + max(map(len, set(records.partitions)), default=0)
        if (
            largest + spare + more > self._room
            or (self.needs_key and None in records.keys)
            or not -self._before <= earliest <= latest <= self._after
        ):
            return range(len(records))
        return places([headers is not None for headers in records.headers])

    def rejection(
        self, record: Record, headers: Headers | None, spare: int, now: int
    ) -> str | None:
        """Why the record would be rejected, with these headers and `spare` bytes more."""
        size = len(record.value or b"") + len(record.key or b"") + spare
        for name, value in headers or ():
            size += len(name.encode()) + len(value or b"") + HEADER_OVERHEAD
        if size > self._room:
            return (
                f"too large for topic {self.name}: {size + RECORD_OVERHEAD} bytes with its "
                f"lineage, and max.message.bytes is {self._room + RECORD_OVERHEAD}"
            )
        if self.needs_key and record.key is None:
            return f"has no key, and topic {self.name} is compacted"
        if record.timestamp is not None and not (
            -self._before <= record.timestamp - now <= self._after
        ):
            return f"timestamp {record.timestamp} is too far from now for topic {self.name}"
        return None


class Outputs:
    def __init__(
        self, topics: Topics, lineages: Callable[[Events, Verdicts], Lineages], *, tag: bool
    ) -> None:
        self._clean, self._duplicates, self._dead_letter = map(Limits, topics.outputs)
        self._lineages = lineages
        self._to_clean = ("clean", "duplicate") if tag else ("clean",)
        self._forgetful = [t for t in topics.outputs if t.retention and not t.stamps_records]

    def unfit(self, record: Record, now: int | None = None) -> str | None:
        """Why the clean topic could not take this record."""
        if record.headers is UNREADABLE_HEADERS:
            return "the name of a header is not UTF-8"
        spare = LEAST_LINEAGE + len(record.partition)
        return self._clean.rejection(record, record.headers, spare, now or _now())

    def screen(self, events: Events) -> Events:
        """Make dead letters of what clean could not take, before it can become an original."""
        now, records, errors = _now(), events.records, events.errors.copy()
        stamps = [stamp for stamp in records.timestamps if stamp is not None] or [now]
        for place in self._clean.suspects(records, min(stamps) - now, max(stamps) - now, 0):
            errors[place] = errors[place] or self.unfit(records[place], now)
        self._warn_of_retention(now - min(stamps))
        return replace(events, errors=errors)

    def route(self, events: Events, verdicts: Verdicts) -> tuple[Iterable[Output], Verdicts]:
        """The records to write, and the verdicts that they carry.

        A duplicate that its topic cannot take becomes a dead letter.
        """
        now, records = _now(), events.records
        # The least lineage, for which `screen` has made sure of room.
        headers = _least_lineage(records, verdicts)
        if any(verdicts.stories):
            self._add_stories(records, verdicts.stories, headers, now)
        others: list[Output] = []
        refused: dict[int, Verdict] = {}
        notable = places(map(any, zip(verdicts.originals, verdicts.errors, strict=True)))
        lineages = rows_of(self._lineages(events.take(notable), verdicts.take(notable)))
        for place, record, lineage in zip(notable, records.take(notable), lineages, strict=True):
            outcome, error = verdicts.outcomes[place], verdicts.errors[place]
            whole = _with_lineage(record, lineage)
            if outcome in self._to_clean and not self._clean.rejection(record, whole, 0, now):
                headers[place] = whole
            if outcome == "duplicate":
                if error := self._duplicates.rejection(record, whole, 0, now):
                    refused[place] = Verdict("dead_letter", "error", error=error)
                else:
                    others.append(_output(self._duplicates, record, whole))
            if error and not events.foreign[place]:
                others.append(self._letter(record, error, now))
        chosen = [outcome in self._to_clean for outcome in verdicts.outcomes]
        for place in places(events.foreign):
            chosen[place] = False
        clean = compress(_outputs(self._clean, records, headers), chosen)
        return chain(clean, others), verdicts.with_rows(refused) if refused else verdicts

    def _add_stories(
        self, records: Records, stories: list[str | None], headers: list[Headers], now: int
    ) -> None:
        """Where there is room. A story is another event's id, so `screen` cannot know its size."""
        names = [story.encode() if story else b"" for story in stories]
        for place in places(names):
            headers[place].append((STORY_HEADER, names[place]))
        more = len(STORY_HEADER) + max(map(len, names)) + HEADER_OVERHEAD
        for place in self._clean.suspects(records, 0, 0, more):
            if names[place] and self._clean.rejection(records[place], headers[place], 0, now):
                headers[place].pop()

    def _letter(self, record: Record, error: str, now: int) -> Output:
        """As much of the record as the dead-letter topic takes; at the least, where to find it."""
        limits = self._dead_letter
        error = error.encode(errors="replace")[:LONGEST_ERROR].decode(errors="ignore")
        lineage: Lineage = {"source": record.source, "error": error}
        stand_in_key = record.source.encode() if limits.needs_key else None
        key = stand_in_key if record.key is None else record.key
        headers = _with_lineage(record, lineage)
        letter = Record(record.value, record.partition, record.offset, key, None, record.timestamp)
        if not (limits.rejection(letter, headers, 0, now) or self.unfit(record, now)):
            return _output(limits, letter, headers)
        letter.timestamp = None
        if limits.rejection(letter, headers, 0, now):
            letter.key, letter.value = stand_in_key, json.encode({"source": record.source})
            headers = _with_lineage(letter, lineage | {"pointer": "true"})
        letter.timestamp = now
        return _output(limits, letter, headers)

    def _warn_of_retention(self, age: int) -> None:
        for topic in [t for t in self._forgetful if t.retention and age > t.retention]:
            self._forgetful.remove(topic)
            log.warning(
                "records have timestamps older than the retention of topic %s, so Kafka may delete "
                "them before they are read. Raise its retention.ms.",
                topic.name,
            )


def action_output(topics: Topics, action: ActionRecord) -> Output:
    return topics.releases.name, encode_action(action), None, 0, NOW, None


def _outputs(topic: Limits, records: Records, headers: list[Headers]) -> Iterator[Output]:
    keys, names = records.keys, records.partitions
    partitions = map(topic.partition_for, names, map(is_, keys, repeat(None)))
    timestamps = map(_TIMESTAMPS.get, records.timestamps, records.timestamps)
    return zip(repeat(topic.name), records.values, keys, partitions, timestamps, headers)


def _output(topic: Limits, record: Record, headers: Headers) -> Output:
    partition = topic.partition_for(record.partition, record.key is None)
    timestamp = _TIMESTAMPS.get(record.timestamp, record.timestamp or 0)
    return topic.name, record.value, record.key, partition, timestamp, headers


def _least_lineage(records: Records, verdicts: Verdicts) -> list[Headers]:
    sources, reasons = map(str.encode, records.sources), verdicts.reasons
    headers: list[Headers] = [
        [("firstcopy.source", source), REASON_HEADERS[reason]]
        for source, reason in zip(sources, reasons, strict=True)
    ]
    for place in places(records.headers):
        headers[place][:0] = _theirs(records.headers[place])
    return headers


def _with_lineage(record: Record, lineage: Lineage) -> Headers:
    ours: Headers = [
        (PREFIX + name, value.encode()) if isinstance(value, str) else _figure(name, value)
        for name, value in lineage.items()
    ]
    return _theirs(record.headers) + ours if record.headers else ours


@cache  # similarities have four places, so there are few
def _figure(name: str, value: float) -> tuple[str, bytes]:
    return PREFIX + name, repr(value).encode()


def _theirs(headers: Headers | None) -> Headers:
    return [header for header in headers or () if not header[0].startswith(PREFIX)]


def _now() -> int:
    return time.time_ns() // 1_000_000
