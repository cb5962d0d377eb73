"""What was decided about an event, and the lineage that says so."""

from typing import Literal

from msgspec import Struct

Outcome = Literal["clean", "duplicate", "dead_letter"]
Reason = Literal[
    "new", "boilerplate", "revision", "replay", "unchecked", "tombstone", "released",
    "exact", "near",
    "error",
]  # fmt: skip
Lineage = dict[str, str | float]


class Original(Struct, frozen=True, gc=False):
    """A kept event that another one resembles."""

    id: str | None
    source: str
    time: int  # epoch milliseconds
    similarity: float


class Verdict(Struct, frozen=True, gc=False):
    outcome: Outcome
    reason: Reason
    original: Original | None = None  # of a duplicate, or what a `boilerplate` event resembled
    error: str | None = None  # of a dead letter


NEW = Verdict("clean", "new")
REVISION = Verdict("clean", "revision")
REPLAY = Verdict("clean", "replay")
UNCHECKED = Verdict("clean", "unchecked")
TOMBSTONE = Verdict("clean", "tombstone")
RELEASED = Verdict("clean", "released")
