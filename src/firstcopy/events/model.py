"""A record as it arrived, and the event that was read from it."""

from msgspec import Struct

Headers = list[tuple[str, bytes | None]]
NO_SOURCE = ("", -1)


class Record(Struct, gc=False):
    """A Kafka record, or a line of a file."""

    value: bytes | None
    partition: str  # `topic:partition`, or a file's name
    offset: int  # in a file, the line number
    key: bytes | None = None
    headers: Headers | None = None
    timestamp: int | None = None  # epoch milliseconds

    @property
    def source(self) -> str:
        return f"{self.partition}:{self.offset}"


class Event(Struct, frozen=True, gc=False):
    """The fields of a record that decide its verdict."""

    record: Record
    time: int  # epoch milliseconds
    id: str | None = None  # of a tombstone, its key
    scope: str | None = ""  # empty when no scope is configured; None when the event lacks it
    title: str = ""
    text: str = ""
    links: tuple[str, ...] = ()  # the addresses that its HTML links to or embeds
    text_withheld: bool = False  # the source left the text out, since it has not changed
    opaque: bool = False  # it has a story that is not compared: a picture, or another field
    error: str | None = None  # why the record is a dead letter
    foreign: bool = False  # applied, but not published: another shard's tombstone, or one in clean
    released: bool = False  # a person asked for it to be kept, whatever it resembles
    origin: str | None = None  # from the field that --origin names: see origins.py
    distinct: bytes = b""  # hashes of its fields of --distinct-by: see distinct.py


class Unreadable(Exception):
    """Why a record is a dead letter. The decoder turns it into `Event.error`."""


class Stopped(Exception):
    """The process was told to stop while it waited for the Schema Registry."""


def name_of(id: str | None, source: str) -> str:
    """What an event goes by in lineage, in a story and on a page."""
    return source if id is None else id


def parse_source(source: str) -> tuple[str, int]:
    """Partition and offset, or NO_SOURCE."""
    partition, _, offset = source.rpartition(":")
    well_formed = partition and offset.isascii() and offset.isdigit() and len(offset) < 19
    return (partition, int(offset)) if well_formed else NO_SOURCE
