"""Turns verdicts into records that their topics will accept.

A record that a broker rejects would fail its transaction for ever, so each is checked here first.
"""

import logging
import time
from collections.abc import Callable, Iterable, Iterator, Sized
from dataclasses import replace
from itertools import chain, compress, repeat
from typing import Any

import numpy as np
from msgspec import json, structs

from firstcopy.actions.records import ActionRecord, encode_action
from firstcopy.events.columnar import Events, Records, indexes_of
from firstcopy.events.model import Headers, Record
from firstcopy.events.published import PREFIX
from firstcopy.events.retraction import Retraction
from firstcopy.kafka.records import UNREADABLE_HEADERS, partition_of
from firstcopy.kafka.topic import Topic
from firstcopy.kafka.topics import Topics
from firstcopy.matching.lineage import Lineages, in_clean
from firstcopy.matching.verdict import REASONS, Verdict, Verdicts
from firstcopy.settings.engine import EngineSettings

log = logging.getLogger(__name__)

SOURCE_HEADER = PREFIX + "source"
REASON_HEADERS = [(PREFIX + "reason", reason.encode()) for reason in REASONS]  # by code
STORY_HEADER = PREFIX + "story"
RECORD_OVERHEAD = 100  # a batch's header and a record's own fields, at their longest
HEADER_OVERHEAD = 8
LEAST_LINEAGE = 90  # `source` and `reason`, but for the partition's name
LONGEST_ERROR = 300
BY_KEY = -1  # as a partition: the producer chooses, as Java's would
NOW = 0  # as a timestamp
NO_TIMESTAMP = -1
_TIMESTAMPS = {None: NO_TIMESTAMP, NOW: 1}  # as the client must be given them: 1 is closer than now
# Lineage that is encoded for each event. The rest is encoded once for each distinct value.
_SELDOM_REPEATED = {"source", "id", "original_id", "original_source", "original_time"}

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

    def partitions_for(self, records: Records) -> list[int]:
        """Records without a key keep the order of their input partition."""
        own = {name: partition_of(name)[1] % self.partitions for name in set(records.partitions)}
        rows = zip(records.partitions, records.keys, strict=True)
        return [own[name] if key is None else BY_KEY for name, key in rows]

    def suspects(self, records: Records, size: int, now: int) -> Iterable[int]:
        """The indexes of all that might be rejected, if none is larger than `size`."""
        stamps = _stamps(records) or [now]
        if (
            size > self._room
            or (self.needs_key and None in records.keys)
            or not -self._before <= min(stamps) - now <= max(stamps) - now <= self._after
        ):
            return range(len(records))
        return ()

    def rejections(
        self, records: Records, headers: list[Headers], size: int, now: int
    ) -> dict[int, str]:
        """By index, why records would be rejected with these headers. None exceeds `size`."""
        return {
            index: why
            for index in self.suspects(records, size, now)
            if (why := self.rejection(records[index], headers[index], 0, now))
        }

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
        self,
        topics: Topics,
        lineages: Callable[[Events, Verdicts], Lineages],
        settings: EngineSettings,
    ) -> None:
        self._clean, self._duplicates, self._dead_letter = map(Limits, topics.outputs)
        self._lineages = lineages
        self._settings, self._retractions = settings, topics.retractions
        self._with_retention = [t for t in topics.outputs if t.retention and not t.stamps_records]

    def rejection_by_clean(self, record: Record, now: int | None = None) -> str | None:
        """Why the clean topic could not take this record."""
        if record.headers is UNREADABLE_HEADERS:
            return "the name of a header is not UTF-8"
        spare = LEAST_LINEAGE + len(record.partition)
        return self._clean.rejection(record, record.headers, spare, now or _now())

    def mark_rejected(self, events: Events) -> Events:
        """Make dead letters of what clean could not take, before it can become an original."""
        now, records, errors = _now(), events.records, events.errors.copy()
        suspects = self._clean.suspects(records, _largest(records) + _least_size(records), now)
        if not suspects and UNREADABLE_HEADERS in records.headers:
            suspects = range(len(records))
        for index in suspects:
            errors[index] = errors[index] or self.rejection_by_clean(records[index], now)
        if self._with_retention:
            self._warn_of_retention(now - min(_stamps(records), default=now))
        return replace(events, errors=errors)

    def route(self, events: Events, verdicts: Verdicts) -> tuple[Iterable[Output], Verdicts]:
        """The records to write, and the verdicts that they carry.

        A duplicate that its topic cannot take becomes a dead letter.
        """
        now, records = _now(), events.records
        largest, is_duplicate = _largest(records), verdicts.have("duplicate")
        to_clean = in_clean(events, verdicts, self._settings)
        # The least lineage, for which `mark_rejected` has made sure of room.
        headers = _least_lineage(records, verdicts)
        if any(verdicts.stories):
            self._add_stories(records, largest, verdicts.stories, headers, now)

        # Those that resemble an original get their whole lineage, where there is room for it.
        indexes = indexes_of(verdicts.originals)
        resembling = events.take(indexes)
        whole, size = _lineage_headers(self._lineages(resembling, verdicts.take(indexes)))
        checked = resembling.records, _after_theirs(resembling.records, whole), largest + size, now
        rejected = self._clean.rejections(*checked)
        for row in np.flatnonzero(to_clean[indexes]).tolist():
            if row not in rejected:
                headers[indexes[row]] = whole[row]
        to_duplicates, refused = is_duplicate[indexes].tolist(), {}
        for row, error in self._duplicates.rejections(*checked).items():
            if to_duplicates[row]:
                to_duplicates[row] = False
                refused[indexes[row]] = Verdict("dead_letter", "error", error=error)

        verdicts = verdicts.with_rows(refused) if refused else verdicts
        letters = [
            self._to_dead_letter(records[index], verdicts.errors[index] or "", now)
            for index in indexes_of(verdicts.errors)
            if not events.foreign[index]
        ]
        to_clean[indexes_of(events.foreign)] = False
        clean = compress(_outputs(self._clean, records, headers), to_clean.tolist())
        duplicates = compress(_outputs(self._duplicates, resembling.records, whole), to_duplicates)
        return chain(clean, duplicates, letters), verdicts

    def retractions(self, retractions: Iterable[Retraction]) -> Iterator[Output]:
        """If its names are too long for the topic, one gives only the sources of its events."""
        if not (topic := self._retractions):
            return
        for one in retractions:
            key, value = one.source.encode(), json.encode(one)
            if len(key) + len(value) + RECORD_OVERHEAD > topic.max_bytes:
                short = {"id": one.source, "scope": None, "replaced_by_id": one.replaced_by_source}
                value = json.encode(structs.replace(one, **short))
            yield topic.name, value, key, BY_KEY, NOW, None

    def _add_stories(
        self, records: Records, largest: int, stories: list[str | None], headers: list[Headers],
        now: int,
    ) -> None:  # fmt: skip
        """Where there is room. A story is another event's id, so its size was not known before."""
        names = [story.encode() if story else b"" for story in stories]
        for index in indexes_of(names):
            headers[index].append((STORY_HEADER, names[index]))
        more = _least_size(records) + len(STORY_HEADER) + max(map(len, names)) + HEADER_OVERHEAD
        for index in self._clean.rejections(records, headers, largest + more, now):
            if names[index]:
                headers[index].pop()

    def _to_dead_letter(self, record: Record, error: str, now: int) -> Output:
        """As much of the record as the dead-letter topic takes; at the least, where to find it."""
        limits = self._dead_letter
        error = error.encode(errors="replace")[:LONGEST_ERROR].decode(errors="ignore")
        lineage = {"source": record.source, "error": error}
        stand_in_key = record.source.encode() if limits.needs_key else None
        key = stand_in_key if record.key is None else record.key
        headers = _with_lineage(record, lineage)
        letter = Record(record.value, record.partition, record.offset, key, None, record.timestamp)
        if not (limits.rejection(letter, headers, 0, now) or self.rejection_by_clean(record, now)):
            return _output(limits, letter, headers)
        letter.timestamp = None
        if limits.rejection(letter, headers, 0, now):
            letter.key, letter.value = stand_in_key, json.encode({"source": record.source})
            headers = _with_lineage(letter, lineage | {"pointer": "true"})
        letter.timestamp = now
        return _output(limits, letter, headers)

    def _warn_of_retention(self, age: int) -> None:
        for topic in [t for t in self._with_retention if t.retention and age > t.retention]:
            self._with_retention.remove(topic)
            log.warning(
                "records have timestamps older than the retention of topic %s, so Kafka may delete "
                "them before they are read. Raise its retention.ms.",
                topic.name,
            )


