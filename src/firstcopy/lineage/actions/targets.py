"""Which events a name stands for, when someone asks for an action."""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from firstcopy.actions.identity import Identity
from firstcopy.actions.records import Rewind
from firstcopy.errors import FirstcopyError
from firstcopy.events.model import Event
from firstcopy.lineage.history import History, Trace
from firstcopy.lineage.reader.base import RunReader
from firstcopy.terminal import printable

MOST_VERSIONS = 1000  # of one id


class Target(NamedTuple):
    source: str  # perhaps with a digest: see Identity
    location: str | None = None  # in clean or the duplicates. Without it, they are read whole


def traces_of(run: RunReader, targets: Sequence[Target]) -> list[Trace | None]:
    """After a rewind, one place does not tell all that became of a record."""
    rewinds = [action.spans for _, action in run.action_records() if isinstance(action, Rewind)]
    names = [Identity.parse(target.source) for target in targets]
    found: dict[str, Trace] = {}
    for name, (_, location) in zip(names, targets, strict=True):
        entry = run.entry_at(location) if location else None
        # A tagged duplicate is known by its record in the duplicates.
        if (
            entry
            and entry.record.source == name.source
            and not (entry.output == "clean" and "match" in entry.lineage)
        ):
            record = entry.record
            spans = (range(*spans.get(record.partition, (0, 0))) for spans in rewinds)
            if not any(record.offset in span for span in spans):
                found[name.source] = Trace(run.decoder.decode([record])[0], [entry])
    if others := {name.source for name in names} - found.keys():
        found |= {t.event.record.source: t for t in History(run, others, 2 * len(others)).traces}
    traces = (found.get(run.spelled(name.source)) for name in names)
    return [
        trace if trace and Identity.of(trace.event.record).digest.startswith(name.digest) else None
        for name, trace in zip(names, traces, strict=True)
    ]


def versions_of(run: RunReader, which: str) -> list[Trace]:
    """Oldest first. Raises FirstcopyError unless there are some, and all of one event."""
    traces = History(run, [which], MOST_VERSIONS).traces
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
    _require_one({chain[-1].record.source: chain[-1].scope for chain in chains})
    return traces


def blocks_to_lift(run: RunReader, which: str) -> list[Identity]:
    """By the record of actions if that knows the name: the event may have left every topic."""
    actions, name = run.actions(), Identity.parse(which)
    if blocks := [one for one in actions.standing if one.id == which]:
        first = blocks[0]
        others = [b for b in blocks if b.scope != first.scope or not first.is_of(b.identity, b.id)]
        _require_one({str(one.identity): one.scope for one in (first, *others)})
        return [one.identity for one in blocks]
    for source in (name.source, run.spelled(name.source)):
        if source in actions.ever_blocked:
            return [Identity(source, name.digest)]
    events = [Identity.of(trace.event.record) for trace in versions_of(run, which)]
    asked = {request.identity for request in actions.pending.values()}
    return [event for event in events if event in asked] or events[-1:]


def block_named(
    run: RunReader, name: Identity, asked: Collection[Identity], standing: Collection[Identity]
) -> Identity:
    """Of several records that have had one source, it is the one that has it now."""
    named = list(filter(name.names, asked))
    if len(named) > 1:
        [trace] = traces_of(run, [Target(name.source)])
        if trace and (present := Identity.of(trace.event.record)) in named:
            return present
        named = [one for one in named if one in standing]
        _require_one(dict.fromkeys(map(str, named)))
    return named[0] if named else name


def _require_one(scopes: Mapping[str, str | None]) -> None:
    """Of the events that a name may mean, each with its scope."""
    if len(scopes) > 1:
        kind = "scopes" if len(set(scopes.values())) > 1 else "events"
        listed = ", ".join(f"{name} ({scope})" if scope else name for name, scope in scopes.items())
        raise FirstcopyError(
            printable(f"several {kind} have that id or source. Name one: {listed}.")
        )
