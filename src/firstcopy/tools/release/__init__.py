"""`firstcopy release` publishes a duplicate after all. `firstcopy block` takes an event down."""

from collections.abc import Iterable, Sequence

from msgspec import Struct

from firstcopy.actions.notes import Result
from firstcopy.errors import FirstcopyError
from firstcopy.events.columnar import Events, places
from firstcopy.events.model import Event
from firstcopy.kafka.releases.supersession import superseded
from firstcopy.terminal import printable
from firstcopy.tools.history import History, Trace
from firstcopy.tools.run import Run

VERSIONS_WEIGHED = 1000


class Outcome(Struct):
    result: Result
    source: str
    id: str | None
    cause: str = ""


def outcome(trace: Trace, result: Result, cause: str = "") -> Outcome:
    return Outcome(result, trace.event.record.source, trace.event.id, cause)


def versions(run: Run, which: str) -> list[Trace]:
    """Oldest first. Raises FirstcopyError unless there are some, and of one scope."""
    traces = History(run, [which], VERSIONS_WEIGHED).traces
    if not traces:
        raise FirstcopyError(printable(f"no event has the id or source {which}."))
    if not run.table:
        require_one_scope({trace.event.scope: trace.event.record.source for trace in traces})
    return traces


def require_one_scope(sources: dict[str | None, str]) -> None:
    choices = [f"{source} ({scope})" for scope, source in sources.items() if scope is not None]
    if len(choices) > 1:
        listed = ", ".join(choices)
        raise FirstcopyError(printable(f"several scopes have that id. Name a source: {listed}."))


def choose(run: Run, which: str) -> Trace | Outcome:
    """The duplicate that is meant, or why there is none. An id means its latest version."""
    return releasable(versions(run, which))


def releasable(traces: Sequence[Trace]) -> Trace | Outcome:
    latest = traces[-1]
    if latest.event.record.value is None:
        return outcome(latest, "refused", f"it was deleted by {latest.event.record.source}")
    published = next((trace for trace in reversed(traces) if trace.published), None)
    if published and published.event.record.value == latest.event.record.value:
        return outcome(published, "already_clean", _how(published))
    if letter := latest.last_in("dead_letter"):
        return outcome(latest, "refused", f"it is a dead letter: {letter.lineage.get('error')}")
    if not latest.entries:
        return outcome(latest, "refused", "no output holds it")
    return latest


def _how(trace: Trace) -> str:
    if trace.released:
        return "it was released before"
    return "--mode tag put it there" if trace.tagged else "it was kept"


def superseded_in_input(run: Run, event: Event) -> str | None:
    batches = map(run.decoder.decode, run.inputs())
    return supersessions(run, [event], batches).get(event.record.source)


def supersessions(run: Run, events: Sequence[Event], batches: Iterable[Events]) -> dict[str, str]:
    """By source, the edit or delete among these batches that supersedes each event, if any."""
    ids = {event.id for event in events} - {None}
    keys = {event.record.key for event in events} - {None}
    causes: dict[str, str] = {}
    for batch in batches:
        names = zip(batch.ids, batch.records.keys, strict=True)
        others = list(batch.take(places(id in ids or key in keys for id, key in names)))
        for event in events if others else ():
            later = (other for other in others if run.is_later(other, event))
            if cause := superseded(event, later, run.table):
                causes.setdefault(event.record.source, cause)
    return causes
