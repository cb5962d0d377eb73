"""Checks that each replaced event is retracted once, and that each promotion had a cause."""

from collections import Counter
from collections.abc import Iterator
from functools import cached_property
from itertools import groupby
from typing import NamedTuple

from firstcopy.events.model import parse_source
from firstcopy.lineage.audit.gaps import Gaps
from firstcopy.lineage.audit.record_locations import ORIGINALS, RecordLocation, RecordLocations
from firstcopy.lineage.audit.records import listed
from firstcopy.lineage.audit.report import AuditReport, Breach, Cause
from firstcopy.lineage.reader.base import OutputState, RunReader
from firstcopy.lineage.replacements import is_about_replacement

SCHEMA = """
CREATE TABLE retractions (location UNIQUE, source, replaced_by, early);
CREATE INDEX by_event ON retractions (source);
CREATE INDEX by_replacement ON retractions (replaced_by);
"""


class SeenRetraction(NamedTuple):
    location: str
    source: str
    replaced_by: str | None  # None if it lifts a replacement
    early: bool  # it was there before the outputs were read, so they must hold its cause


class Retractions:
    """Read before the outputs and again after them, since the service may be writing both."""

    def __init__(self, run: RunReader, locations: RecordLocations) -> None:
        self._run, self._database = run, locations.database
        self._database.executescript(SCHEMA)
        self.state = OutputState(recorded=False)

    def read(self, *, early: bool) -> None:
        spelled = self._run.spelled
        rows = (
            (location, spelled(one.source), spelled(one.replaced_by_source or "") or None, early)
            for location, one in self._run.retractions()
            if is_about_replacement(one)
        )
        self._database.executemany("INSERT OR IGNORE INTO retractions VALUES (?,?,?,?)", rows)
        self.state = self._run.retractions_state()

    def select(self, clause: str, *parameters: object) -> Iterator[SeenRetraction]:
        rows = self._database.execute(f"SELECT * FROM retractions {clause}", parameters)
        return map(SeenRetraction._make, rows)

    @property
    def gap(self) -> Cause | None:
        """Why any of them may be missing."""
        if not self.state.recorded:
            return "no_retractions"
        return "retention" if any(self.state.starts.values()) else None


