"""The records of a shard's releases topic: what people asked of its owner, and what it did."""

import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from typing import ClassVar, Literal

import msgspec
from msgspec import Struct
from xxhash import xxh3_128_hexdigest

from firstcopy.actions.takedown import TakeDown
from firstcopy.events.model import Record

Action = Literal["release", "block", "lift"]
Result = Literal[
    "released", "already_clean", "blocked", "already_blocked", "lifted", "not_blocked", "refused",
    "pending",
]  # fmt: skip


def now() -> int:
    return time.time_ns() // 10**6


class Answer(Struct, tag="answer"):
    """Written in the transaction that publishes the event: both are there, or neither."""

    request: str
    source: str
    digest: str
    result: Result
    cause: str = ""
    time: int | None = None
    takedown: TakeDown | None = None  # a block holds from this note on


class Asking(Struct, kw_only=True):
    """It only points to an event. Release 0.1.0 wrote no `time` or `who`."""

    action: ClassVar[Action]

    id: str
    source: str
    digest: str = ""  # of the value, since a topic that is made again reuses its offsets
    time: int | None = None
    who: str | None = None

    def answer(self, result: Result, cause: str = "", takedown: TakeDown | None = None) -> Answer:
        return Answer(self.id, self.source, self.digest, result, cause, now(), takedown)


class Request(Asking, tag="request", kw_only=True):
    action = "release"

    location: str  # in the duplicates topic, which often outlasts the input
    checked: dict[str, int]  # before these input offsets, nothing supersedes it


class Block(Asking, tag="block", kw_only=True):
    action = "block"

    location: str = ""  # in clean or the duplicates, should the input no longer hold it
    story: str | None = None


class Lift(Asking, tag="lift", kw_only=True):
    action = "lift"


class Rewind(Struct, tag="rewind"):
    """The owner was told to read these offsets again: from the first, up to the second."""

    spans: dict[str, tuple[int, int]]


class Skip(Struct, tag="skip"):
    """The owner was told to pass over these offsets."""

    spans: dict[str, tuple[int, int]]


class Seed(Struct, tag="seed"):
    """So much of an archive is in the index. Written in the transaction that put it there."""

    changelog_id: str  # the releases topic may outlast a changelog
    archive: str
    count: int  # of records
    digest: str  # of those records, and of the settings that read them
    finished: bool = False  # the command came to its end


Note = Request | Block | Lift | Answer | Rewind | Skip | Seed
_decoder = msgspec.json.Decoder(Note)


def encode(note: Note | Asking) -> bytes:
    return msgspec.json.encode(note)


def decode(records: Iterable[Record]) -> Iterator[Note]:
    return decode_values(record.value or b"" for record in records)


def decode_values(values: Iterable[bytes]) -> Iterator[Note]:
    """A stray record is passed over: it must not stop the owner."""
    for value in values:
        with suppress(msgspec.DecodeError, UnicodeDecodeError, RecursionError):
            yield _decoder.decode(value)


def digest_of(record: Record) -> str:
    return xxh3_128_hexdigest(record.value or b"")


def rewind_note(reached: Mapping[str, int], resuming: Mapping[str, int]) -> Rewind | None:
    """What to record, if any partition resumes before the offset that it had reached."""
    spans = {
        partition: (offset, reached[partition])
        for partition, offset in resuming.items()
        if offset < reached.get(partition, offset)
    }
    return Rewind(spans) if spans else None


def skip_note(reached: Mapping[str, int], resuming: Mapping[str, int]) -> Skip | None:
    """What to record, if any partition resumes beyond the offset that it had reached."""
    spans = {
        partition: (reached.get(partition, 0), offset)
        for partition, offset in resuming.items()
        if offset > reached.get(partition, 0)
    }
    return Skip(spans) if spans else None
