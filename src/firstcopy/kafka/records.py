"""The client's messages as Records, and an output's Records as what was published."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

import numpy as np
from confluent_kafka import Message

from firstcopy.events.columnar import Records, indexes_of
from firstcopy.events.model import Headers, Record, parse_source
from firstcopy.events.published import PREFIX, Output, Published
from firstcopy.kernels.compiling import Int64s

# Stands in for headers that the client cannot decode. Compare it by identity.
UNREADABLE_HEADERS: Headers = []


def as_records(messages: Sequence[Message]) -> Records:
    """Call it once for a message, and for none that is an error."""

    def column(field: Callable[[Message], object]) -> list[Any]:
        return list(map(field, messages))

    return Records(
        column(Message.value),
        list(map(partition_name, map(Message.topic, messages), map(Message.partition, messages))),
        column(Message.offset),
        column(Message.key),
        _headers(messages),
        [stamp if stamp >= 0 else None for _, stamp in map(Message.timestamp, messages)],
    )


def sizes_of(records: Records) -> Int64s:
    """The bytes in each record's value, key and headers."""
    sizes = [len(value) if value else 0 for value in records.values]
    if any(records.keys):
        sizes = [size + len(key or b"") for size, key in zip(sizes, records.keys, strict=True)]
    for index in indexes_of(records.headers):
        for name, value in records.headers[index] or ():
            sizes[index] += len(name) + len(value or b"")
    return np.array(sizes, np.int64)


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
