"""`firstcopy release` publishes a duplicate after all. `firstcopy block` takes an event down."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

from msgspec import Struct

from firstcopy.actions.records import Result
from firstcopy.errors import FirstcopyError
from firstcopy.events.columnar import Events, places
from firstcopy.events.model import Event
from firstcopy.lineage.history import History, Trace
from firstcopy.lineage.run import Run
from firstcopy.terminal import printable

VERSIONS_WEIGHED = 1000


class Outcome(Struct):
    result: Result
    source: str
    id: str | None
    cause: str = ""


def outcome(trace: Trace, result: Result, cause: str = "") -> Outcome:
    return Outcome(result, trace.event.record.source, trace.event.id, cause)


def versions(run: Run, which: str) -> list[Trace]:
    """Oldest first. Raises FirstcopyError unless there are some, and all of one event."""
    traces = History(run, [which], VERSIONS_WEIGHED).traces
    if not traces:
        raise FirstcopyError(printable(f"no event has the id or source {which}."))
    chains: list[list[Event]] = []  # the versions of each event that has that id
    for event in (trace.event for trace in traces):
        if event.record.value is not None and event.scope is not None:
            its = (one for one in chains if any(run.versions.are_one(e, event) for e in one[::-1]))
            if chain := next(its, None):
                chain.append(event)
            else:
                chains.append([event])
    require_one({chain[-1].record.source: chain[-1].scope for chain in chains})
    return traces


def require_one(scopes: Mapping[str, str | None]) -> None:
    """Of the events that a name may mean, each with its scope."""
    if len(scopes) > 1:
        kind = "scopes" if len(set(scopes.values())) > 1 else "events"
        listed = ", ".join(f"{name} ({scope})" if scope else name for name, scope in scopes.items())
        raise FirstcopyError(
            printable(f"several {kind} have that id or source. Name one: {listed}.")
        )


def releasable(traces: Sequence[Trace]) -> Trace | Outcome:
    """The duplicate that is meant, or why there is none. An id means its latest version."""
    latest = traces[-1]
    if latest.event.record.value is None:
        return outcome(latest, "refused", f"it was deleted by {latest.event.record.source}")
    published = next((trace for trace in reversed(traces) if trace.published), None)
    if published and published.event.record.value == latest.event.record.value:
        how = "it was released before" if published.released else "it was kept"
        return published if published.only_tagged else outcome(published, "already_clean", how)
    if letter := latest.last_in("dead_letter"):
        return outcome(latest, "refused", f"it is a dead letter: {letter.lineage.get('error')}")
    if not latest.entries:
        return outcome(latest, "refused", "no output holds it")
    return latest


def supersessions(run: Run, events: Sequence[Event], batches: Iterable[Events]) -> dict[str, str]:
    """By source, the edit or delete among these batches that supersedes each event, if any."""
    named: dict[str | bytes | None, list[Event]] = defaultdict(list)  # by id, and by key
    for event in events:
        for name in {event.id, event.record.key} - {None}:
            named[name].append(event)
    causes: dict[str, str] = {}
    for batch in batches:
        names = zip(batch.ids, batch.records.keys, strict=True)
        for other in batch.take(places(id in named or key in named for id, key in names)):
            for event in (*named.get(other.id, ()), *named.get(other.record.key, ())):
                if run.is_later(other, event) and (why := run.versions.superseded(event, [other])):
                    causes.setdefault(event.record.source, why)
    return causes
