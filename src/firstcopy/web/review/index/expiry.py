"""Removes the events that have left their window."""

from collections.abc import Iterator, Mapping

from firstcopy.web.review.index.rows import NUMBER_BITS, first_key, time_of
from firstcopy.web.review.index.writer import IndexWriter

ROWS_A_STEP = 4000
MOST_OUTLIERS = 1000
# Dead letters, deletes and times in the future tell nothing of how far the stream has come.
NEWEST = f"""
    SELECT key FROM events WHERE story IS NOT NULL AND time / 1000 <= key >> {NUMBER_BITS}
    ORDER BY key DESC LIMIT 1 OFFSET ?"""
EXPIRED = """
    SELECT * FROM events AS old WHERE key > ?1 AND key < ?2 AND {} AND (key < ?3 OR NOT EXISTS (
        SELECT 1 FROM events WHERE original_source = old.source AND key >= ?2))
    ORDER BY key LIMIT ?4"""
SCOPES = "SELECT DISTINCT value FROM tallies WHERE scope = '' AND facet = 'scope'"


def sweep(
    writer: IndexWriter, window: int, own_windows: Mapping[str, int], caught_up: bool
) -> Iterator[bool]:
    """A step at a time. `own_windows` are those of the scopes that do not have the common one.

    An original stays while an event in the window names it, which is one more window at most.
    Until all has been read, such an event may yet come.
    """
    outliers = min(writer.total() // 100, MOST_OUTLIERS)
    if not (newest := writer.database.execute(NEWEST, (outliers,)).fetchone()):
        return
    # One scope at a time, or each sweep would pass over all that a long window holds.
    # An event that lacks its scope has None, and one of an input without scopes has "".
    named = [name for (name,) in writer.database.execute(SCOPES)] if own_windows else []
    expired = EXPIRED.format("scope IS ?5" if own_windows else "?5 IS NULL")
    for scope in (None, "", *named) if own_windows else [None]:
        length = own_windows.get(scope or "", window)
        edge, far_edge = (first_key(time_of(newest[0]) - times * length) for times in (1, 2))
        after, end = -1, edge if caught_up else far_edge
        while rows := writer.rows(expired, after, end, far_edge, ROWS_A_STEP, scope):
            writer.remove(rows)
            after = rows[-1].key
            yield True
