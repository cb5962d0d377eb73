"""Updates the file from a feed: each batch, and between them expiry and the return of texts."""

import threading
import time
from collections.abc import Iterator

from firstcopy.lineage.run import Run
from firstcopy.web.review.following.arrivals import Arrivals
from firstcopy.web.review.following.feed import Feed, FeedBatch
from firstcopy.web.review.following.labelling import Labelling
from firstcopy.web.review.following.taken_down_wording import TakenDownWording
from firstcopy.web.review.index.expiry import sweep
from firstcopy.web.review.index.reader import IndexReader
from firstcopy.web.review.index.takedowns import TakeDowns
from firstcopy.web.review.index.writer import IndexWriter, Positions
from firstcopy.web.review.labels import Labels

MOST_CHARACTERS = 32 * 2**20  # between commits
SWEEP_SECONDS = 10.0


class Updater:
    def __init__(
        self,
        run: Run,
        feed: Feed,
        writer: IndexWriter,
        labels: Labels,
        link: str,
        stopping: threading.Event,
    ) -> None:
        self._feed, self._writer, self._labels = feed, writer, labels
        self._arrivals = Arrivals(run, feed, link, stopping)
        self._takedowns = TakeDowns(writer)
        self._wording = TakenDownWording(run.settings)
        self._labelling = Labelling(labels, self._takedowns, self._wording)
        self._characters = 0
        self._labels_due = True  # a pair may have been released, or have its texts again
        self._restoring: Iterator[bool] | None = None
        self._sweeping: Iterator[bool] = iter(())
        self._next_sweep, self._caught_up = 0.0, False

    @property
    def is_full(self) -> bool:
        return self._characters > MOST_CHARACTERS

    def store(self, batch: FeedBatch) -> None:
        if batch.notes or self._restoring is None:
            lifted = self._takedowns.add(batch.notes)
            self._labels.changed.set()
            self._labels_due = True
            if self._takedowns.standing != self._wording.takedowns:
                self._erase_dead_letters()
            # The last process may have ended before it had restored all.
            if lifted or self._restoring is None:
                self._restoring = self._restore()
        arrivals = self._arrivals.of(batch.entries)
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
            self._labelling.add_missing(IndexReader(self._writer.database))
            self._labels_due = False
        self._expire(batch.caught_up)

    def commit(self, positions: Positions) -> None:
        try:
            if self._labels.changed.is_set():
                self._labels.changed.clear()
                self._labelling.erase_withheld()
        finally:  # a fault in the answers' file must not keep a take-down from the pages
            self._writer.commit(positions)
        self._characters = 0

    def _erase_dead_letters(self) -> None:
        self._wording.hold(self._takedowns.standing)
        for row in list(self._wording.letters_among(self._writer.dead_letters())):
            self._writer.erase(row)

    def _restore(self) -> Iterator[bool]:
        """Brings back, a step at a time, the texts that no take-down withholds any longer."""
        due = dict.fromkeys(row.location for row in self._takedowns.erased_in_vain())
        for entries in self._feed.read_again(due) if due else ():
            arrivals = self._arrivals.of(entries)
            withheld = {row.source for row in self._wording.letters_among(arrivals)}
            for found, content in (each for each in arrivals if each[0].source not in withheld):
                for row in self._writer.rows("SELECT * FROM events WHERE source = ?", found.source):
                    if row.digest == found.digest and not self._takedowns.withholds(row):
                        self._writer.restore(row, content)
            yield True

    def _expire(self, caught_up: bool) -> None:
        due = time.monotonic() > self._next_sweep or caught_up > self._caught_up
        if not next(self._sweeping, False) and due and self._feed.window:
            self._sweeping = sweep(self._writer, self._feed.window, caught_up)
            self._next_sweep, self._caught_up = time.monotonic() + SWEEP_SECONDS, caught_up
