"""What was decided about an event."""

from dataclasses import dataclass
from typing import Literal

from msgspec import Struct

from firstcopy.events.columnar import Columnar
from firstcopy.settings.differences import Difference as Difference

Outcome = Literal["clean", "duplicate", "dead_letter"]
Reason = Literal[
    "new", "error", "tombstone", "unchecked", "released", "replay", "revision", "boilerplate",
    "differs", "exact", "near", "excerpt", "rewrite", "blocked",
]  # fmt: skip
MATCHES: tuple[Reason, ...] = ("exact", "near", "excerpt", "rewrite", "blocked")  # of a duplicate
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
    words: str | None = None  # from a check: those of the event that show its difference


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
    words: list[str | None]


# What an event with each difference does, to follow "it".
IN_WORDS: dict[str, str] = {
    "reply": "is another message of a thread",
    "correction": "is marked as a correction",
    "negation": "adds or drops a negation",
    "figure": "has another figure or date",
    "code": "has another code, identifier or operator",
    "term": "has a contrary word, another unit, or another value after a label",
    "name": "has another name or place",
    "headline": "has another word in its headline",
    "link": "has another link",
    "caption": "is a short caption on another picture, file or link",
    "detail": "adds or drops a name or a figure within a sentence",
    "addition": "adds a passage with something new",
    "wording": "has other wording",
}
