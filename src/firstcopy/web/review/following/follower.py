"""Reads a feed into the file until it is stopped, and waits out whatever is in the way."""

import logging
import sqlite3
import threading
import time
from collections.abc import Callable
from contextlib import AbstractContextManager, closing

from firstcopy.errors import FirstcopyError, SettingsError
from firstcopy.lineage.file_run import FileRun
from firstcopy.lineage.run import Run
from firstcopy.lineage.topic_run import TopicRun
from firstcopy.settings.engine import READING
from firstcopy.settings.review import ReviewSettings
from firstcopy.web.review.following.feed import Feed, FeedBatch
from firstcopy.web.review.following.files import FileFeed
from firstcopy.web.review.following.topics import TopicFeed
from firstcopy.web.review.following.updater import Updater
from firstcopy.web.review.index.database import for_writing, is_damage, set_fact, start_anew
from firstcopy.web.review.index.reader import IndexReaders
from firstcopy.web.review.index.writer import IndexWriter, OutdatedError
from firstcopy.web.review.labels import Labels

log = logging.getLogger(__name__)

RunOpener = Callable[[], AbstractContextManager[Run]]

# A commit writes each page that it touched, so under a backlog fewer and larger ones are faster.
COMMIT_SECONDS, BACKLOG_COMMIT_SECONDS = 1.0, 3.0
RETRY_SECONDS = 2.0
DAMAGED = "SQLite has found damage in the file"
# These shape the rows. How the registry is reached does not, and may hold a password.
SHAPING = (*(name for name in READING if not name.startswith("schema_registry")), "link", "window")


class OutputFollower:
    def __init__(
        self, settings: ReviewSettings, open_run: RunOpener, readers: IndexReaders, labels: Labels
    ) -> None:
        self._labels = labels
        self._settings, self._open_run, self._readers = settings, open_run, readers
        self.caught_up = threading.Event()
        self.trouble: str | None = None  # why nothing is being read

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
                self._wait_out(str(error), stopping)
            except sqlite3.OperationalError as error:
                self._wait_out(f"cannot write {self._settings.database}: {error}.", stopping)

    def _follow_while_usable(self, stopping: threading.Event) -> str | None:
        """Gives the cause, if the file must be replaced."""
        if self._readers.met_damage.is_set():
            return DAMAGED
        try:
            with self._open_run() as run, closing(for_writing(self._settings.database)) as database:
                self._follow(run, IndexWriter(database), stopping)
        except OutdatedError:
            return "the outputs or the settings have changed"
        except sqlite3.DatabaseError as error:
            if not is_damage(error):
                raise
            return DAMAGED
        return None

    def _follow(self, run: Run, writer: IndexWriter, stopping: threading.Event) -> None:
        feed = _feed(run)
        identity = repr([feed.identity, *(getattr(run.settings, name) for name in SHAPING)])
        positions = writer.resume(identity)
        set_fact(writer.database, "table", run.table)
        set_fact(writer.database, "labels", run.settings.revisions == "ignore" and not run.table)
        updater = Updater(run, feed, writer, self._labels, self._settings.link, stopping)
        last_commit = 0.0
        for batch in feed.batches(dict(positions)):
            updater.store(batch)
            positions |= batch.positions
            seconds = COMMIT_SECONDS if batch.caught_up else BACKLOG_COMMIT_SECONDS
            due = time.monotonic() > last_commit + seconds or updater.is_full
            if due or not batch.entries or batch.caught_up > self.caught_up.is_set():
                updater.commit(positions)
                last_commit = time.monotonic()
                self._note_progress(batch)
            if stopping.is_set() or self._readers.met_damage.is_set():
                break
        updater.commit(positions)

    def _note_progress(self, batch: FeedBatch) -> None:
        if self.trouble:
            log.info("following again")
            self.trouble = None
        if batch.caught_up and not self.caught_up.is_set():
            log.info("caught up with the outputs")
            self.caught_up.set()

    def _start_anew(self, cause: str) -> None:
        log.warning("%s, so the database is being rebuilt", cause)
        self.caught_up.clear()
        with self._readers.paused():
            start_anew(self._settings.database)

    def _wait_out(self, trouble: str, stopping: threading.Event) -> None:
        if trouble != self.trouble:
            log.warning("%s Trying again.", trouble)
        self.trouble = trouble
        stopping.wait(RETRY_SECONDS)


def _feed(run: Run) -> Feed:
    if isinstance(run, FileRun):
        return FileFeed(run)
    assert isinstance(run, TopicRun)
    return TopicFeed(run)
