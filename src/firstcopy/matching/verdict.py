"""What was decided about an event."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal, Self, get_args

import numpy as np
from msgspec import Struct

from firstcopy.events.columnar import Columnar
from firstcopy.kernels.compiling import Bools, Int64s
from firstcopy.settings.differences import Difference as Difference

if TYPE_CHECKING:
    from firstcopy.store.entry import Entry

Outcome = Literal["clean", "duplicate", "dead_letter"]
Reason = Literal[
    "new", "error", "tombstone", "unchecked", "released", "replay", "revision", "boilerplate",
    "differs", "preferred", "promoted", "exact", "near", "excerpt", "rewrite", "blocked", "overlap",
]  # fmt: skip
# Those of a duplicate.
MATCHES: tuple[Reason, ...] = ("exact", "near", "excerpt", "rewrite", "blocked", "overlap")
NOT_OF_THE_SERVICE: tuple[Reason, ...] = ("overlap",)  # it has no reference to compare with
Relation = Literal["excerpt", "extension", "rewrite"]

# By code.
REASONS: tuple[Reason, ...] = (*get_args(Reason), "unchecked")
OUTCOMES: tuple[Outcome, ...] = tuple(
    "duplicate" if reason in MATCHES else "dead_letter" if reason == "error" else "clean"
    for reason in REASONS
)
_HAVE: dict[Outcome, Bools] = {
    outcome: np.array(OUTCOMES) == outcome for outcome in get_args(Outcome)
}


class Original(Struct, frozen=True, gc=False):
    """A kept event that another one resembles."""

    id: str | None
    source: str
    time: int  # epoch milliseconds
    similarity: float
    # The next three are given with stories on, in a list of the most related.
    relation: Relation | Literal["copy", "similar"] | None = None  # of the event, to this one
    span: tuple[int, int] | None = None  # the characters of the event's text that this one has too
    story: str | None = None
    origin: str | None = None  # from the field that --origin names

    @classmethod
    def of(cls, entry: "Entry", similarity: float) -> Self:
        return cls(entry.id, entry.source, entry.time, similarity, None, None, None, entry.origin)


class Verdict(Struct, frozen=True, gc=False):
    outcome: Outcome
    reason: Reason
    original: Original | None = None  # of a duplicate; or what it replaces, resembles or retells
    error: str | None = None  # of a dead letter
    difference: Difference | None = None  # why an event that `differs` is no copy
    story: str | None = None  # with stories on, of every event that was compared
    relation: Relation | None = None  # to the original, if it retells that
    words: str | None = None  # from a check: those of the event that show its difference


@dataclass(frozen=True, eq=False)
class Verdicts(Columnar[Verdict]):
    row = Verdict

    codes: Int64s  # stand for the outcome and the reason: see codes.py
    originals: list[Original | None]
    errors: list[str | None]
    differences: list[Difference | None]
    stories: list[str | None]
    relations: list[Relation | None]
    words: list[str | None]

    @classmethod
    def _columns_of(cls, rows: Sequence[Verdict]) -> list[Any]:
        _, reasons, *others = super()._columns_of(rows)
        return [np.fromiter(map(REASONS.index, reasons), np.int64, len(reasons)), *others]

    @cached_property
    def _row_columns(self) -> list[Any]:
        return [self.outcomes, self.reasons, *self._columns[1:]]

    @cached_property
    def outcomes(self) -> list[Outcome]:
        return list(map(OUTCOMES.__getitem__, self.codes.tolist()))

    @cached_property
    def reasons(self) -> list[Reason]:
        return list(map(REASONS.__getitem__, self.codes.tolist()))

    def have(self, outcome: Outcome) -> Bools:
        return _HAVE[outcome].take(self.codes)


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
