"""A temporary database, for what would not fit in memory."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager

from firstcopy.errors import DiskFullError

CACHE_KIB = 32 * 1024
NO_ROOM = (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR, sqlite3.SQLITE_CANTOPEN)


def open_scratch(schema: str) -> sqlite3.Connection:
    """It spills to a nameless file in TMPDIR, which goes when the process does."""
    database = sqlite3.connect("")
    database.executescript(
        f"PRAGMA temp_store = FILE; PRAGMA journal_mode = OFF; PRAGMA cache_size = -{CACHE_KIB};"
        + schema
    )
    return database


@contextmanager
def scratch_errors_explained() -> Iterator[None]:
    try:
        yield
    except sqlite3.OperationalError as error:
        if error.sqlite_errorcode & 0xFF not in NO_ROOM:
            raise
        raise DiskFullError(
            f"cannot write temporary files: {error}. Set TMPDIR to a directory with room."
        ) from error