def action_output(topics: Topics, action: ActionRecord) -> Output:
    return topics.releases.name, encode_action(action), None, 0, NOW, None


def _outputs(topic: Limits, records: Records, headers: list[Headers]) -> Iterator[Output]:
    partitions = topic.partitions_for(records)
    timestamps = map(_TIMESTAMPS.get, records.timestamps, records.timestamps)
    return zip(repeat(topic.name), records.values, records.keys, partitions, timestamps, headers)


def _output(topic: Limits, record: Record, headers: Headers) -> Output:
    return next(_outputs(topic, Records.of([record]), [headers]))


def _stamps(records: Records) -> list[int]:
    return [stamp for stamp in records.timestamps if stamp is not None]


def _largest(records: Records) -> int:
    """A size that no record exceeds, with its key and its own headers."""
    size = int(records.buffer.sizes.max(initial=0)) + _longest(records.keys)
    if lists := list(filter(None, records.headers)):
        names, values = zip(*chain.from_iterable(lists), strict=True)
        header = _longest(map(str.encode, set(names))) + _longest(values) + HEADER_OVERHEAD
        size += _longest(lists) * header
    return size


def _least_size(records: Records) -> int:
    """Of the least lineage."""
    return LEAST_LINEAGE + _longest(set(records.partitions))


