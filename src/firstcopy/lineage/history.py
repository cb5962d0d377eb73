"""Finds what became of the events that have an id or a source."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cmp_to_key
from typing import get_args

from firstcopy.events.columnar import Events, indexes_of
from firstcopy.events.model import Event
from firstcopy.events.published import Output, Published
from firstcopy.lineage.reader.base import RunReader
from firstcopy.matching.verdict import MATCHES


@dataclass
class Trace:
    """One input record. Tag mode, a release or a rewind gives it several entries."""

    event: Event
    entries: list[Published] = field(default_factory=list)  # none until it is judged

    def last_in(self, output: Output) -> Published | None:
        return next((entry for entry in reversed(self.entries) if entry.output == output), None)

    @property
    def entry(self) -> Published | None:
        """Its last as a duplicate, a tagged one before any other; or else its last in clean."""
        tagged = next(filter(_is_tagged, reversed(self.entries)), None)
        return tagged or self.last_in("duplicates") or self.last_in("clean")

    @property
    def lineage(self) -> dict[str, str]:
        return self.entry.lineage if self.entry else {}

    @property
    def tagged(self) -> bool:
        return any(map(_is_tagged, self.entries))

    @property
    def only_tagged(self) -> bool:
        """Whether it is in clean, and yet no original."""
        return self.tagged and all(e.reason in MATCHES for e in self.entries if e.output == "clean")

    @property
    def published(self) -> bool:
        """Whether clean had it, though retention may have taken it since."""
        return self.tagged or self.last_in("clean") is not None

    @property
    def promoted(self) -> bool:
        """If it then replaced another event as well, its reason is `preferred`."""
        reasons = [entry.reason for entry in self.entries if entry.output == "clean"]
        earlier = 0 if self.last_in("duplicates") else 1
        return "promoted" in reasons or "preferred" in reasons[earlier:]

    @property
    def released(self) -> bool:
        return any(entry.output == "clean" and entry.reason == "released" for entry in self.entries)


def _is_tagged(entry: Published) -> bool:
    return entry.output == "duplicates" and "reason" in entry.lineage


class History:
    """The latest `limit` traces, oldest first. The input is read only if no output has any."""

    def __init__(self, run: RunReader, names: Collection[str], limit: int) -> None:
        self._run = run
        self._names = set(names)
        self._limit = limit
        self._traces: dict[str, Trace] = {}
        self.cut_short = False
        selection = run.select(names, names)
        for output in reversed(get_args(Output)):
            for entries in selection.entries(output):
                self._add((event, [entry]) for entry, event in run.decoded(entries))
        if not self._traces:
            for records in selection.inputs():
                self._add((event, []) for event in run.decoder.decode(records))
        self.traces = self._latest()

    def _add(self, found: Iterable[tuple[Event, list[Published]]]) -> None:
        sources = set(map(self._run.spelled, self._names))
        for event, entries in found:
            record = event.record
            if record.partition and (event.id in self._names or record.source in sources):
                self._traces.setdefault(record.source, Trace(event)).entries.extend(entries)
        if len(self._traces) > self._limit:
            self.cut_short = True
            self._traces = {trace.event.record.source: trace for trace in self._latest()}

    def _latest(self) -> list[Trace]:
        def compare(one: Trace, other: Trace) -> int:
            is_later = self._run.is_later
            return is_later(one.event, other.event) - is_later(other.event, one.event)

        return sorted(self._traces.values(), key=cmp_to_key(compare))[-self._limit :]


def supersessions(
    run: RunReader, events: Sequence[Event], batches: Iterable[Events]
) -> dict[str, str]:
    """By source, the edit or delete among these batches that supersedes each event, if any."""
    named: dict[str | bytes | None, list[Event]] = defaultdict(list)  # by id, and by key
    for event in events:
        for name in {event.id, event.record.key} - {None}:
            named[name].append(event)
    causes: dict[str, str] = {}
    for batch in batches:
        names = zip(batch.ids, batch.records.keys, strict=True)
        for other in batch.take(indexes_of(id in named or key in named for id, key in names)):
            for event in (*named.get(other.id, ()), *named.get(other.record.key, ())):
                if run.is_later(other, event) and (why := run.versions.superseded(event, [other])):
                    causes.setdefault(event.record.source, why)
    return causes
