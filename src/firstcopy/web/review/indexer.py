"""Follows a run's outputs into the database until it is stopped. After an error it tries again."""

import logging
import sqlite3
import threading
import time
from collections.abc import Callable
from contextlib import AbstractContextManager, closing

import msgspec

from firstcopy.errors import FirstcopyError, SettingsError
from firstcopy.lineage.reader.base import FollowedBatch, OutdatedError, RunReader
from firstcopy.settings.reading import READING
from firstcopy.settings.review import ReviewSettings
from firstcopy.web.review.index.connections import IndexReaders
from firstcopy.web.review.index.database import (
    fact,
    for_writing,
    is_damage,
    replace_with,
    set_fact,
    start_anew,
    write_compacted,
)
from firstcopy.web.review.index.writer import IndexWriter
from firstcopy.web.review.labels import Labels
from firstcopy.web.review.updater import Updater

log = logging.getLogger(__name__)

RunOpener = Callable[[], AbstractContextManager[RunReader]]

# A commit writes each page that it touched, so under a backlog fewer and larger ones are faster.
COMMIT_SECONDS, BACKLOG_COMMIT_SECONDS = 1.0, 3.0
RETRY_SECONDS = 2.0
DAMAGED = "SQLite has found damage in the file"
# These shape the rows. How the registry is reached does not, and may hold a password.
SHAPING = tuple(name for name in READING if not name.startswith("schema_registry"))


class Indexer:
    def __init__(
        self, settings: ReviewSettings, open_run: RunOpener, readers: IndexReaders, labels: Labels
    ) -> None:
        self._labels = labels
        self._settings, self._open_run, self._readers = settings, open_run, readers
        self.caught_up = threading.Event()
        self.error_message: str | None = None  # why nothing is being read

    def run(self, stopping: threading.Event) -> None:
        unusable = None
        while not stopping.is_set():
            try:
                if unusable:
                    self._start_anew(unusable)
                    unusable = None
                unusable = self._follow_while_usable(stopping)
            except SettingsError:
                raise
            except FirstcopyError as error:
                self._retry_later(str(error), stopping)
            except sqlite3.OperationalError as error:
                self._retry_later(f"cannot write {self._settings.database}: {error}.", stopping)

    def _follow_while_usable(self, stopping: threading.Event) -> str | None:
        """Gives the cause, if the file must be replaced."""
        if self._readers.met_damage.is_set():
            return DAMAGED
        try:
            with self._open_run() as run, closing(for_writing(self._settings.database)) as database:
                self._follow(run, IndexWriter(database), stopping)
                compaction_due = fact(database, "compaction_due")
            if compaction_due and not stopping.is_set():
                self._compact()
        except OutdatedError:
            return "the outputs or the settings have changed"
        except sqlite3.DatabaseError as error:
            if not is_damage(error):
                raise
            return DAMAGED
        return None

    def _follow(self, run: RunReader, writer: IndexWriter, stopping: threading.Event) -> None:
        settings = run.settings
        inputs = {name: settings.of_input(name) for name in (None, *sorted(settings.inputs))}
        reading = {name: [getattr(own, each) for each in SHAPING] for name, own in inputs.items()}
        identity = repr([run.identity, reading, self._settings.link, settings.window])
        positions = writer.resume(identity)
        set_fact(writer.database, "table", run.table)
        _record_labels(writer.database, run)
        updater = Updater(run, writer, self._labels, self._settings.link, stopping)
        # After a compaction that failed, say for a full disk, catch up before the next try.
        retrying, last_commit = self.error_message is not None, 0.0
        for batch in run.follow(dict(positions)):
            updater.store(batch)
            positions |= batch.positions
            seconds = COMMIT_SECONDS if batch.caught_up else BACKLOG_COMMIT_SECONDS
            due = time.monotonic() > last_commit + seconds or updater.is_full
            if due or not batch.entries or batch.caught_up > self.caught_up.is_set():
                updater.commit(positions)
                last_commit = time.monotonic()
                if fact(writer.database, "compaction_due") and (batch.caught_up or not retrying):
                    return
                self._log_progress(batch)
            if stopping.is_set() or self._readers.met_damage.is_set():
                break
        updater.commit(positions)

    def _log_progress(self, batch: FollowedBatch) -> None:
        if self.error_message:
            log.info("following again")
            self.error_message = None
        if batch.caught_up and not self.caught_up.is_set():
            log.info("caught up with the outputs")
            self.caught_up.set()

    def _start_anew(self, cause: str) -> None:
        log.warning("%s, so the database is being rebuilt", cause)
        self.caught_up.clear()
        with self._readers.paused():
            start_anew(self._settings.database)

    def _compact(self) -> None:
        log.info("a scope was erased, so the database is being compacted")
        copy = write_compacted(self._settings.database)
        with self._readers.paused():
            replace_with(self._settings.database, copy)

    def _retry_later(self, error_message: str, stopping: threading.Event) -> None:
        if error_message != self.error_message:
            log.warning("%s Trying again.", error_message)
        self.error_message = error_message
        stopping.wait(RETRY_SECONDS)


def _record_labels(database: sqlite3.Connection, run: RunReader) -> None:
    """Whether ids are only labels, and the scopes in which it is the other way."""
    scopes = [None, *run.settings.scopes]
    labels = [
        one == "ignore" and not run.table for one in run.settings.by_scope("revisions", scopes)
    ]
    others = [scope for scope, own in zip(scopes, labels, strict=True) if own != labels[0]]
    set_fact(database, "labels", labels[0])
    set_fact(database, "other_labels", msgspec.json.encode(others).decode())
