"""`firstcopy audit`: is each record accounted for, and is each duplicate what it is said to be?"""

from contextlib import closing

from firstcopy.tools.audit.gaps import Gaps
from firstcopy.tools.audit.pairs import PairCheck
from firstcopy.tools.audit.records import RecordCheck
from firstcopy.tools.audit.report import Report
from firstcopy.tools.audit.sightings import Sightings
from firstcopy.tools.run import Run


def audit(run: Run, limit: int) -> Report:
    """Everything is counted; of each kind of finding, the first `limit` are listed."""
    run.begin_audit()
    with closing(Sightings(run)) as sightings:
        sightings.collect()
        extent = run.extent()
        gaps = Gaps(extent, sightings, run.table)
        trimmed = {name: start for name, start in extent.input_starts.items() if start}
        report = Report(limit, extent.lag, trimmed, run.table, run.actions())
        RecordCheck(run, sightings, gaps, report).check()
        PairCheck(run, sightings, gaps, report).check()
    return report
