"""Which event an action means, and which events are versions of that one."""

import re
from collections.abc import Iterable
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from xxhash import xxh3_128_hexdigest

from firstcopy.events.ids import RELATED, id_space, share_ids
from firstcopy.events.model import Event, Record
from firstcopy.settings.engine import EngineSettings

_WITH_DIGEST = re.compile(r"(.*:\d+)@([0-9a-f]{8,32})", re.DOTALL)

COMPACTED = "the compacted input no longer holds it, so it was edited or deleted"


class Identity(NamedTuple):
    """A source is not enough: tomorrow's file, or a topic that is made again, has the same ones."""

    source: str
    digest: str = ""  # of the value. In a name for an event, its start or none will do

    @classmethod
    def of(cls, record: Record) -> "Identity":
        return cls(record.source, xxh3_128_hexdigest(record.value or b""))

    @classmethod
    def parse(cls, name: str) -> "Identity":
        """From a source, or from what `str` gives."""
        return cls(*found.groups()) if (found := _WITH_DIGEST.fullmatch(name)) else cls(name)

    def names(self, event: "Identity") -> bool:
        return self.source == event.source and event.digest.startswith(self.digest)

    def is_version_of(self, id: str | None, event: "Identity", its_id: str | None) -> bool:
        """Of an event in the same scope. One that has no id is its own only version."""
        if its_id is None:
            return self.names(event)
        return id == its_id and share_ids(id_space(self.source, id), id_space(event.source, id))

    def __str__(self) -> str:
        return f"{self.source}@{self.digest[:8]}" if self.digest else self.source


if TYPE_CHECKING:
    from firstcopy.signing.shingler import Shingler


def is_later(other: Event, event: Event) -> bool:
    """On topics. Across partitions only times can tell, and a tie counts as later."""
    ours, theirs = event.record, other.record
    if theirs.partition == ours.partition:
        return theirs.offset > ours.offset
    stamps = (theirs.timestamp or 0) - (ours.timestamp or 0)
    times = other.time - event.time
    return stamps > 0 or times > 0 or stamps == times == 0


class Versions:
    """As the judge tells them, but from the events themselves, whatever their verdicts."""

    def __init__(self, settings: EngineSettings, table: bool) -> None:
        self._settings, self._table = settings, table

    def superseded(self, event: Event, later: Iterable[Event]) -> str | None:
        """Says which of the later events supersedes this one."""
        for other in later:
            if other.record.value != event.record.value and self.are_one(event, other):
                how = "deleted" if other.record.value is None else "edited"
                return f"it was {how} by {other.record.source}"
        return None

    def are_one(self, event: Event, other: Event) -> bool:
        is_delete = other.record.value is None
        same_key = event.record.key is not None and other.record.key == event.record.key
        if same_key and (self._table or is_delete):
            return True
        # A tombstone or an unreadable record has no scope when that is in the value.
        in_scope = self._table or other.scope in (event.scope, None)
        if event.id is None or other.id != event.id or not in_scope:
            return False
        if self._table or is_delete or other.record.value == event.record.value:
            return True
        if self._settings.of_scope(event.scope).revisions == "ignore":
            return False
        spaces = (id_space(one.record.source, one.id) for one in (event, other))
        return share_ids(*spaces) or self._are_related(event, other)

    def _are_related(self, event: Event, other: Event) -> bool:
        titles, texts = [event.title, other.title], [event.text, other.text]
        both = self._shingler.shingle(titles, texts, (), [event.scope] * 2).texts
        shingles, middle = both.shingles.tolist(), both.shingle_bounds[1]
        ours, theirs = set(shingles[:middle]), set(shingles[middle:])
        return len(ours & theirs) >= max(1, RELATED * min(len(ours), len(theirs)))

    @cached_property
    def _shingler(self) -> "Shingler":
        from firstcopy.signing.shingler import Shingler  # it takes a while to import

        return Shingler(self._settings)
