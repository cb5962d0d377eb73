"""Every change to the file. Positions are committed with the rows that were read up to them."""

import sqlite3
from collections import Counter
from collections.abc import Collection, Iterable, Mapping

from msgspec.structs import astuple, replace

from firstcopy.review.index import search
from firstcopy.review.index.database import fact, set_fact, stored_content
from firstcopy.review.index.rows import NUMBER_MASK, Content, Row, merged
from firstcopy.review.index.search import Facet

Positions = dict[str, int | str]  # how far each partition or file has been read
Arrival = tuple[Row, Content]  # the row's key has its second, and no number yet

PUT_ROW = f"INSERT OR REPLACE INTO events VALUES ({','.join('?' * len(Row.__struct_fields__))})"
PUT_POSITION = """INSERT INTO positions VALUES (?1, ?2)
    ON CONFLICT DO UPDATE SET position = ?2 WHERE position != ?2"""
TALLY = """INSERT INTO tallies VALUES (?, ?, ?, ?)
    ON CONFLICT DO UPDATE SET count = count + excluded.count"""


class OutdatedError(Exception):
    """What the file holds was read from other outputs, or with other settings."""


class Writer:
    """Nothing is seen by readers, or survives a crash, until `commit`."""

    def __init__(self, database: sqlite3.Connection) -> None:
        self.database = database
        # Facets and words by key, which enter or leave the search index at the next commit.
        self._unindexed: dict[int, tuple[str, str]] = {}
        self._delisted: dict[int, tuple[str, str]] = {}
        self._tallies: Counter[tuple[Facet, ...]] = Counter()
        self._number = 0

    def resume(self, identity: str) -> Positions:
        """Forgets what was not committed. Raises OutdatedError."""
        self.database.rollback()
        if fact(self.database, "identity") not in (identity, None):
            raise OutdatedError
        set_fact(self.database, "identity", identity)
        self._unindexed.clear()
        self._delisted.clear()
        self._tallies.clear()
        self._number = int(fact(self.database, "number") or 0)
        positions = dict(self.database.execute("SELECT * FROM positions"))
        self.database.execute("BEGIN")
        return positions

    def commit(self, positions: Mapping[str, int | str]) -> None:
        database = self.database
        self._index()
        for facets, count in self._tallies.items():
            shelf = facets[0][1]
            database.executemany(TALLY, [(shelf, *facet, count) for facet in facets])
        if any(count < 0 for count in self._tallies.values()):
            database.execute("DELETE FROM tallies WHERE count = 0")
        self._tallies.clear()
        database.executemany(PUT_POSITION, positions.items())
        set_fact(database, "number", self._number)
        database.execute("COMMIT")
        if fact(database, "purge_due"):
            self._purge()
        database.execute("BEGIN")

    def add(self, arrivals: Collection[Arrival]) -> None:
        sources = [row.source for row, _ in arrivals]
        asked = f"SELECT * FROM events WHERE source IN ({','.join('?' * len(sources))})"
        known = {row.source: row for row in self.rows(asked, *sources)}
        new: dict[str, Arrival] = {}
        for row, content in arrivals:
            if earlier := known.get(row.source):
                known[row.source] = self._change(earlier, merged(earlier, row))
            elif row.source in new:
                new[row.source] = merged(new[row.source][0], row), content
            else:
                new[row.source] = row, content
        self._insert(new.values())

    def _insert(self, arrivals: Iterable[Arrival]) -> None:
        rows, contents = [], []
        for row, content in arrivals:
            self._number = (self._number + 1) & NUMBER_MASK
            row.key |= self._number
            if row.erased:
                content = Content()
            rows.append(astuple(row))
            contents.append((self._number, content.title, content.text, content.link))
            self._enlist(row, content)
        self.database.executemany(PUT_ROW, rows)
        self.database.executemany("INSERT OR REPLACE INTO contents VALUES (?,?,?,?)", contents)

    def remove(self, rows: list[Row]) -> None:
        for row in rows:
            self._delist(row, stored_content(self.database, row))
        self.database.executemany("DELETE FROM events WHERE key = ?", [(r.key,) for r in rows])
        numbers = [(row.number,) for row in rows]
        self.database.executemany("DELETE FROM contents WHERE number = ?", numbers)
        # Left to itself, the search index would come to hold several times more dead than live.
        removed = int(fact(self.database, "removed") or 0) + len(rows)
        if removed > self.total():
            removed = 0
            set_fact(self.database, "purge_due", "index")
        set_fact(self.database, "removed", removed)

    def total(self) -> int:
        """The events, as of the last commit."""
        asked = "SELECT total(count) FROM tallies WHERE facet = 'shelf'"
        return int(self.database.execute(asked).fetchone()[0])

    def erase(self, row: Row) -> None:
        self._change(row, replace(row, erased=True))

    def restore(self, row: Row, content: Content) -> None:
        self._change(row, replace(row, erased=False), content)

    def rows(self, query: str, *parameters: object) -> list[Row]:
        return [Row(*columns) for columns in self.database.execute(query, parameters)]

    def _change(self, old: Row, new: Row, restored: Content | None = None) -> Row:
        if new == old:
            return new
        content = stored_content(self.database, old)
        self._delist(old, content)
        if new.erased != old.erased:
            content = restored or Content()
            rewrite = "UPDATE contents SET title = ?, text = ?, link = ? WHERE number = ?"
            self.database.execute(rewrite, (*astuple(content), old.number))
            if new.erased:
                set_fact(self.database, "purge_due", "index")
        self.database.execute(PUT_ROW, astuple(new))
        self._enlist(new, content)
        return new

    def _enlist(self, row: Row, content: Content) -> None:
        facets = search.facets_of(row)
        self._tallies[facets] += 1
        self._unindexed[row.key] = search.facet_tokens(facets), search.words_of(row, content)

    def _delist(self, row: Row, content: Content) -> None:
        facets = search.facets_of(row)
        self._tallies[facets] -= 1
        if not self._unindexed.pop(row.key, None):
            self._delisted[row.key] = search.facet_tokens(facets), search.words_of(row, content)

    def _index(self) -> None:
        """In the order of keys, since FTS5 starts a new segment at each step back."""
        delete = "INSERT INTO search (search, rowid, facets, words) VALUES ('delete', ?, ?, ?)"
        insert = "INSERT INTO search (rowid, facets, words) VALUES (?, ?, ?)"
        for statement, waiting in ((delete, self._delisted), (insert, self._unindexed)):
            self.database.executemany(statement, ((key, *waiting[key]) for key in sorted(waiting)))
            waiting.clear()

    def _purge(self) -> None:
        """Deleted words stay in the search index until it is rewritten, and in the log."""
        if fact(self.database, "purge_due") == "index":
            self.database.execute("INSERT INTO search (search) VALUES ('optimize')")
            set_fact(self.database, "purge_due", "log")
        # A reader can hold the log. The next commit then tries again.
        if not self.database.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]:
            set_fact(self.database, "purge_due", "")
