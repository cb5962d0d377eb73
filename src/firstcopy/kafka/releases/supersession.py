"""Whether a duplicate has been edited or deleted since, so that releasing it would undo that."""

from collections.abc import Iterable

from firstcopy.events.model import Event

COMPACTED = "the compacted input no longer holds it, so it was edited or deleted"


def is_later(other: Event, event: Event) -> bool:
    """Across partitions only times can tell, and a tie counts as later."""
    ours, theirs = event.record, other.record
    if theirs.partition == ours.partition:
        return theirs.offset > ours.offset
    stamps = (theirs.timestamp or 0) - (ours.timestamp or 0)
    times = other.time - event.time
    return stamps > 0 or times > 0 or stamps == times == 0


def superseded(event: Event, later: Iterable[Event], table: bool) -> str | None:
    """Says which of the later events supersedes this one, whatever its own verdict."""
    for other in later:
        if _concerns(other, event, table):
            if other.record.value is None:
                return f"it was deleted by {other.record.source}"
            if other.record.value != event.record.value:
                return f"it was edited by {other.record.source}"
    return None


def _concerns(other: Event, event: Event, table: bool) -> bool:
    same_key = event.record.key is not None and other.record.key == event.record.key
    if same_key and (table or other.record.value is None):
        return True
    # A tombstone or an unreadable record has no scope when that is in the value.
    in_scope = table or other.scope in (event.scope, None)
    return in_scope and event.id is not None and other.id == event.id
