"""Checks each duplicate, linked event and preferred copy against the original that it names."""

from contextlib import suppress
from functools import cached_property
from typing import NamedTuple

from msgspec import msgpack

from firstcopy.events.model import parse_source
from firstcopy.lineage.audit.gaps import Gaps
from firstcopy.lineage.audit.record_locations import (
    ORIGINALS,
    RecordLocation,
    RecordLocations,
    is_link,
)
from firstcopy.lineage.audit.report import AuditReport, Breach, Cause, Orphan
from firstcopy.lineage.distinct import differ
from firstcopy.lineage.reader.base import RunReader
from firstcopy.lineage.similarity import SimilarityMeter

TOLERANCE = 0.0001 + 1e-9  # lineage has four decimals
LEAST_THRESHOLD = 0.5
PAIRS = """
SELECT partition, offset, original, lineage,
    pairs.id, pairs.scope, pairs.title, pairs.text, pairs.fields,
    originals.id, originals.scope, originals.title, originals.text, originals.fields
FROM pairs LEFT JOIN originals ON source = original WHERE offset >= 0 ORDER BY pairs.rowid
"""
PROMOTED = """
SELECT partition || ':' || offset, original FROM pairs JOIN locations USING (partition, offset)
WHERE role = 'promoted' AND original IS NOT replaces
"""
# The preferred copies in whose place the event that they had replaced came back.
GAVE_WAY = """
SELECT partition || ':' || offset FROM locations
WHERE replaces IN (SELECT partition || ':' || offset FROM locations WHERE role = 'promoted')
"""


class PairSide(NamedTuple):
    id: str | None
    scope: str | None
    title: str
    text: str
    distinct: bytes


class AuditedPair(NamedTuple):
    seen: RecordLocation  # the one that names an original
    lineage: dict[str, str]
    copy: PairSide
    original_source: str
    original: PairSide | None  # None if neither the input nor clean holds it
    original_seen: list[RecordLocation]


class Fault(NamedTuple):
    kind: Breach
    detail: str


