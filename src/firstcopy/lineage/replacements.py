"""Which kept events a copy from a preferred origin has replaced."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain

from msgspec import Struct

from firstcopy.events.model import name_of
from firstcopy.events.published import Published
from firstcopy.events.retraction import Retraction
from firstcopy.lineage.history import Trace
from firstcopy.lineage.reader.base import RunReader


class Replacement(Struct):
    """The preferred copy."""

    id: str
    source: str


def is_preferred(entry: Published) -> bool:
    return entry.output == "clean" and entry.reason == "preferred"


def is_about_replacement(retraction: Retraction) -> bool:
    """And not about a block."""
    return "replaced" in (retraction.cause, retraction.lifts)


def replacements(
    run: RunReader, traces: Sequence[Trace], lineages: Iterable[Mapping[str, str]] = ()
) -> dict[str, Replacement]:
    """By source, for those that have not been promoted since. `lineages` add to those in clean."""
    wanted = {
        trace.event.record.source: trace
        for trace in traces
        if trace.published and run.settings.of_scope(trace.event.scope).prefer
    }

    def means(source: str, id: str | None) -> bool:
        """A source alone may mislead: an earlier run's file can have had the same name."""
        trace = wanted.get(run.spelled(source))
        return trace is not None and id in (source, name_of(trace.event.id, source))

    last = {
        run.spelled(one.source): one
        for _, one in (run.retractions() if wanted else ())
        if is_about_replacement(one) and means(one.source, one.id)
    }
    found = {
        source: Replacement(one.replaced_by_id or "", one.replaced_by_source)
        for source, one in last.items()
        if one.replaced_by_source
    }
    # The mode tag writes no retractions, and a run on files need not.
    others = {name for name, trace in wanted.items() if name not in last and not trace.promoted}
    for lineage in chain(_of_preferred(run, others), lineages) if others else ():
        source = lineage.get("original_source", "")
        if run.spelled(source) in others and means(source, lineage.get("replaces")):
            found[run.spelled(source)] = Replacement(lineage["id"], lineage["source"])
    return found


def _of_preferred(run: RunReader, replaced: set[str]) -> Iterator[Mapping[str, str]]:
    entries = chain.from_iterable(run.entries_naming("clean", replaced))
    return (entry.lineage for entry in entries if is_preferred(entry))
