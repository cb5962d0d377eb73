"""The full-text index, in parts of a bounded size. Each part is an FTS5 table.

FTS5 only marks a word as deleted, and its `optimize` does not always remove it. So a part that held
an erased text is dropped and written again, which takes as long in a large file as in a small one.
"""

import sqlite3
from collections import defaultdict
from collections.abc import Iterable

from firstcopy.web.review.index.rows import Row, StoredContent
from firstcopy.web.review.index.search import entry_of

PART_CHARACTERS = 32 * 2**20
# A part is also written again once it has lost this share of its events.
MOST_REMOVED = 0.7

TABLE = """CREATE VIRTUAL TABLE search_{} USING fts5(facets, words, content='', columnsize=0,
    tokenize="unicode61 remove_diacritics 0 categories 'L* N* M*'")"""
# Larger segments, merged more at a time, so that each word is written fewer times.
TUNING = (("hashsize", 16 * 2**20), ("automerge", 8))
INSERT = "INSERT INTO search_{0} (rowid, facets, words) VALUES (?, ?, ?)"
DELETE = "INSERT INTO search_{0} (search_{0}, rowid, facets, words) VALUES ('delete', ?, ?, ?)"
# An event that was removed stays in its part for a while, so the join leaves it out.
MATCH = """SELECT key FROM search_{0} CROSS JOIN events ON key = search_{0}.rowid
    WHERE search_{0} MATCH ? AND search_{0}.rowid >= ? AND search_{0}.rowid < ?
    ORDER BY search_{0}.rowid DESC LIMIT ?"""
EVENTS_OF_PART = """SELECT events.*, title, text, link FROM contents CROSS JOIN events USING (key)
    WHERE part = ? ORDER BY contents.key"""
GROWN = """UPDATE parts SET events = events + ?, characters = characters + ?,
    newest = max(newest, ?) WHERE part = ?"""

Entries = dict[int, tuple[str, str]]  # facets and words, by key


def matching(database: sqlite3.Connection, query: str, keys: range, limit: int) -> list[int]:
    """The greatest of these keys that match, in falling order."""
    found: list[int] = []
    start = keys.start
    parts = database.execute("SELECT part, newest FROM parts ORDER BY newest DESC").fetchall()
    for part, newest in parts:
        if newest < start:
            break
        more = database.execute(MATCH.format(part), (query, start, keys.stop, limit))
        found = sorted([*found, *(key for (key,) in more)], reverse=True)[:limit]
        if len(found) == limit:
            start = found[-1]
    return found


class FullText:
    """Writes the index. What enters or leaves it waits in memory until `flush`."""

    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database
        self._entering: dict[int, Entries] = defaultdict(dict)  # by part
        self._leaving: dict[int, Entries] = defaultdict(dict)

    def add(self, events: list[tuple[Row, StoredContent]]) -> int:
        """Gives the part that has them."""
        last = "SELECT part, characters FROM parts ORDER BY part DESC LIMIT 1"
        part, characters = self._database.execute(last).fetchone() or (0, PART_CHARACTERS)
        if characters >= PART_CHARACTERS:
            part += 1
            self._database.execute("INSERT INTO parts VALUES (?, 0, 0, 0, 0, 0)", (part,))
            # Makes SQLite free the buffer that it keeps for each table that it has written.
            self._database.execute("PRAGMA writable_schema = RESET")
            self._create(part)
        entries = {row.key: entry_of(row, content) for row, content in events}
        self._entering[part] |= entries
        characters = sum(len(facets) + len(words) for facets, words in entries.values())
        self._database.execute(GROWN, (len(entries), characters, max(entries), part))
        return int(part)

    def change(self, old: tuple[Row, StoredContent], new: tuple[Row, StoredContent]) -> None:
        row, before, after = new[0], entry_of(*old), entry_of(*new)
        part = self._part_of(row)
        if before != after:
            if row.key not in self._entering[part]:
                self._leaving[part][row.key] = before
            self._entering[part][row.key] = after
        if row.erased and not old[0].erased:
            # An event that has expired may have been a copy of this one.
            self._database.execute("UPDATE parts SET due = 1 WHERE part = ? OR removed", (part,))

    def remove(self, rows: Iterable[Row]) -> None:
        """Call it while their contents are still there."""
        removed = """UPDATE parts SET removed = removed + 1, due = due OR removed + 1 >= ? * events
            WHERE part = (SELECT part FROM contents WHERE number = ?)"""
        self._database.executemany(removed, [(MOST_REMOVED, row.number) for row in rows])

    def forget_removed(self) -> None:
        self._database.execute("UPDATE parts SET due = 1 WHERE removed")

    def flush(self) -> None:
        """In the order of keys, since FTS5 starts a new segment at each step back."""
        for statement, waiting in ((DELETE, self._leaving), (INSERT, self._entering)):
            for part, entries in waiting.items():
                ordered = ((key, *entries[key]) for key in sorted(entries))
                self._database.executemany(statement.format(part), ordered)
            waiting.clear()

    def due(self) -> list[int]:
        """The parts that must be written again."""
        return [part for (part,) in self._database.execute("SELECT part FROM parts WHERE due")]

    def rewrite(self, part: int) -> None:
        database = self._database
        database.execute(f"DROP TABLE search_{part}")
        count = "SELECT count(*) FROM contents WHERE part = ?"
        if not (events := database.execute(count, (part,)).fetchone()[0]):
            database.execute("DELETE FROM parts WHERE part = ?", (part,))
            return
        self._create(part)
        stored = database.execute(EVENTS_OF_PART, (part,))
        entries = (
            (each[0], *entry_of(Row(*each[:-3]), StoredContent(*each[-3:]))) for each in stored
        )
        database.executemany(INSERT.format(part), entries)
        rewritten = """UPDATE parts SET characters = characters * ?1 / events, events = ?1,
            removed = 0, due = 0 WHERE part = ?2"""
        database.execute(rewritten, (events, part))

    def _create(self, part: int) -> None:
        self._database.execute(TABLE.format(part))
        tune = f"INSERT INTO search_{part} (search_{part}, rank) VALUES (?, ?)"
        self._database.executemany(tune, TUNING)

    def _part_of(self, row: Row) -> int:
        asked = "SELECT part FROM contents WHERE number = ?"
        return int(self._database.execute(asked, (row.number,)).fetchone()[0])