class PairCheck:
    def __init__(
        self, run: RunReader, locations: RecordLocations, gaps: Gaps, report: AuditReport
    ) -> None:
        self._run = run
        self._locations = locations
        self._gaps = gaps
        self._report = report
        self._measure = SimilarityMeter(run.settings)

    def check(self) -> None:
        for partition, offset, source, lineage, *sides in self._locations.database.execute(PAIRS):
            seen = self._locations.of(partition, offset)[-1]
            if self._locations.is_checked(seen) and self._run.judged(seen.shard, partition, offset):
                copy, lineage = PairSide(*sides[:5]), msgpack.decode(lineage)
                original = None if sides[-1] is None else PairSide(*sides[5:])
                original_seen = self._locations.of(*parse_source(source))
                self._check(AuditedPair(seen, lineage, copy, source, original, original_seen))

    def _check(self, pair: AuditedPair) -> None:
        blocked = pair.lineage.get("match") == "blocked"
        linked, counts = is_link(pair.lineage), self._report.counts
        counts["blocked"] += blocked
        counts["linked"] += linked
        sound = self._taken_down(pair) if blocked else self._in_clean(pair)
        score = (
            self._relates(pair) if "relation" in pair.lineage else self._recomputes(pair, blocked)
        )
        # A release comes out of turn, and a block holds for what is judged again.
        in_turn = not blocked and pair.lineage.get("reason") != "released"
        in_turn &= pair.lineage.get("keep", "first") == "first"  # or else they went by rank
        preferred = pair.lineage.get("reason") == "preferred"
        in_turn &= not (preferred and self._run.table)  # it may have been promoted
        results = [sound, self._belongs(pair, in_turn), score, self._same_story(pair)]
        if pair.original and not blocked and differ(pair.copy.distinct, pair.original.distinct):
            results.append("distinct")
        fault = next((result for result in results if isinstance(result, Fault)), None)
        if fault and fault.kind != "block" and self._of_an_earlier_run(pair):
            self._report.skip("earlier_run", pair.seen.source)
        elif fault:
            self._report.breach(fault.kind, pair.seen.source, fault.detail)
        else:
            if cause := next((result for result in results if isinstance(result, str)), None):
                self._report.skip(cause, pair.seen.source)
            if not (linked or preferred):
                counts["similarities"] += bool(pair.original) and score != "scheme"
                if not (blocked or sound == "seeded"):
                    self._check_deletion(pair)

    def _of_an_earlier_run(self, pair: AuditedPair) -> bool:
        """Its input may have had the name of this one's, and then only an id tells them apart."""
        named = pair.lineage.get("original_id")
        return self._gaps.extent.earlier_runs and (
            pair.original is None or pair.original.id is None or pair.original.id != named
        )

    def _taken_down(self, pair: AuditedPair) -> Fault | None:
        """What it names need not be in clean, nor have come first."""
        if pair.original_source in map(self._run.spelled, self._report.actions.ever_blocked):
            return None
        return Fault("block", f"it is marked as blocked, but nobody blocked {pair.original_source}")

    def _in_clean(self, pair: AuditedPair) -> Fault | Cause | None:
        source, gaps = pair.original_source, self._gaps
        partition, offset = parse_source(source)
        if offset < 0:
            return Fault("original", "names no original")
        if any(seen.role in ORIGINALS for seen in pair.original_seen):
            return None
        if self._was_tagged_and_released(pair):
            return None
        if not pair.original_seen:
            if self._report.actions.is_seeded(source):
                return "seeded"
            was_there = offset < gaps.extent.input_ends.get(partition, 0)
            cause = gaps.from_clean_unseen(partition, offset) if was_there else None
            return cause or Fault("original", f"its original {source} is in no input or output")
        seen = pair.original_seen[-1]
        # On a compacted input it may have been promoted.
        in_order = not (gaps.rereads(seen) or source in gaps.extent.released or self._run.table)
        if in_order and any(each.role != "input" for each in pair.original_seen):
            return Fault("original", f"its original {source} was not kept")
        cause = gaps.from_output("clean", seen, in_order)
        return cause or Fault("original", f"its original {source} is not in clean")

    def _was_tagged_and_released(self, pair: AuditedPair) -> bool:
        """Then its original is not published again, and only the record of actions tells."""
        tagged = any(seen.role == "tagged" for seen in pair.original_seen)
        return tagged and pair.original_source in self._released

    @cached_property
    def _released(self) -> set[str]:
        return {self._run.spelled(one.source) for one in self._report.actions.released}

    def _belongs(self, pair: AuditedPair, in_turn: bool) -> Fault | None:
        """The lineage is about these two events, and they could have been compared."""
        seen, original, source = pair.seen, pair.original, pair.original_source
        if pair.copy.id is not None and pair.lineage.get("id") != pair.copy.id:
            return Fault("altered", f"its lineage has another id than {pair.copy.id}")
        if original is None:
            return None
        if original.id is not None and pair.lineage.get("original_id") != original.id:
            return Fault("original", f"its lineage has another id than {original.id} for {source}")
        if original.scope != pair.copy.scope:
            return Fault("original", f"its original {source} is in another scope")
        partition, offset = parse_source(source)
        seen_before = not in_turn or self._gaps.rereads(seen) or self._gaps.extent.earlier_runs
        if partition == seen.partition and offset > seen.offset and not seen_before:
            return Fault("original", f"its original {source} came after it")
        return None

    def _recomputes(self, pair: AuditedPair, blocked: bool) -> Fault | Cause | None:
        if pair.original is None:
            return None
        try:
            stated, threshold = float(pair.lineage["similarity"]), float(pair.lineage["threshold"])
            sides = pair.copy, pair.original
            measured = self._measure.similarities(pair.lineage["scheme"], [sides])
        except (KeyError, ValueError):
            return Fault(
                "similarity", "its lineage lacks a readable similarity, threshold or scheme"
            )
        if measured is None:
            return "scheme"
        [found] = measured
        to_original = f"its similarity to {pair.original_source} is {found:.4f}"
        if not abs(found - stated) <= TOLERANCE:
            return Fault("similarity", f"{to_original}, not {stated}")
        if blocked:
            return None  # an edit or an excerpt is blocked however little it resembles
        if not found + 1e-9 >= max(threshold, LEAST_THRESHOLD):
            return Fault("similarity", f"{to_original}, which is below the threshold")
        [least] = self._run.settings.by_scope("threshold", [pair.copy.scope])
        return "threshold" if found + 1e-9 < least else None

    def _relates(self, pair: AuditedPair) -> Fault | None:
        relation, source = pair.lineage["relation"], pair.original_source
        if "match" in pair.lineage and relation == "extension":
            return Fault("story", f"it was set aside, though it extends {source}")
        if pair.original is None:
            return None
        stated = pair.lineage.get("similarity")
        for found, score in self._measure.relations(pair.copy, pair.original):
            with suppress(ValueError):
                if found == relation and abs(score - float(stated or "")) <= TOLERANCE:
                    return None
        return Fault("similarity", f"it is no {relation} of {source} with a score of {stated}")

    def _same_story(self, pair: AuditedPair) -> Fault | None:
        story = pair.lineage.get("story")
        theirs = {seen.story for seen in pair.original_seen if seen.output == "clean"}
        # It may have been blocked before it had a story, or kept before stories were on.
        if story in (None, *theirs) or theirs <= {None} or pair.lineage.get("match") == "blocked":
            return None
        promoted = any(seen.role == "promoted" for seen in pair.original_seen)  # to a new story
        if promoted or self._was_tagged_and_released(pair):
            return None
        return Fault("story", f"its story is {story}, and that of {pair.original_source} is not")

    def _check_deletion(self, pair: AuditedPair) -> None:
        """Only that of its original promotes a duplicate. It leaves the others as orphans."""
        name, source = pair.lineage.get("original_id", ""), pair.seen.source
        tombstones = list(self._locations.select("WHERE tombstone AND id = ?", name))
        if (source, pair.original_source) in self._promoted:
            still_there = {"input", "clean"} <= {e.output or "input" for e in pair.original_seen}
            is_resend = pair.copy.id == name  # which is promoted in place of its replaced original
            has_cause = tombstones or self._gaps.rereads(pair.seen) or is_resend
            if still_there and not has_cause:
                detail = f"was promoted, though nothing deleted its original {pair.original_source}"
                self._report.breach("doubled", source, detail)
        elif source not in self._gaps.extent.released and not self._has_successor(pair):
            self._report_if_orphan(pair, name, tombstones)

    def _has_successor(self, pair: AuditedPair) -> bool:
        """Whether a preferred or a promoted copy has taken its original's place."""
        replacing = self._locations.select("WHERE replaces = ?", pair.original_source)
        return pair.original_source in self._succeeded or any(replacing)

    @cached_property
    def _promoted(self) -> set[tuple[str, str]]:
        """The sources of duplicates, each with its original's."""
        return set(self._locations.database.execute(PROMOTED)) if self._run.table else set()

    @cached_property
    def _succeeded(self) -> set[str]:
        gave_way = self._locations.database.execute(GAVE_WAY) if self._run.table else ()
        return {original for _, original in self._promoted} | {source for (source,) in gave_way}

    def _report_if_orphan(
        self, pair: AuditedPair, name: str, tombstones: list[RecordLocation]
    ) -> None:
        deleted_by = next((each.source for each in tombstones if self._deletes(each, pair)), None)
        if deleted_by or (self._run.table and not self._has_id(name)):
            self._report.orphan(
                Orphan(
                    source=pair.seen.source,
                    id=pair.lineage.get("id", ""),
                    original_source=pair.original_source,
                    original_id=name,
                    deleted_by=deleted_by,
                )
            )

    def _deletes(self, tombstone: RecordLocation, pair: AuditedPair) -> bool:
        if not self._run.table and tombstone.scope not in (None, pair.copy.scope):
            return False
        partition, offset = parse_source(pair.original_source)
        if tombstone.partition == partition:
            return tombstone.offset > offset
        since = pair.original_seen[-1] if pair.original_seen else pair.seen
        return (tombstone.timestamp or 0) >= (since.timestamp or 0)

    def _has_id(self, name: str) -> bool:
        """Whether anything is left under this id in a compacted clean topic."""
        state = self._gaps.extent.outputs["clean"]
        if not state.compacted or any(state.starts.values()):
            return True
        return any(self._by_id.select("WHERE output = 'clean' AND id = ?", name))

    @cached_property
    def _by_id(self) -> RecordLocations:
        self._locations.database.execute("CREATE INDEX by_id ON locations (id, output)")
        return self._locations
