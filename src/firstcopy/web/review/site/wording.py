"""Verdicts and actions in an editor's words."""

import math
from datetime import UTC, datetime, timedelta

from firstcopy.matching.verdict import IN_WORDS
from firstcopy.web.review.index.rows import Row

CATEGORIES = {
    "set-aside": ("Set aside", "Copies that were held back from readers."),
    "in-doubt": (
        "Kept in doubt",
        "Published although they resemble an earlier event, because they may be news.",
    ),
    "kept": ("Kept", "Everything else that was published, and what has been released."),
    "dead-letters": (
        "Unreadable",
        "Events that arrived in a form that could not be read. They were not published.",
    ),
}
KINDS = {
    "new": "Original",
    "exact": "Exact copy",
    "near": "Near copy",
    "blocked": "Blocked",
    "excerpt": "Excerpt",
    "extension": "Fuller version",
    "rewrite": "Rewrite",
    "differs": "Differs",
    "boilerplate": "Same standard wording",
    "preferred": "From a preferred origin",
    "promoted": "In place of a deleted event",
    "revision": "Edit",
    "tombstone": "Delete",
    "unchecked": "Not compared",
    "error": "Unreadable",
    "figure": "Another figure",
    "name": "Another name",
    "term": "Another term",
    "headline": "Another headline",
    "code": "Another code",
    "link": "Another link",
    "caption": "Another picture",
    "detail": "A detail added or dropped",
    "addition": "An addition",
    "wording": "Other wording",
}
RANGES = {
    "1": "100%",
    "0.9-1": "90 to 99%",
    "0.8-0.9": "80 to 89%",
    "0.7-0.8": "70 to 79%",
    "0-0.7": "Under 70%",
}
STANDINGS = {
    "edited": "Edited since",
    "deleted": "Deleted since",
    "replaced": "Replaced since",
    "taken_down": "Taken down",
}
LABELS = {"copy": "A copy", "distinct": "Not a copy"}
ACTIONS = {"release": "Release", "block": "Take down", "lift": "Lift"}
AWAITED = {
    "release": "Waiting to be released",
    "block": "Waiting to be taken down",
    "lift": "Waiting for the take-down to be lifted",
}
RESULTS = {
    "pending": "Waiting",
    "blocked": "Taken down",
    "already_blocked": "Already taken down",
    "already_clean": "Already published",
    "not_blocked": "Not taken down",
}
EFFECTS = {
    "released": "It is now published.",
    "blocked": "Its copies, edits, excerpts and longer versions will be set aside.",
    "lifted": "It is no longer blocked.",
}

_RELATIONS = {
    "excerpt": "nearly all of it is in an earlier event",
    "extension": "it is an earlier event with much more",
    "rewrite": "it tells the facts of an earlier event in other words",
}
_REASONS = {
    "exact": "it has the same words as an earlier event",
    "blocked": "it is a copy of an event that was taken down",
    "boilerplate": "it resembles an earlier event only through standard wording, such as a footer",
    "new": "it is not a copy of any earlier event",
    "revision": "it is an edit of an event that was kept",
    "unchecked": "it has no text or no scope, and so could not be compared",
    "tombstone": "it deletes the event with this id",
    "released": "someone released it",
}
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_LATEST = (datetime.max.replace(tzinfo=UTC) - _EPOCH) // timedelta(milliseconds=1)


def label(name: str, labels: dict[str, str] = KINDS) -> str:
    return labels.get(name) or name.replace("_", " ").capitalize()


def outcome(row: Row) -> str:
    if row.released:
        return "Released"
    if row.category == "dead-letters":
        return "Not published"
    if row.category == "set-aside":
        return "Marked as a copy" if row.in_clean else "Set aside"
    return "Published"


def reason(row: Row) -> str:
    if row.category == "dead-letters":
        return "It could not be read, so it was not published."
    if row.kind == "promoted":
        return "It was held back as a copy. It is published now, because the original was deleted."
    if row.kind == "preferred":
        return "Published in place of an earlier copy, because it comes from a preferred origin."
    if row.category != "set-aside":
        if row.relation in _RELATIONS:
            return f"Kept, and linked to a story: {_RELATIONS[row.relation]}."
        return f"Kept, because {cause}." if (cause := _cause(row)) else "Kept."
    tagged = row.in_clean and not row.released
    verdict = "Published, but marked as a copy" if tagged else "Set aside"
    return f"{verdict}, because {_cause(row) or 'it is a copy of an earlier event'}."


def _cause(row: Row) -> str | None:
    if row.difference in IN_WORDS:
        return f"it {IN_WORDS[row.difference]}, although it is much like an earlier event"
    if row.kind == "near" and row.similarity and row.threshold:
        return (
            f"it shares {percent(row.similarity)} of its wording with an earlier event, where a "
            f"copy needs {percent(row.threshold)}, and no change in it counts as news"
        )
    if row.kind == "exact" and row.id is not None and row.id == row.original_id:
        return "the same event was sent before"
    return _REASONS.get(row.kind) or _RELATIONS.get(row.kind)


def percent(share: float) -> str:
    """Rounded down, so that 100% means all."""
    return f"{math.floor(share * 100 + 1e-9)}%"


def moment(time: int) -> str:
    at = _at(time)
    return f"{at.day} {at:%b %Y, %H:%M} UTC"


def timestamp(time: int | None) -> str | None:
    if time is None:
        return None
    return _at(time).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def sentence(message: str) -> str:
    return message[:1].upper() + message[1:].rstrip(".") + "." if message else ""


def _at(time: int) -> datetime:
    """A producer may stamp a record with any number."""
    return _EPOCH + timedelta(milliseconds=min(time, _LATEST))