class ReplacementCheck:
    def __init__(
        self,
        run: RunReader,
        locations: RecordLocations,
        retractions: Retractions,
        gaps: Gaps,
        report: AuditReport,
    ) -> None:
        self._run, self._locations, self._retractions = run, locations, retractions
        self._gaps, self._report = gaps, report

    def check(self) -> None:
        for group in self._sources("replaces IS NOT NULL"):
            self._check_retracted(group)
        for group in self._sources("role = 'promoted'") if self._run.table else ():
            self._check_promoted(group)
        in_order = self._retractions.select("ORDER BY source, rowid")
        for _, of_one_event in groupby(in_order, key=lambda one: one.source):
            is_retracted = False
            for one in of_one_event:
                self._check_retraction(one, is_retracted)
                is_retracted = one.replaced_by is not None

    def _sources(self, condition: str) -> Iterator[list[RecordLocation]]:
        found = self._locations.select(f"WHERE {condition} GROUP BY partition, offset")
        for seen in found:
            if self._locations.is_checked(seen) and self._is_judged(seen):
                yield self._locations.of(seen.partition, seen.offset)

    def _check_retracted(self, preferred: list[RecordLocation]) -> None:
        seen = preferred[-1]
        told = [
            one.source for one in self._retractions.select("WHERE replaced_by = ?", seen.source)
        ]
        due = Counter(each.replaces for each in preferred if each.replaces is not None)
        for replaced, times in due.items():
            if (told.count(replaced) if replaced else len(told)) < times:
                detail = f"replaced {replaced or 'an event'}, but no retraction says so"
                self._lacks_retraction(seen, detail)

    def _check_promoted(self, group: list[RecordLocation]) -> None:
        """A duplicate may reach clean once. Any event may come back each time it was replaced."""
        seen, gaps = group[-1], self._gaps
        published = [each for each in group if each.role in ORIGINALS]
        told = list(self._retractions.select("WHERE source = ?", seen.source))
        lifts = sum(one.replaced_by is None for one in told)
        replacing = self._locations.select("WHERE replaces = ?", seen.source)
        replaced = max(len(told) - lifts, len(list(replacing)))
        # Compaction may have taken the preferred copy, and then only a retraction tells of it.
        prefers = self._run.settings.of_scope(seen.scope).prefer
        unknown = (self._retractions.gap or self._tagging(seen)) if prefers else None
        if len(published) > 1 + lifts and gaps.rereads(seen):
            self._report.skip("rewind", seen.source)
        elif len(published) > 1 + replaced:
            self._fault("doubled", seen.source, f"is in {listed(published)}", unknown)
        elif len(published) > 1 + lifts:
            self._lacks_retraction(seen, "was promoted, but its retraction was not lifted")
        elif not replaced and all(each.role in ("input", "promoted") for each in group):
            cause = gaps.from_output("duplicates", seen) or unknown
            self._fault("missing", seen.source, "was promoted, but is not in duplicates", cause)

    def _check_retraction(self, one: SeenRetraction, was_retracted: bool) -> None:
        """Its cause is a record of clean: the preferred copy, or the event's own promotion."""
        source = one.replaced_by or one.source
        group = self._locations.of(*parse_source(source))
        if group and not self._is_judged(group[-1]):
            return
        if was_retracted == (one.replaced_by is not None):
            detail = "retracts it again" if was_retracted else "lifts nothing"
            cause = self._repetition(one) or (None if was_retracted else self._retractions.gap)
            self._fault("retraction", one.source, f"{one.location} {detail}", cause)
        elif one.early and not any(_accounts_for(one, seen) for seen in group):
            what = f"{source} replaced it" if one.replaced_by else "it was promoted"
            detail = f"{one.location} says that {what}, and clean does not"
            self._fault("retraction", one.source, detail, self._gone_from_clean(source, group))

    def _repetition(self, one: SeenRetraction) -> Cause | None:
        if self._gaps.extent.earlier_runs:  # whose input may have had the same name
            return "earlier_run"
        sources = filter(None, (one.source, one.replaced_by))
        seen = (each for source in sources for each in self._locations.of(*parse_source(source)))
        return "rewind" if any(map(self._gaps.rereads, seen)) else None

    def _gone_from_clean(self, source: str, group: list[RecordLocation]) -> Cause | None:
        gaps, (partition, offset) = self._gaps, parse_source(source)
        if partition.rpartition(":")[0] in gaps.extent.other_inputs:
            return "other_input"
        if not group:
            return gaps.from_clean_unseen(partition, offset)
        in_order = not (self._run.table or gaps.rereads(group[-1]))
        return gaps.from_output("clean", group[-1], in_order)

    def _lacks_retraction(self, seen: RecordLocation, detail: str) -> None:
        if self._run.settings.of_scope(seen.scope).mode != "tag":
            cause = self._retractions.gap or self._tagging(seen)
            self._fault("retraction", seen.source, detail, cause)

    def _tagging(self, seen: RecordLocation) -> Cause | None:
        """A scope in the mode tag has no retractions, and lineage does not say when that ended."""
        is_now = self._run.settings.of_scope(seen.scope).mode == "tag"
        return "tag" if is_now or seen.scope in self._tagged_scopes else None

    @cached_property
    def _tagged_scopes(self) -> set[str | None]:
        return {
            seen.scope for seen in self._locations.select("WHERE role = 'tagged' GROUP BY scope")
        }

    def _is_judged(self, seen: RecordLocation) -> bool:
        return self._run.judged(seen.shard, seen.partition, seen.offset)

    def _fault(self, kind: Breach, source: str, detail: str, cause: Cause | None) -> None:
        if cause:
            self._report.skip(cause, source)
        else:
            self._report.breach(kind, source, detail)


def _accounts_for(one: SeenRetraction, seen: RecordLocation) -> bool:
    if one.replaced_by is None:
        return seen.role == "promoted" or seen.replaces is not None
    return seen.silent or seen.replaces in (one.source, "")
