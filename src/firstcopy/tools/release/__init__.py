"""`firstcopy release`: gets a duplicate published to clean, once."""

from collections.abc import Iterator
from typing import get_args

from msgspec import Struct

from firstcopy.errors import FirstcopyError
from firstcopy.events.model import Event
from firstcopy.events.published import Output
from firstcopy.kafka.releases.notes import Result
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


def choose(run: Run, which: str) -> Trace | Outcome:
    """The duplicate that is meant, or why there is none. An id means its latest version."""
    traces = History(run, which, VERSIONS_WEIGHED).traces
    if not traces:
        raise FirstcopyError(printable(f"no event has the id or source {which}."))
    by_scope = {trace.event.scope: trace for trace in traces if trace.event.scope is not None}
    if len(by_scope) > 1 and not run.table:
        choices = ", ".join(f"{t.event.record.source} ({scope})" for scope, t in by_scope.items())
        raise FirstcopyError(printable(f"several scopes have that id. Name a source: {choices}."))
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
    events = (other for records in run.inputs() for other in run.decoder.decode(records))
    return _superseded_by(run, event, events)


def superseded_in_outputs(run: Run, event: Event) -> str | None:
    batches = (entries for output in get_args(Output) for entries in run.entries(output))
    events = (other for entries in batches for _, other in run.decoded(entries))
    return _superseded_by(run, event, events)


def _superseded_by(run: Run, event: Event, events: Iterator[Event]) -> str | None:
    return superseded(event, (other for other in events if run.is_later(other, event)), run.table)
