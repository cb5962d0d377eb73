"""What tells a consumer of clean that an event is to be shown no more, or again."""

from typing import Literal

from msgspec import Struct


class Retraction(Struct, frozen=True):
    id: str  # or else its source
    scope: str | None
    source: str
    cause: Literal["replaced", "blocked", "lifted"]
    replaced_by_id: str | None = None
    replaced_by_source: str | None = None
    lifts: Literal["replaced", "blocked"] | None = None  # the cause that no longer holds
