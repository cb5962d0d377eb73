"""Keeps the file to the window, by the events' own times."""

from collections.abc import Iterator

from firstcopy.web.review.index.rows import NUMBER_BITS, first_key, time_of
from firstcopy.web.review.index.writer import IndexWriter

ROWS_A_STEP = 4000
MOST_OUTLIERS = 1000

# Dead letters, deletes and times in the future tell nothing of how far the stream has come.
NEWEST = f"""
    SELECT key FROM events WHERE story IS NOT NULL AND time / 1000 <= key >> {NUMBER_BITS}
    ORDER BY key DESC LIMIT 1 OFFSET ?"""
EXPIRED = f"""
    SELECT * FROM events AS old WHERE key > ?1 AND key < ?2 AND (key < ?3 OR NOT EXISTS (
        SELECT 1 FROM events WHERE original_source = old.source AND key >= ?2))
    ORDER BY key LIMIT {ROWS_A_STEP}"""


def sweep(writer: IndexWriter, window: int, caught_up: bool) -> Iterator[bool]:
    """Removes what has left the window, a step at a time.

    An original stays while an event in the window names it, which is one more window at most.
    Until all has been read, such an event may yet come.
    """
    outliers = min(writer.total() // 100, MOST_OUTLIERS)
    if not (newest := writer.database.execute(NEWEST, (outliers,)).fetchone()):
        return
    edge, far_edge = (first_key(time_of(newest[0]) - windows * window) for windows in (1, 2))
    after = -1
    while rows := writer.rows(EXPIRED, after, edge if caught_up else far_edge, far_edge):
        writer.remove(rows)
        after = rows[-1].key
        yield True
