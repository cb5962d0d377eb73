"""What was decided about an event."""

from dataclasses import dataclass
from typing import Literal

from msgspec import Struct

from firstcopy.events.columnar import Columnar

Outcome = Literal["clean", "duplicate", "dead_letter"]
Reason = Literal[
    "new", "error", "tombstone", "unchecked", "released", "replay", "revision", "boilerplate",
    "differs", "exact", "near", "excerpt", "rewrite", "blocked",
]  # fmt: skip
MATCHES: tuple[Reason, ...] = ("exact", "near", "excerpt", "rewrite", "blocked")  # of a duplicate
Difference = Literal[
    "figure", "name", "term", "headline", "negation", "correction", "reply", "link"
]
Relation = Literal["excerpt", "extension", "rewrite"]


class Original(Struct, frozen=True, gc=False):
    """A kept event that another one resembles."""

    id: str | None
    source: str
    time: int  # epoch milliseconds
    similarity: float
    # The rest are given with stories on, in a list of the most related.
    relation: Relation | Literal["copy", "similar"] | None = None  # of the event, to this one
    span: tuple[int, int] | None = None  # the characters of the event's text that this one has too
    story: str | None = None


class Verdict(Struct, frozen=True, gc=False):
    outcome: Outcome
    reason: Reason
    original: Original | None = None  # of a duplicate, or what a kept event resembles or retells
    error: str | None = None  # of a dead letter
    difference: Difference | None = None  # why an event that `differs` is no copy
    story: str | None = None  # with stories on, of every event that was compared
    relation: Relation | None = None  # to the original, if it retells that


@dataclass(frozen=True, eq=False)
class Verdicts(Columnar[Verdict]):
    row = Verdict

    outcomes: list[Outcome]
    reasons: list[Reason]
    originals: list[Original | None]
    errors: list[str | None]
    differences: list[Difference | None]
    stories: list[str | None]
    relations: list[Relation | None]


# What an event with each difference does, to follow "it".
IN_WORDS: dict[str, str] = {
    "figure": "has another figure or date",
    "name": "has another name or place",
    "term": "has a contrary word, another unit, or another value after a label",
    "headline": "has another word in its headline",
    "negation": "adds or drops a negation",
    "correction": "is marked as a correction",
    "reply": "is another message of a thread",
    "link": "is a caption on another picture, file or link",
}
