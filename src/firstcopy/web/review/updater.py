"""Updates the database with each batch of the outputs, expires rows, and restores lifted texts."""

import threading
import time
from collections.abc import Iterator, Sequence

from firstcopy.lineage.reader.base import FollowedBatch, Positions, RunReader
from firstcopy.web.review.erasure import BlockedTextFinder, LabelUpdater
from firstcopy.web.review.index.database import fact, set_fact
from firstcopy.web.review.index.expiry import sweep
from firstcopy.web.review.index.reader import IndexReader
from firstcopy.web.review.index.takedowns import TakeDowns
from firstcopy.web.review.index.writer import IndexWriter
from firstcopy.web.review.labels import Labels
from firstcopy.web.review.row_builder import RowBuilder

MOST_CHARACTERS = 32 * 2**20  # between commits
SWEEP_SECONDS = 10.0


class Updater:
    def __init__(
        self,
        run: RunReader,
        writer: IndexWriter,
        labels: Labels,
        link: Sequence[str],
        stopping: threading.Event,
    ) -> None:
        self._run, self._writer, self._labels = run, writer, labels
        self._rows = RowBuilder(run, link, stopping)
        self._takedowns = TakeDowns(writer)
        self._wording = BlockedTextFinder(run.settings)
        self._label_updater = LabelUpdater(labels, self._takedowns, self._wording)
        self._characters = 0
        self._labels_due = True  # a pair may have been released, or have its texts again
        self._restoring: Iterator[bool] | None = None
        self._sweeping: Iterator[bool] = iter(())
        self._next_sweep, self._caught_up = 0.0, False

    @property
    def is_full(self) -> bool:
        return self._characters > MOST_CHARACTERS

    def store(self, batch: FollowedBatch) -> None:
        if batch.actions or self._restoring is None:
            lifted = self._takedowns.add(batch.actions)
            self._erase_scopes()
            self._labels.changed.set()
            self._labels_due = True
            if self._takedowns.standing != self._wording.takedowns:
                self._erase_dead_letters()
            # The last process may have ended before it had restored all.
            if lifted or self._restoring is None:
                self._restoring = self._restore()
        arrivals = self._rows.of(batch.entries)
        arrivals = [each for each in arrivals if not self._takedowns.is_of_erased_scope(each[0])]
        for row, content in arrivals:
            row.released |= self._takedowns.is_tagged_and_released(row)
            row.erased = self._takedowns.withholds(row)
            self._characters += len(content.text)
            self._labels_due |= row.released
        for row in self._wording.letters_among(arrivals):
            row.erased = True
        self._writer.add(arrivals)
        if batch.caught_up:
            self._labels_due |= next(self._restoring, False)
        if batch.caught_up and self._labels_due:
            self._label_updater.add_missing(IndexReader(self._writer.database))
            self._labels_due = False
        self._expire(batch.caught_up)

    def commit(self, positions: Positions) -> None:
        try:
            if self._labels.changed.is_set():
                self._labels.changed.clear()
                self._label_updater.erase_scopes()
                self._label_updater.erase_withheld()
        finally:  # a fault in the answers' file must not keep a take-down from the pages
            self._writer.commit(positions)
        self._characters = 0

    def _erase_scopes(self) -> None:
        database = self._writer.database
        for erasure in self._takedowns.erasures:
            if not fact(database, done := f"erased {erasure.request}"):
                self._writer.erase_scope(erasure.scope, self._takedowns.is_of_erased_scope)
                set_fact(database, done, True)

    def _erase_dead_letters(self) -> None:
        self._wording.hold(self._takedowns.standing)
        for row in list(self._wording.letters_among(self._writer.dead_letters())):
            self._writer.erase(row)

    def _restore(self) -> Iterator[bool]:
        """Brings back, a step at a time, the texts that no take-down withholds any longer."""
        due = dict.fromkeys(row.location for row in self._takedowns.restorable())
        for entries in self._run.entries_at(due) if due else ():
            arrivals = self._rows.of(entries)
            withheld = {row.source for row in self._wording.letters_among(arrivals)}
            for found, content in (each for each in arrivals if each[0].source not in withheld):
                for row in self._writer.rows("SELECT * FROM events WHERE source = ?", found.source):
                    if row.digest == found.digest and not self._takedowns.withholds(row):
                        self._writer.restore(row, content)
            yield True

    def _expire(self, caught_up: bool) -> None:
        due = time.monotonic() > self._next_sweep or caught_up > self._caught_up
        if not next(self._sweeping, False) and due and self._run.window:
            settings = self._run.settings
            own = {name: one["window"] for name, one in settings.scopes.items() if "window" in one}
            self._sweeping = sweep(self._writer, settings.window, own, caught_up)
            self._next_sweep, self._caught_up = time.monotonic() + SWEEP_SECONDS, caught_up
