"""What the follower reads from."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from typing import Protocol

from firstcopy.actions.records import ActionRecord
from firstcopy.events.model import Record
from firstcopy.events.published import Published
from firstcopy.web.review.index.writer import Positions


@dataclass(frozen=True)
class FeedBatch:
    positions: Positions  # after it
    entries: list[Published] = field(default_factory=list)
    notes: list[ActionRecord] = field(default_factory=list)
    caught_up: bool = False  # with what there was when the feed began


class Feed(Protocol):
    identity: object  # positions hold only while this stays the same
    window: int | None  # None if nothing is to expire

    def batches(self, positions: Positions) -> Iterator[FeedBatch]:
        """The first has every note so far, so that text that was taken down is never stored again.

        Gives an empty batch when there is nothing to read, and ends when it must be made anew.
        """

    def read_again(self, locations: Collection[str]) -> Iterator[list[Published]]:
        """Those of these entries that are still there, a few at a time."""

    def stamp(self, record: Record) -> int:
        """What orders records across partitions."""
