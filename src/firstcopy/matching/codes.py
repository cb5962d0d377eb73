"""Verdicts as the kernels write them: a row of integers for each event."""

from firstcopy.kernels.compiling import Int64s, routine

# In the order of `verdict.Reason`. WITHHELD is an `unchecked` that leaves its id's entry alone.
(
    NEW, ERROR, TOMBSTONE, UNCHECKED, RELEASED, REPLAY, REVISION, BOILERPLATE, DIFFERS, PREFERRED,
    PROMOTED, EXACT, NEAR, EXCERPT, REWRITE, BLOCKED, OVERLAP, WITHHELD,
) = range(18)  # fmt: skip
# The columns of a table of verdicts. The last two bound the event's tokens that show a difference.
REASON, ORIGINAL, SHARED_SHINGLES, DIFFERENCE, START, END, WIDTH = range(7)


@routine
def write_row(row: Int64s, reason: int, original: int, shared: int, difference: int) -> None:
    row[REASON], row[ORIGINAL], row[SHARED_SHINGLES] = reason, original, shared
    row[DIFFERENCE] = difference
