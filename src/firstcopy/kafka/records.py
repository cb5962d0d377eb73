"""The client's messages as Records, and an output's Records as what was published."""

from collections.abc import Sequence
from functools import cache

from confluent_kafka import Message

from firstcopy.events.model import Headers, Record, parse_source
from firstcopy.events.published import PREFIX, Output, Published

# Stands in for headers that the client cannot decode. Compare it by identity.
UNREADABLE_HEADERS: Headers = []


def as_records(messages: Sequence[Message]) -> list[Record]:
    """Call it once for a message, and for none that is an error."""
    return [
        Record(
            message.value(),
            partition_name(message.topic(), message.partition()),
            message.offset() or 0,
            message.key(),
            headers,
            timestamp if (timestamp := message.timestamp()[1]) >= 0 else None,
        )
        for message, headers in zip(messages, _headers(messages), strict=True)
    ]


def size_of(record: Record) -> int:
    size = len(record.value or b"") + len(record.key or b"")
    if record.headers:
        for name, value in record.headers:
            size += len(name) + len(value or b"")
    return size


def published_from(output: Output, found: Record) -> Published:
    """Takes a record of an output topic apart, into its lineage and the input's record."""
    lineage = {
        name.removeprefix(PREFIX): (value or b"").decode(errors="replace")
        for name, value in found.headers or ()
        if name.startswith(PREFIX)
    }
    partition, offset = parse_source(lineage.get("source", ""))
    theirs = [header for header in found.headers or () if not header[0].startswith(PREFIX)]
    record = Record(found.value, partition, offset, found.key, theirs, found.timestamp)
    whole = not (output == "dead_letter" and "pointer" in lineage)
    return Published(output, found.partition, found.offset, record, lineage, whole)


@cache
def partition_name(topic: str, number: int) -> str:
    return f"{topic}:{number}"


@cache
def partition_of(name: str) -> tuple[str, int]:
    topic, _, number = name.rpartition(":")
    return topic, int(number)


def _headers(messages: Sequence[Message]) -> list[Headers | None]:
    # For a name that is not UTF-8 the client sets an exception, yet returns a list with a hole in
    # it. A plain call may pass that on; `map` always raises, and then goes on with the next.
    each = map(Message.headers, messages)
    found: list[Headers | None] = []
    while len(found) < len(messages):
        try:
            found.extend(each)  # type: ignore[arg-type]
        except (SystemError, UnicodeDecodeError):
            found.append(UNREADABLE_HEADERS)
    return found
