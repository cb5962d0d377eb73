"""People's answers to "is this a copy?". Nothing can rebuild them, so they have their own file."""

import os
import sqlite3
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Literal

import msgspec
from msgspec import Struct

from firstcopy.errors import FirstcopyError
from firstcopy.terminal import printable
from firstcopy.web.review.index.database import private
from firstcopy.web.review.index.reader import IndexReader
from firstcopy.web.review.index.rows import Row, StoredContent

Label = Literal["copy", "distinct"]
Texts = tuple[StoredContent, StoredContent]  # the original's and the event's

SETUP = """
    PRAGMA secure_delete = ON; PRAGMA temp_store = MEMORY;
    CREATE TABLE IF NOT EXISTS pairs (fingerprint TEXT PRIMARY KEY, pair);
    CREATE TABLE IF NOT EXISTS texts (fingerprint TEXT UNIQUE, texts)"""


class LabelledPair(Struct, frozen=True):
    """Its rows are as they were then. They tell which take-downs withhold its texts."""

    label: Label
    original: Row
    event: Row
    who: str | None
    time: int


class Labels:
    """Safe from any thread. Raises FirstcopyError if the file cannot be used."""

    def __init__(self, index: Path) -> None:
        self.path = index.with_suffix(f".answers{index.suffix}")
        self.changed = threading.Event()  # set until they have been checked against the take-downs
        self._lock = threading.Lock()
        os.close(private(self.path, os.O_CREAT | os.O_RDWR))
        self._database = sqlite3.connect(self.path, check_same_thread=False)
        with self._transaction() as database:
            database.executescript(SETUP)

    def close(self) -> None:
        with self._lock:
            self._database.close()

    def put(self, *pairs: tuple[LabelledPair, Texts]) -> None:
        with self._transaction() as database:
            for pair, texts in pairs:
                name, encode = pair.event.fingerprint, msgspec.json.encode
                database.execute("INSERT OR REPLACE INTO pairs VALUES (?, ?)", (name, encode(pair)))
                database.execute(
                    "INSERT OR REPLACE INTO texts VALUES (?, ?)", (name, encode(texts))
                )
                self.changed.set()

    def withdraw(self, *events: Row) -> None:
        self._delete(events, "texts", "pairs")

    def erase_texts(self, events: list[Row]) -> None:
        self._delete(events, "texts")

    def _delete(self, events: Sequence[Row], *tables: str) -> None:
        with self._transaction() as database:
            names = [(event.fingerprint,) for event in events]
            for table in tables:
                database.executemany(f"DELETE FROM {table} WHERE fingerprint = ?", names)
            if names:  # SQLite can leave a stray copy of a row that it once moved
                database.executescript("VACUUM")

    def of(self, event: Row) -> LabelledPair | None:
        found = self._read("SELECT pair FROM pairs WHERE fingerprint = ?", event.fingerprint)
        return _pair(found[0]) if found else None

    def pairs(self, scope: str | None, with_texts: bool) -> list[LabelledPair]:
        """Those of one scope, or with None of all. Oldest first."""
        asked = "SELECT pair FROM pairs WHERE fingerprint IN (SELECT fingerprint FROM texts) = ?"
        pairs = map(_pair, self._read(asked, with_texts))
        wanted = (pair for pair in pairs if scope in (None, pair.event.scope))
        return sorted(wanted, key=lambda pair: pair.time)

    def texts(self, event: Row) -> Texts | None:
        found = self._read("SELECT texts FROM texts WHERE fingerprint = ?", event.fingerprint)
        return msgspec.json.decode(found[0], type=Texts) if found else None

    def _read(self, query: str, parameter: object) -> list[bytes]:
        with self._transaction() as database:
            return [value for (value,) in database.execute(query, (parameter,))]

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        try:
            with self._lock, self._database:
                yield self._database
        except sqlite3.Error as error:
            raise FirstcopyError(
                f"cannot use {printable(str(self.path))}, which holds people's answers: {error}. "
                "If it is damaged, restore it or move it away."
            ) from None


def comparable(reader: IndexReader, event: Row) -> tuple[Row, Texts] | None:
    """Its original and both texts, if they are here and the verdict came from comparing them."""
    if event.kind in ("exact", "near", "differs", "boilerplate") and not event.erased:
        original = reader.original_of(event)
        if original and not original.erased:
            return original, (reader.content(original), reader.content(event))
    return None


def _pair(stored: bytes) -> LabelledPair:
    return msgspec.json.decode(stored, type=LabelledPair, strict=False)  # SQLite has 1 for true
