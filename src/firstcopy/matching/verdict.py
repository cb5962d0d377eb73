"""What was decided about an event."""

from dataclasses import dataclass
from typing import Literal

from msgspec import Struct

from firstcopy.events.columnar import Columnar

Outcome = Literal["clean", "duplicate", "dead_letter"]
Reason = Literal[
    "new", "error", "tombstone", "unchecked", "released", "replay", "revision", "boilerplate",
    "differs", "exact", "near", "blocked",
]  # fmt: skip
MATCHES: tuple[Reason, ...] = ("exact", "near", "blocked")  # the reasons of a duplicate
Difference = Literal[
    "figure", "name", "term", "headline", "negation", "correction", "reply", "link"
]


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


@dataclass(frozen=True, eq=False)
class Verdicts(Columnar[Verdict]):
    row = Verdict

    outcomes: list[Outcome]
    reasons: list[Reason]
    originals: list[Original | None]
    errors: list[str | None]
    differences: list[Difference | None]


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
