"""The file, its tables, and who has it."""

import fcntl
import os
import sqlite3
import unicodedata
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

from firstcopy.errors import FirstcopyError, StateLockedError
from firstcopy.signing import scheme
from firstcopy.terminal import printable
from firstcopy.web.review.index.rows import NUMBER_BITS, Row, StoredContent

OLDEST_SQLITE = (3, 34)
APPLICATION_ID = b"fcrv"
APPLICATION_ID_AT = slice(68, 72)  # in the header of the file
# A row leaves the search index by naming its words again, so they must be folded as they were.
VERSION = f"8/{scheme.VERSION}/{unicodedata.unidata_version}"
WRITER_CACHE_KIB = 96 * 1024
LOG_BYTES = 64 * 2**20

# Texts stand apart and in the order of arrival. Their pages are then seldom rearranged, which could
# leave a stray copy that `secure_delete` does not know of.
TABLES = {
    "facts": "(name TEXT PRIMARY KEY, value) WITHOUT ROWID",
    "positions": "(place TEXT PRIMARY KEY, position) WITHOUT ROWID",
    "events": """(
        key INTEGER PRIMARY KEY, source TEXT UNIQUE, id TEXT, scope TEXT, time, stamp, offset,
        digest TEXT, location, category, kind, story TEXT, in_clean, released, erased,
        difference, relation, original_id TEXT, original_source TEXT, similarity, threshold,
        error, origin TEXT, original_origin TEXT, replaces TEXT)""",
    "contents": "(number INTEGER PRIMARY KEY, key, part, title, text, link, links)",
    "parts": "(part INTEGER PRIMARY KEY, events, characters, newest, removed, due)",  # fulltext.py
    # Each event counts under its scope, and under the empty scope, which stands for all.
    "tallies": """(
        scope TEXT, category, facet, value, count,
        PRIMARY KEY (scope, category, facet, value)) WITHOUT ROWID""",
    "actions": """(
        request TEXT PRIMARY KEY, kind, source TEXT, id TEXT, scope TEXT, time, who, result,
        cause, answered, digest TEXT)""",
    # Those in force. Those that were asked for together have the same `selection`.
    "takedowns": """(
        request TEXT PRIMARY KEY, source TEXT, digest TEXT, id TEXT, scope TEXT, story TEXT,
        selection TEXT)""",
}
# Within a second, keys follow whichever output was read first. The input's order is the true one.
AGE = (f"key >> {NUMBER_BITS}", "stamp", "offset", "key")
INDEXES = {
    "events_by_id": "events (id, scope) WHERE id IS NOT NULL",
    "events_by_story": f"events (story, scope, {', '.join(AGE)}, in_clean) WHERE story IS NOT NULL",
    "events_by_original": "events (original_source) WHERE original_source IS NOT NULL",
    "events_by_scope": "events (scope)",
    "replacing_events": "events (replaces) WHERE replaces IS NOT NULL",
    "dead_letters": "events (key) WHERE category = 'dead-letters'",
    "erased_events": "events (key) WHERE erased",
    "contents_by_part": "contents (part, key)",
    "released_events": "events (key) WHERE released",
    "actions_by_source": "actions (source)",
    "actions_by_time": "actions (time, request)",
}


@contextmanager
def claimed(path: Path) -> Iterator[None]:
    """Makes the file if need be, and keeps other servers from it until the block ends."""
    if sqlite3.sqlite_version_info < OLDEST_SQLITE:
        raise FirstcopyError(
            "the review server needs SQLite {}.{} or later, ".format(*OLDEST_SQLITE)
            + f"and this Python has {sqlite3.sqlite_version}. Use a newer one, or the image."
        )
    name = printable(str(path))
    with ExitStack() as stack:
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            # On a file of its own: closing any handle of the database would drop SQLite's locks.
            lock = stack.enter_context(path.with_name(f"{path.name}-lock").open("a"))
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            _prepare(path)
        except BlockingIOError:
            raise StateLockedError(
                f"{name} is in use by another process. Give each its own --database."
            ) from None
        except OSError as error:
            raise FirstcopyError(
                f"cannot write {name}: {error.strerror}. Set --database."
            ) from None
        except sqlite3.Error as error:
            raise FirstcopyError(
                f"cannot use {name}: {error}. Set --database to another file, or delete this one."
            ) from None
        yield


