"""A temporary database, for what would not fit in memory."""

import sqlite3

CACHE_KIB = 32 * 1024


def open_scratch(schema: str) -> sqlite3.Connection:
    """It spills to a nameless file in TMPDIR, which goes when the process does."""
    database = sqlite3.connect("")
    database.executescript(
        f"PRAGMA temp_store = FILE; PRAGMA journal_mode = OFF; PRAGMA cache_size = -{CACHE_KIB};"
        + schema
    )
    return database
