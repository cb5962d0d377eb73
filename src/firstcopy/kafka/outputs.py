"""Turns verdicts into records that their topics will accept.

A record that a broker rejects would fail its transaction for ever, so each is checked here first.
"""

import logging
import time
from collections.abc import Callable, Iterator
from functools import cache
from typing import get_args

from msgspec import json

from firstcopy.events.model import Event, Headers, Record
from firstcopy.events.published import PREFIX
from firstcopy.kafka.records import UNREADABLE_HEADERS, partition_of
from firstcopy.kafka.topic import Topic
from firstcopy.kafka.topics import Topics
from firstcopy.matching.verdict import Lineage, Reason, Verdict

log = logging.getLogger(__name__)

REASON_HEADERS = {reason: ("firstcopy.reason", reason.encode()) for reason in get_args(Reason)}
RECORD_OVERHEAD = 100  # a batch's header and a record's own fields, at their longest
HEADER_OVERHEAD = 8
LEAST_LINEAGE = 90  # `source` and `reason`, but for the partition's name
LONGEST_ERROR = 300
BY_KEY = -1  # as a partition: the producer chooses, as Java's would
NOW = 0  # as a timestamp
NO_TIMESTAMP = -1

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
        self, topics: Topics, lineage: Callable[[Event, Verdict], Lineage], *, tag: bool
    ) -> None:
        self._clean, self._duplicates, self._dead_letter = map(Limits, topics.outputs)
        self._lineage = lineage
        self._tag = tag
        self._forgetful = [t for t in topics.outputs if t.retention and not t.stamps_records]

    def unfit(self, record: Record, now: int | None = None) -> str | None:
        """Why the clean topic could not take this record."""
        if record.headers is UNREADABLE_HEADERS:
            return "the name of a header is not UTF-8"
        spare = LEAST_LINEAGE + len(record.partition)
        return self._clean.rejection(record, record.headers, spare, now or _now())

    def screen(self, events: list[Event]) -> None:
        """Make dead letters of what clean could not take, before it can become an original."""
        now = _now()
        for event in events:
            if event.error is None:
                event.error = self.unfit(event.record, now)
        if self._forgetful:
            self._warn_of_retention(events, now)

    def route(self, events: list[Event], verdicts: list[Verdict]) -> Iterator[Output]:
        """The records to write, made one by one so that the first are sent while the rest are made.

        A duplicate that its topic cannot take becomes a dead letter, in `verdicts` too.
        """
        now = _now()
        for index, (event, verdict) in enumerate(zip(events, verdicts, strict=True)):
            if event.foreign:
                continue
            record = event.record
            if verdict.outcome == "dead_letter":
                yield self._letter(record, verdict.error or "", now)
                continue
            if verdict.original is None:
                yield self._kept(record, verdict)
                continue
            headers = _with_lineage(record, self._lineage(event, verdict))
            if verdict.outcome == "clean" or self._tag:
                unfit = self._clean.rejection(record, headers, 0, now)
                yield (
                    self._kept(record, verdict) if unfit else _output(self._clean, record, headers)
                )
            if verdict.outcome == "duplicate":
                if error := self._duplicates.rejection(record, headers, 0, now):
                    verdicts[index] = Verdict("dead_letter", "error", error=error)
                    yield self._letter(record, error, now)
                else:
                    yield _output(self._duplicates, record, headers)

    def _kept(self, record: Record, verdict: Verdict) -> Output:
        """With the least lineage, for which `screen` has made sure of room."""
        source = f"{record.partition}:{record.offset}".encode()
        headers: Headers = [("firstcopy.source", source), REASON_HEADERS[verdict.reason]]
        return _output(
            self._clean, record, _theirs(record) + headers if record.headers else headers
        )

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

    def _warn_of_retention(self, events: list[Event], now: int) -> None:
        stamps = (event.record.timestamp for event in events)
        age = now - min((stamp for stamp in stamps if stamp is not None), default=now)
        for topic in [t for t in self._forgetful if t.retention and age > t.retention]:
            self._forgetful.remove(topic)
            log.warning(
                "records have timestamps older than the retention of topic %s, so Kafka may delete "
                "them before they are read. Raise its retention.ms.",
                topic.name,
            )


def _output(topic: Limits, record: Record, headers: Headers) -> Output:
    # Records without a key keep the order of their input partition.
    partition = (
        partition_of(record.partition)[1] % topic.partitions if record.key is None else BY_KEY
    )
    # The client takes a timestamp of 0 to mean now; one millisecond later is closer.
    timestamp = NO_TIMESTAMP if record.timestamp is None else record.timestamp or 1
    return topic.name, record.value, record.key, partition, timestamp, headers


def _with_lineage(record: Record, lineage: Lineage) -> Headers:
    ours: Headers = [
        (PREFIX + name, value.encode()) if isinstance(value, str) else _figure(name, value)
        for name, value in lineage.items()
    ]
    return _theirs(record) + ours if record.headers else ours


@cache  # similarities have four places, so there are few
def _figure(name: str, value: float) -> tuple[str, bytes]:
    return PREFIX + name, repr(value).encode()


def _theirs(record: Record) -> Headers:
    return [header for header in record.headers or () if not header[0].startswith(PREFIX)]


def _now() -> int:
    return time.time_ns() // 1_000_000
