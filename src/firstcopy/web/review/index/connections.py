"""The connections that answer requests, and what keeps a token of one scope to that scope.

On such a connection, each table that tells of events is hidden behind a temporary view of the same
name. So every query sees one scope, and no page or route has to remember it.
"""

import sqlite3
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from queue import LifoQueue

from firstcopy.web.review.index.database import for_reading, is_damage
from firstcopy.web.review.index.reader import IndexReader

READERS = 4

# The + keeps SQLite from choosing an index for the scope, which may be most of the file.
# Texts and the search index need no view: they are reached only through a row of `events`.
VIEWS = """
    CREATE TEMP VIEW events AS SELECT * FROM main.events WHERE +scope = token_scope();
    CREATE TEMP VIEW takedowns AS SELECT rowid, * FROM main.takedowns WHERE scope = token_scope();
    CREATE TEMP VIEW actions AS SELECT rowid, * FROM main.actions AS asked
        WHERE scope = token_scope() OR (scope IS NULL AND EXISTS (
            SELECT 1 FROM events WHERE source = asked.source AND digest = asked.digest));
    CREATE TEMP VIEW tallies AS SELECT '' AS scope, category, facet, value, count
        FROM main.tallies WHERE scope = token_scope();
"""


class _Connections:
    """What one request at a time reads through."""

    def __init__(self, path: Path) -> None:
        self._scope: str | None = None
        self._whole = for_reading(path)
        self._scoped = for_reading(path, VIEWS)
        self._scoped.create_function("token_scope", 0, lambda: self._scope, deterministic=True)

    def to(self, scope: str | None) -> sqlite3.Connection:
        self._scope = scope
        return self._whole if scope is None else self._scoped

    def close(self) -> None:
        self._whole.close()
        self._scoped.close()


class IndexReaders:
    """A few connections, which also bound how much is asked at once."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._idle: LifoQueue[_Connections] = LifoQueue()
        self.met_damage = threading.Event()
        self._open()

    @contextmanager
    def snapshot(self, scope: str | None) -> Iterator[IndexReader]:
        """One scope, or with None all, as of one commit. Blocks while all are in use."""
        connections = self._idle.get()
        database = connections.to(scope)
        try:
            database.execute("BEGIN")
            yield IndexReader(database, scope)
        except sqlite3.DatabaseError as error:
            if is_damage(error):
                self.met_damage.set()
            raise
        finally:
            database.rollback()
            self._idle.put(connections)

    @contextmanager
    def paused(self) -> Iterator[None]:
        """Within it none has the file open, so it can be replaced. Requests wait meanwhile."""
        self.close()
        try:
            yield
        finally:
            self.met_damage.clear()
            self._open()

    def close(self) -> None:
        for _ in range(READERS):
            self._idle.get().close()

    def _open(self) -> None:
        for _ in range(READERS):
            self._idle.put(_Connections(self._path))
