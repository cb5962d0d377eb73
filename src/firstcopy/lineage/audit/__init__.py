"""`firstcopy audit`: is each record accounted for, and is each duplicate what it is said to be?"""

from contextlib import closing

from firstcopy.lineage.audit.gaps import Gaps
from firstcopy.lineage.audit.one_pass import check_in_one_pass
from firstcopy.lineage.audit.pairs import PairCheck
from firstcopy.lineage.audit.record_locations import RecordLocations
from firstcopy.lineage.audit.records import RecordCheck
from firstcopy.lineage.audit.replacements import ReplacementCheck, Retractions
from firstcopy.lineage.audit.report import AuditReport
from firstcopy.lineage.reader.base import RunReader
from firstcopy.lineage.reader.files import FileRunReader


def audit(run: RunReader, limit: int) -> AuditReport:
    """Everything is counted; of each kind of finding, the first `limit` are listed."""
    run.begin_audit()
    rest = check_in_one_pass(run) if isinstance(run, FileRunReader) else None
    selection = run.select(rest.sources | rest.originals) if rest else run
    with closing(RecordLocations(run, selection, rest.sources if rest else None)) as locations:
        retractions = Retractions(run, locations)
        if prefers := any(run.settings.in_any_scope("prefer")):
            retractions.read(early=True)
        locations.collect()
        if prefers or any(locations.select("WHERE replaces IS NOT NULL")):
            retractions.read(early=False)
        extent = run.extent()
        gaps = Gaps(extent, locations, run.table)
        trimmed = {name: start for name, start in extent.input_starts.items() if start}
        report = AuditReport(limit, extent.lag, trimmed, run.table, run.actions())
        report.counts.update(rest.passed if rest else {})
        RecordCheck(run, locations, gaps, report).check()
        PairCheck(run, locations, gaps, report).check()
        ReplacementCheck(run, locations, retractions, gaps, report).check()
    return report
