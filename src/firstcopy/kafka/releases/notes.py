"""The records of a shard's releases topic: what people asked of its owner, and what it did."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from typing import Literal

import msgspec
from msgspec import Struct
from xxhash import xxh3_128_hexdigest

from firstcopy.events.model import Record

Result = Literal["released", "already_clean", "refused", "pending"]


class Request(Struct, tag="request"):
    id: str
    source: str
    digest: str  # of the value, since a topic that is made again reuses its offsets
    location: str  # in the duplicates topic, which often outlasts the input
    checked: dict[str, int]  # before these input offsets, nothing supersedes it


class Answer(Struct, tag="answer"):
    """Written in the transaction that publishes the event: both are there, or neither."""

    request: str
    source: str
    digest: str
    result: Result
    cause: str = ""


class Rewind(Struct, tag="rewind"):
    """The owner was told to read these offsets again: from the first, up to the second."""

    spans: dict[str, tuple[int, int]]


class Skip(Struct, tag="skip"):
    """The owner was told to pass over these offsets."""

    spans: dict[str, tuple[int, int]]


Note = Request | Answer | Rewind | Skip
_decoder = msgspec.json.Decoder(Note)


def encode(note: Note) -> bytes:
    return msgspec.json.encode(note)


def decode(records: Iterable[Record]) -> Iterator[Note]:
    """A stray record is passed over: it must not stop the owner."""
    for record in records:
        with suppress(msgspec.DecodeError, UnicodeDecodeError, RecursionError):
            yield _decoder.decode(record.value or b"")


def digest_of(record: Record) -> str:
    return xxh3_128_hexdigest(record.value or b"")


def rewind_note(reached: Mapping[str, int], resuming: Mapping[str, int]) -> bytes | None:
    """What to record, if any partition resumes before the offset that it had reached."""
    spans = {
        partition: (offset, reached[partition])
        for partition, offset in resuming.items()
        if offset < reached.get(partition, offset)
    }
    return encode(Rewind(spans)) if spans else None


def skip_note(reached: Mapping[str, int], resuming: Mapping[str, int]) -> bytes | None:
    """What to record, if any partition resumes beyond the offset that it had reached."""
    spans = {
        partition: (reached.get(partition, 0), offset)
        for partition, offset in resuming.items()
        if offset > reached.get(partition, 0)
    }
    return encode(Skip(spans)) if spans else None
