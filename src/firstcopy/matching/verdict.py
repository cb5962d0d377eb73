"""What was decided about an event, and the lineage that says so."""

from typing import Literal

from msgspec import Struct

Outcome = Literal["clean", "duplicate", "dead_letter"]
Reason = Literal[
    "new", "error", "tombstone", "unchecked", "released", "replay", "revision", "boilerplate",
    "differs", "exact", "near",
]  # fmt: skip
Difference = Literal[
    "figure", "name", "term", "headline", "negation", "correction", "reply", "link"
]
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
    original: Original | None = None  # of a duplicate, or what a kept event resembled
    error: str | None = None  # of a dead letter
    difference: Difference | None = None  # why an event that `differs` is no copy


# What an event with each difference does, to follow "it".
IN_WORDS: dict[str, str] = {
    "figure": "has another figure or date",
    "name": "has another name or place",
    "term": "has a contrary word, or another unit",
    "headline": "has another word in its headline",
    "negation": "adds or drops a negation",
    "correction": "is marked as a correction",
    "reply": "is another message of a thread",
    "link": "is a caption on another picture, file or link",
}
