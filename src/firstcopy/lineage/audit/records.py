"""Checks that each input record is in exactly one output, unchanged and in order."""

from firstcopy.lineage.audit.gaps import Gaps
from firstcopy.lineage.audit.record_locations import RecordLocation, RecordLocations, Role
from firstcopy.lineage.audit.report import AuditReport, Cause
from firstcopy.lineage.reader.base import RunReader

VERDICTS: tuple[Role, ...] = ("kept", "duplicate", "dead_letter")
LOCATIONS_NAMED = 4
STEPS_BACK = """
SELECT partition, offset, place, position, previous FROM (
    SELECT partition, offset, place, position,
        lag(offset) OVER (PARTITION BY place, partition, shard ORDER BY position) AS previous
    FROM locations WHERE role IN ('kept', 'tagged', 'duplicate') AND offset >= 0
        AND NOT (? AND replaces IS NOT NULL)
) WHERE offset < previous
"""


class RecordCheck:
    def __init__(
        self, run: RunReader, locations: RecordLocations, gaps: Gaps, report: AuditReport
    ) -> None:
        self._run = run
        self._locations = locations
        self._gaps = gaps
        self._report = report

    def check(self) -> None:
        for stray in self._locations.select("WHERE offset < 0"):
            self._report.breach("invented", stray.location, "matches no record of the input")
        for group in self._locations.by_source():
            arrived = next((seen for seen in group if seen.role == "input"), None)
            self._check_source(arrived, [seen for seen in group if seen.role != "input"])
        self._check_order()

    def _check_source(self, arrived: RecordLocation | None, outputs: list[RecordLocation]) -> None:
        seen = arrived or outputs[0]
        if arrived is None and not self._was_in_input(outputs):
            return
        if not self._run.judged(seen.shard, seen.partition, seen.offset):
            if outputs:
                self._report.skip("uncommitted", seen.source)
            return
        self._check_once(seen, outputs)
        self._check_present(seen, outputs)
        self._check_release(seen, outputs)
        if arrived:
            self._count(outputs)
            for output in outputs:
                self._check_unchanged(arrived, output)

    def _check_unchanged(self, arrived: RecordLocation, output: RecordLocation) -> None:
        if parts := self._changes(arrived, output):
            detail = f"{output.location} has another {' and '.join(parts)} than the input"
            self._report.breach("altered", arrived.source, detail)
        elif output.role == "dead_letter" and not arrived.may_be_dead:
            self._report.skip("readable", arrived.source)

    def _was_in_input(self, outputs: list[RecordLocation]) -> bool:
        seen, extent = outputs[0], self._gaps.extent
        if seen.offset < extent.input_ends.get(seen.partition, 0):
            if not self._run.judged(seen.shard, seen.partition, seen.offset):
                return True
            if cause := self._gaps.from_input(seen.partition, seen.offset):
                self._report.skip(cause, seen.source)
                return True
        if seen.partition.rpartition(":")[0] in extent.other_inputs:
            self._report.skip("other_input", seen.source)
        else:
            detail = f"is in {listed(outputs)}, but not in the input"
            self._report.breach("invented", seen.source, detail)
        return False

    def _check_once(self, seen: RecordLocation, outputs: list[RecordLocation]) -> None:
        if len(outputs) < 2:
            return
        readings = _readings(outputs)
        released = sum(each.role == "released" for each in outputs)
        if readings > 1 + self._gaps.rereads(seen) or released > 1:
            self._report.breach("doubled", seen.source, f"is in {listed(outputs)}")
        elif readings > 1:
            self._report.skip("rewind", seen.source)

    def _check_present(self, seen: RecordLocation, outputs: list[RecordLocation]) -> None:
        roles, gaps = {each.role for each in outputs}, self._gaps
        if not outputs:
            self._absent(seen, gaps.from_any_output(seen), "is in no output")
        elif "promoted" in roles:
            return  # see replacements.py
        elif roles.isdisjoint(VERDICTS):
            detail = f"is in clean as a duplicate's copy ({listed(outputs)}), not in duplicates"
            self._absent(seen, gaps.from_output("duplicates", seen), detail)
        elif "tagged" not in roles and any(e.role == "duplicate" and e.tagging for e in outputs):
            self._absent(seen, gaps.from_output("clean", seen), "was tagged, but is not in clean")

    def _check_release(self, seen: RecordLocation, outputs: list[RecordLocation]) -> None:
        extent = self._gaps.extent
        if released := [each for each in outputs if each.role == "released"]:
            if seen.source not in extent.released:
                detail = f"{released[0].location} is marked as released, but no owner released it"
                self._report.breach("release", seen.source, detail)
        elif extent.releases_due and seen.source in extent.releases_due:
            cause = self._gaps.from_output("clean", seen, in_order=False)
            self._absent(seen, cause, "was released, but is not in clean")

    def _absent(self, seen: RecordLocation, cause: Cause | None, detail: str) -> None:
        if cause:
            self._report.skip(cause, seen.source)
        else:
            self._report.breach("missing", seen.source, detail)

    def _count(self, outputs: list[RecordLocation]) -> None:
        counts = self._report.counts
        counts["records"] += 1
        counts["released"] += any(each.role == "released" for each in outputs)
        counts["promoted"] += any(each.role == "promoted" for each in outputs)
        counts["preferred"] += any(each.replaces is not None for each in outputs)
        # After a rewind a record can have two verdicts. It is counted under one.
        verdicts = (each for each in outputs if each.role in (*VERDICTS, "promoted"))
        if output := next((each.output for each in verdicts), None):
            counts[output] += 1

    def _changes(self, arrived: RecordLocation, output: RecordLocation) -> list[str]:
        if output.output is None or output.value is None:  # it only points to its record
            return []
        state, letter = self._gaps.extent.outputs[output.output], output.role == "dead_letter"
        parts = ["value"] if output.value != arrived.value else []
        given_a_key = letter and state.compacted and arrived.key is None
        if output.envelope != arrived.envelope and not given_a_key:
            parts.append("key" if output.key != arrived.key else "header")
        # A timestamp of 0 cannot be written, and a dead letter may have had one that was refused.
        kept = arrived.timestamp and not (letter or state.stamps_records)
        if kept and output.timestamp != arrived.timestamp:
            parts.append("timestamp")
        return parts

    def _check_order(self) -> None:
        # On a compacted input, a preferred copy may be a promoted one, which comes out of turn.
        steps_back = self._locations.database.execute(STEPS_BACK, (self._run.table,))
        for partition, offset, place, position, previous in steps_back:
            group = self._locations.of(partition, offset)
            seen = group[-1]
            judged = self._run.judged(seen.shard, partition, offset)
            # A double is out of order too, and has been reported.
            if judged and _readings(group) < 2 and not self._gaps.rereads(seen):
                detail = f"{place}:{position} comes after {partition}:{previous}"
                self._report.breach("reordered", seen.source, detail)


def _readings(locations: list[RecordLocation]) -> int:
    """How often a record must have been judged, to be in all these places."""
    roles = [each.role for each in locations]
    untagged = sum(each.role == "duplicate" and not each.tagging for each in locations)
    in_clean = roles.count("kept") + roles.count("tagged")
    return max(sum(map(roles.count, VERDICTS)), in_clean + untagged)


def listed(outputs: list[RecordLocation]) -> str:
    named = ", ".join(each.location for each in outputs[:LOCATIONS_NAMED])
    more = len(outputs) - LOCATIONS_NAMED
    return f"{named} and {more:,} more" if more > 0 else named
