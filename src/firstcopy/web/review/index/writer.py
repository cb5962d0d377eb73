"""Every change to the file. Positions are committed with the rows that were read up to them."""

import sqlite3
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping
from itertools import product, starmap

from msgspec.structs import astuple, replace

from firstcopy.lineage.reader.base import OutdatedError, Positions
from firstcopy.web.review.index.database import fact, set_fact, stored_content
from firstcopy.web.review.index.fulltext import FullText
from firstcopy.web.review.index.rows import (
    NUMBER_MASK,
    Row,
    StoredContent,
    merged,
)
from firstcopy.web.review.index.search import Facet, facets_of

RowWithContent = tuple[Row, StoredContent]  # the row's key has its second, and no number yet

PUT_ROW = f"INSERT OR REPLACE INTO events VALUES ({','.join('?' * len(Row.__struct_fields__))})"
PUT_POSITION = """INSERT INTO positions VALUES (?1, ?2)
    ON CONFLICT (place) DO UPDATE SET position = ?2 WHERE position != ?2"""
TALLY = """INSERT INTO tallies VALUES (?, ?, ?, ?, ?)
    ON CONFLICT (scope, category, facet, value) DO UPDATE SET count = count + excluded.count"""
DROP_TALLY = """DELETE FROM tallies
    WHERE scope = ? AND category = ? AND facet = ? AND value = ? AND count = 0"""
PUT_CONTENT = "INSERT OR REPLACE INTO contents VALUES (?, ?, ?, ?, ?, ?, ?)"
OF_SCOPE = "SELECT * FROM events WHERE scope = ? AND key > ? ORDER BY key LIMIT 4000"
SET_CONTENT = "UPDATE contents SET title = ?, text = ?, link = ?, links = ? WHERE number = ?"


class IndexWriter:
    """Nothing is seen by readers, or survives a crash, until `commit`."""

    def __init__(self, database: sqlite3.Connection) -> None:
        self.database = database
        self._fulltext = FullText(database)
        self._tallies: Counter[tuple[Facet, ...]] = Counter()
        self._number = 0

    def resume(self, identity: str) -> Positions:
        """Forgets what was not committed. Raises OutdatedError."""
        self.database.rollback()
        if fact(self.database, "identity") not in (identity, None):
            raise OutdatedError
        set_fact(self.database, "identity", identity)
        self._fulltext = FullText(self.database)
        self._tallies.clear()
        self._number = int(fact(self.database, "number") or 0)
        positions = dict(self.database.execute("SELECT * FROM positions"))
        self.database.execute("BEGIN")
        return positions

    def commit(self, positions: Mapping[str, int | str]) -> None:
        database = self.database
        self._fulltext.flush()
        self._flush_tallies()
        database.executemany(PUT_POSITION, positions.items())
        set_fact(database, "number", self._number)
        database.execute("COMMIT")
        self._purge()
        database.execute("BEGIN")

    def _flush_tallies(self) -> None:
        changes: Counter[tuple[str, ...]] = Counter()
        for facets, count in self._tallies.items():
            named = dict(facets)
            for scope, facet in product({"", named.get("scope", "")}, facets):
                changes[scope, named["category"], *facet] += count
        self.database.executemany(TALLY, [(*key, count) for key, count in changes.items() if count])
        self.database.executemany(DROP_TALLY, [key for key, count in changes.items() if count < 0])
        self._tallies.clear()

    def add(self, arrivals: Collection[RowWithContent]) -> None:
        sources = [row.source for row, _ in arrivals]
        asked = f"SELECT * FROM events WHERE source IN ({','.join('?' * len(sources))})"
        known = {row.source: row for row in self.rows(asked, *sources)}
        new: dict[str, RowWithContent] = {}
        for row, content in arrivals:
            if earlier := known.get(row.source):
                known[row.source] = self._change(earlier, merged(earlier, row))
            elif row.source in new:
                new[row.source] = merged(new[row.source][0], row), content
            else:
                new[row.source] = row, content
        if new:
            self._insert(list(new.values()))

    def _insert(self, arrivals: list[RowWithContent]) -> None:
        for row, _ in arrivals:
            self._number = (self._number + 1) & NUMBER_MASK
            row.key |= self._number
            self._tallies[facets_of(row)] += 1
        arrivals = [(row, StoredContent() if row.erased else content) for row, content in arrivals]
        part = self._fulltext.add(arrivals)
        self.database.executemany(PUT_ROW, [astuple(row) for row, _ in arrivals])
        contents = [(row.number, row.key, part, *astuple(content)) for row, content in arrivals]
        self.database.executemany(PUT_CONTENT, contents)

    def remove(self, rows: list[Row]) -> None:
        self._tallies.subtract(map(facets_of, rows))
        self._fulltext.remove(rows)
        self.database.executemany("DELETE FROM events WHERE key = ?", [(r.key,) for r in rows])
        numbers = [(row.number,) for row in rows]
        self.database.executemany("DELETE FROM contents WHERE number = ?", numbers)

    def erase_scope(self, scope: str, is_erased: Callable[[Row], bool]) -> None:
        """Its bytes are gone once the file has been compacted."""
        after = -1
        while rows := self.rows(OF_SCOPE, scope, after):
            self.remove(list(filter(is_erased, rows)))
            after = rows[-1].key
        # Events of the scope that have expired may have left words, or stray bytes.
        if self._number:
            self._fulltext.forget_removed()
            set_fact(self.database, "compaction_due", True)

    def total(self) -> int:
        """The events, as of the last commit."""
        asked = "SELECT total(count) FROM tallies WHERE scope = '' AND facet = 'category'"
        return int(self.database.execute(asked).fetchone()[0])

    def erase(self, row: Row) -> None:
        self._change(row, replace(row, erased=True))

    def mark_released(self, row: Row) -> None:
        self._change(row, replace(row, released=True))

    def restore(self, row: Row, content: StoredContent) -> None:
        self._change(row, replace(row, erased=False), content)

    def dead_letters(self) -> Iterator[RowWithContent]:
        """Those that have their texts."""
        asked = "SELECT * FROM events WHERE category = 'dead-letters' AND NOT erased"
        for row in starmap(Row, self.database.execute(asked)):
            yield row, stored_content(self.database, row)

    def rows(self, query: str, *parameters: object) -> list[Row]:
        return [Row(*columns) for columns in self.database.execute(query, parameters)]

    def _change(self, old: Row, new: Row, restored: StoredContent | None = None) -> Row:
        if new == old:
            return new
        before = after = stored_content(self.database, old)
        if new.erased != old.erased:
            after = restored or StoredContent()
            self.database.execute(SET_CONTENT, (*astuple(after), old.number))
            if new.erased:
                set_fact(self.database, "erased_text_in_log", True)
        self.database.execute(PUT_ROW, astuple(new))
        self._tallies[facets_of(old)] -= 1
        self._tallies[facets_of(new)] += 1
        self._fulltext.change((old, before), (new, after))
        return new

    def _purge(self) -> None:
        """Erased words stay in the search index until their part is rewritten, and in the log."""
        database = self.database
        for part in self._fulltext.due():
            database.execute("BEGIN")
            self._fulltext.rewrite(part)
            database.execute("COMMIT")
        if fact(database, "erased_text_in_log"):
            # A reader can hold the log. The next commit then tries again.
            is_held = database.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]
            set_fact(database, "erased_text_in_log", is_held)
