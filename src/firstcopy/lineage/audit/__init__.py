"""`firstcopy audit`: is each record accounted for, and is each duplicate what it is said to be?"""

import sqlite3
from contextlib import closing

from firstcopy.errors import DiskFullError
from firstcopy.lineage.audit.gaps import Gaps
from firstcopy.lineage.audit.pairs import PairCheck
from firstcopy.lineage.audit.records import RecordCheck
from firstcopy.lineage.audit.report import Report
from firstcopy.lineage.audit.sightings import Sightings
from firstcopy.lineage.run import Run


def audit(run: Run, limit: int) -> Report:
    """Everything is counted; of each kind of finding, the first `limit` are listed."""
    report = Report(limit)
    run.begin_audit()
    try:
        with closing(Sightings(run)) as sightings:
            sightings.collect()
            gaps = Gaps(run.extent(), sightings, run.table)
            RecordCheck(run, sightings, gaps, report).check()
            PairCheck(run, sightings, gaps, report).check()
    except sqlite3.OperationalError as error:
        if error.sqlite_errorcode & 0xFF not in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR):
            raise
        raise DiskFullError(
            f"cannot write the audit's temporary files: {error}. Set TMPDIR to a larger disk."
        ) from error
    return report