def _prepare(path: Path) -> None:
    with open(path, "a+b", opener=private) as file:
        file.seek(0)
        ours = file.read(APPLICATION_ID_AT.stop)[APPLICATION_ID_AT] == APPLICATION_ID
    with closing(sqlite3.connect(path)) as database:
        try:
            # An earlier release may have left its id in the write-ahead log only.
            ours |= database.execute("PRAGMA application_id").fetchone()[0] == _application_id()
            if ours and fact(database, "version") == VERSION:
                return
            if not ours and database.execute("SELECT 1 FROM sqlite_master").fetchone():
                raise sqlite3.DatabaseError("it is another program's database")
        except sqlite3.DatabaseError as error:
            if not (ours and is_damage(error)):
                raise
    start_anew(path)


def private(path: str | Path, flags: int) -> int:
    """Opens a file that, if it is new, only its owner can read."""
    return os.open(path, flags, 0o600)


def is_damage(error: sqlite3.Error) -> bool:
    code = getattr(error, "sqlite_errorcode", 0) & 0xFF  # the rest of it is detail
    return code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)


def _application_id() -> int:
    return int.from_bytes(APPLICATION_ID)


def for_writing(path: Path) -> sqlite3.Connection:
    database = sqlite3.connect(path, isolation_level=None)
    # A commit that a power cut undoes takes its positions with it, so none needs to wait for disk.
    database.executescript(f"""
        PRAGMA synchronous = NORMAL; PRAGMA secure_delete = ON; PRAGMA temp_store = MEMORY;
        PRAGMA cache_size = -{WRITER_CACHE_KIB}; PRAGMA journal_size_limit = {LOG_BYTES};
        PRAGMA wal_autocheckpoint = {LOG_BYTES // 4096};
    """)
    return database


def for_reading(path: Path, setup: str = "") -> sqlite3.Connection:
    database = sqlite3.connect(path, isolation_level=None, check_same_thread=False)
    database.executescript(f"PRAGMA temp_store = MEMORY; {setup}; PRAGMA query_only = ON;")
    return database


def start_anew(path: Path) -> None:
    """Replaces the file, which must not be open. Dropping its tables would take much memory."""
    path = path.resolve()
    for ending in ("", "-wal", "-shm"):
        Path(f"{path}{ending}").unlink(missing_ok=True)
    os.close(private(path, os.O_CREAT | os.O_RDWR))
    statements = [
        "BEGIN",
        *(f"CREATE TABLE {name} {columns}" for name, columns in TABLES.items()),
        *(f"CREATE INDEX {name} ON {columns}" for name, columns in INDEXES.items()),
        f"INSERT INTO facts VALUES ('version', '{VERSION}')",
        f"PRAGMA application_id = {_application_id()}",
        "COMMIT",
        "PRAGMA journal_mode = WAL",
    ]
    with closing(sqlite3.connect(path, isolation_level=None)) as database:
        database.executescript(";".join(statements))


def write_compacted(path: Path) -> Path:
    """A copy beside the file, with nothing but its rows. Others may read the file meanwhile.

    `secure_delete` is not enough for a whole scope: rows that SQLite has moved leave stray copies.
    """
    copy = Path(f"{path.resolve()}-compacted")
    copy.unlink(missing_ok=True)
    os.close(private(copy, os.O_CREAT | os.O_RDWR))
    try:
        with closing(sqlite3.connect(path, isolation_level=None)) as database:
            database.execute("VACUUM INTO ?", (str(copy),))
        with closing(sqlite3.connect(copy, isolation_level=None)) as database:
            set_fact(database, "compaction_due", False)  # this commit also syncs the file
            database.execute("PRAGMA journal_mode = WAL")
    except sqlite3.Error:
        copy.unlink()
        raise
    return copy


def replace_with(path: Path, copy: Path) -> None:
    """The file must not be open."""
    path = path.resolve()
    for ending in ("-wal", "-shm"):
        Path(f"{path}{ending}").unlink(missing_ok=True)
    copy.replace(path)


def stored_content(database: sqlite3.Connection, row: Row) -> StoredContent:
    asked = "SELECT title, text, link, links FROM contents WHERE number = ?"
    return StoredContent(*database.execute(asked, (row.number,)).fetchone())


def fact(database: sqlite3.Connection, name: str) -> str | int | None:
    found = database.execute("SELECT value FROM facts WHERE name = ?", (name,)).fetchone()
    return found[0] if found else None


def set_fact(database: sqlite3.Connection, name: str, value: str | int) -> None:
    if fact(database, name) != value:
        database.execute("INSERT OR REPLACE INTO facts VALUES (?, ?)", (name, value))
