"""What is kept of an event, and which of its verdicts stands."""

from typing import Literal, get_args

from msgspec import Struct, field
from msgspec.structs import replace

from firstcopy.actions.identity import Identity
from firstcopy.actions.records import Action
from firstcopy.events.model import Event, name_of
from firstcopy.events.origins import origin_of
from firstcopy.events.published import Published
from firstcopy.matching.verdict import MATCHES

Category = Literal["set-aside", "in-doubt", "kept", "dead-letters"]

CATEGORIES: tuple[Category, ...] = get_args(Category)
DOUBTS = ("differs", "boilerplate")
REPEATS = ("released", "replay")  # of a verdict that another record holds
LONGEST_TEXT = 30_000  # characters; more would make the diff slow
LONGEST_LINE = 2000  # of a title or a link
MOST_LINKS = 16

# A key is the event's second and then a running number, so that the order of keys is that of time.
NUMBER_BITS = 31
NUMBER_MASK = (1 << NUMBER_BITS) - 1
LAST_SECOND = 2**32 - 1


class Row(Struct, gc=False):
    """In the order of the table's columns."""

    key: int
    source: str
    id: str | None
    scope: str | None
    time: int | None  # epoch milliseconds; None for a line of a file without --time
    stamp: int  # orders the versions of an id across partitions or files
    offset: int  # and within one
    digest: str  # of the value, to tell an edit from a resend
    location: str
    category: Category = field(name="shelf")  # as files of answers have it
    kind: str  # the lineage's `match` or `reason`
    story: str | None
    in_clean: bool
    released: bool
    erased: bool = False
    difference: str | None = None
    relation: str | None = None
    original_id: str | None = None
    original_source: str | None = None
    similarity: float | None = None
    threshold: float | None = None
    error: str | None = None
    origin: str = ""
    original_origin: str | None = None
    replaces: str | None = None  # the source of the event that it replaced as a preferred one

    @property
    def number(self) -> int:
        return self.key & NUMBER_MASK

    @property
    def is_held_back(self) -> bool:
        """With --mode tag, by the consumer."""
        return self.category == "set-aside" and not self.released

    @property
    def listed_under(self) -> Category:
        """`category` follows the verdict, but a released event is listed among the kept."""
        return "kept" if self.released else self.category

    @property
    def identity(self) -> Identity:
        return Identity(self.source, self.digest)

    @property
    def fingerprint(self) -> str:
        """Tells it from an event that had the same source, in an earlier run or topic."""
        return str(self.identity)

    @property
    def name(self) -> str:
        return name_of(self.id, self.source)


class StoredContent(Struct, gc=False):
    """All that a take-down erases."""

    title: str = ""
    text: str = ""
    link: str | None = None
    links: str = ""  # the addresses that its markup links to or embeds, one a line


class ActionRow(Struct, gc=False):
    """What a person asked for, and the answer. In the order of the table's columns."""

    request: str
    kind: Action
    source: str
    id: str | None
    scope: str | None
    time: int  # when it was asked for; 0 if that was not recorded
    who: str | None
    result: str = "pending"
    cause: str = ""
    answered: int | None = None
    digest: str = ""

    @property
    def identity(self) -> Identity:
        return Identity(self.source, self.digest)


def first_key(time: int) -> int:
    return min(max(time // 1000, 0), LAST_SECOND) << NUMBER_BITS


def time_of(key: int) -> int:
    return (key >> NUMBER_BITS) * 1000


def row_of(entry: Published, event: Event, time: int | None, stamp: int) -> Row:
    """Its key is yet to be given."""
    lineage, record = entry.lineage, entry.record
    kind = lineage.get("match") or lineage.get("reason", "kept")
    category: Category = "in-doubt" if kind in DOUBTS else "kept"
    source = record.source
    story: str | None = name_of(event.id, source)
    if entry.output == "dead_letter":
        category, kind, story = "dead-letters", "error", None
    elif "match" in lineage:  # with --mode tag, also in clean
        category, story = "set-aside", lineage.get("original_id")
    elif record.value is None:
        story = None
    released = kind == "released" or "released" in lineage
    row = Row(
        0,
        source,
        event.id,
        event.scope,
        time,
        stamp,
        record.offset,
        Identity.of(record).digest,
        entry.location,
        category,
        kind,
        lineage.get("story", story),
        entry.output == "clean" or "reason" in lineage or released,
        released,
    )
    if "original_source" in lineage:
        row.original_id, row.original_source = (
            lineage.get("original_id"),
            lineage["original_source"],
        )
        row.difference, row.relation = lineage.get("difference"), lineage.get("relation")
        row.similarity = _share(lineage.get("similarity", ""))
        row.threshold = _share(lineage.get("threshold", ""))
        row.original_origin = origin_of(lineage.get("original_origin"), lineage["original_source"])
    row.error, row.origin = lineage.get("error"), origin_of(event.origin, source)
    row.replaces = row.original_source if kind == "preferred" else None
    return row


def content_of(entry: Published, event: Event, link: object, title: str = "") -> StoredContent:
    """`title` is for an event that was read as having none, because it has no text to compare."""
    text = event.text
    if entry.output == "dead_letter" and entry.whole and not text:
        text = (entry.record.value or b"")[:LONGEST_TEXT].decode(errors="replace")
    address = link if isinstance(link, str) and len(link) <= LONGEST_LINE else None
    links = "\n".join("".join(each[:LONGEST_LINE].split()) for each in event.links[:MOST_LINKS])
    return StoredContent((event.title or title)[:LONGEST_LINE], text[:LONGEST_TEXT], address, links)


def merged(known: Row, other: Row) -> Row:
    """One row for a source that has several records, in whichever order they are read.

    A release, a promotion, --mode tag and a rewind each publish an event again.
    """
    return replace(
        max(known, other, key=lambda row: (_weight(row), row.location)),
        key=known.key,
        erased=known.erased or other.erased,
        in_clean=known.in_clean or other.in_clean,
        released=known.released or other.released,
        replaces=known.replaces or other.replaces,
    )


def _weight(row: Row) -> int:
    if row.category == "dead-letters":
        return 0
    # In a clean file, a duplicate that --mode tag published names no original.
    if row.kind in REPEATS or (row.kind in MATCHES and row.category == "kept"):
        return 1
    if row.kind == "promoted":
        return 4
    return 2 if row.category == "set-aside" else 3


def _share(text: str) -> float | None:
    try:
        number = float(text)
    except ValueError:
        return None
    return number if 0 <= number <= 1 else None