def _longest(items: Iterable[Sized | None]) -> int:
    return max(map(len, filter(None, items)), default=0)


def _least_lineage(records: Records, verdicts: Verdicts) -> list[Headers]:
    sources = zip(repeat(SOURCE_HEADER), map(str.encode, records.sources))
    reasons = map(REASON_HEADERS.__getitem__, verdicts.codes.tolist())
    return _after_theirs(records, list(map(list, zip(sources, reasons, strict=True))))


def _lineage_headers(lineages: Lineages) -> tuple[list[Headers], int]:
    """The headers of each event, and a size that those of no event exceed."""
    columns: list[Iterable[Any]] = []
    size = 0
    for field, values in lineages.items():
        name = PREFIX + field
        if field in _SELDOM_REPEATED and all(values):
            encoded = list(map(str.encode, values))
            columns.append(zip(repeat(name), encoded))
        elif distinct := set(values) - {None}:
            encoded = list(map(str.encode, map(str, distinct)))
            headers = dict(zip(distinct, zip(repeat(name), encoded), strict=True))
            columns.append(map(headers.get, values))
        else:
            continue
        size += len(name) + _longest(encoded) + HEADER_OVERHEAD
    return list(map(list, map(filter, repeat(None), zip(*columns, strict=True)))), size


def _after_theirs(records: Records, headers: list[Headers]) -> list[Headers]:
    """Puts each record's own headers in front of ours."""
    for index in indexes_of(records.headers):
        headers[index][:0] = _theirs(records.headers[index])
    return headers


def _with_lineage(record: Record, lineage: dict[str, str]) -> Headers:
    return _theirs(record.headers) + [(PREFIX + name, v.encode()) for name, v in lineage.items()]


def _theirs(headers: Headers | None) -> Headers:
    return [header for header in headers or () if not header[0].startswith(PREFIX)]


def _now() -> int:
    return time.time_ns() // 1_000_000
