"""The verdicts on a whole corpus, for `firstcopy file` and for `deduplicate` in Python."""

import math
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager
from pathlib import Path

import numpy as np

from firstcopy.actions.file_engine import FileEngine
from firstcopy.cleaning import overlap
from firstcopy.cleaning.columns import AGAINST, CLUSTER, KEEP, Leaks, clusters, passages
from firstcopy.cleaning.feed import Feed
from firstcopy.cleaning.ordering import in_order_of_rank
from firstcopy.cleaning.reference import Reference, overruled
from firstcopy.events.columnar import Events, indexes_of
from firstcopy.kernels.compiling import Int64s
from firstcopy.matching.engine import HOLD_EXPIRY, Batch, Engine
from firstcopy.matching.id_guard import IdGuard
from firstcopy.matching.lineage import Lineages
from firstcopy.matching.verdict import Verdicts
from firstcopy.settings.cleaning import CleaningSettings
from firstcopy.store.database import Durability
from firstcopy.store.sizing import FIXED_BYTES, Budget

_Prepared = tuple[Batch, Int64s | None]


class Cleaner(ExitStack):
    """With a reference, read that before `judging`.

    `directory` is for the index of the input, and `actions` is the record of its blocks.
    An `endless` input is taken for a stream once it has been open for as long as the window.
    """

    def __init__(
        self, settings: CleaningSettings, directory: Path, durability: Durability,
        actions: Path | None, *, endless: bool = False, in_python: bool = False,
    ) -> None:  # fmt: skip
        super().__init__()
        self._settings, own, budget = settings, settings.for_input(), budget_of(settings)
        self.engine: Engine
        with ExitStack() as opened:
            self.reference = None
            if settings.against:
                self.reference = opened.enter_context(Reference(settings, budget))
                self.engine = self.reference.engine
            if settings.removes_copies:
                engine = FileEngine(own, directory, budget=budget, durability=durability)
                self.engine = opened.enter_context(engine)
                engine.heed(actions)
            self.enter_context(opened.pop_all())
        # An archive is often not in time order, so nothing expires before its end.
        self._held_until = time.monotonic() + (own.window / 1000 if endless else math.inf)
        self._ids = IdGuard(own, in_python)
        self.late = self.capped = 0  # of the input against itself

    @contextmanager
    def judging(self, feed: Feed) -> Iterator[Iterator[tuple[Events, Verdicts]]]:
        """Each batch with its verdicts, in the order of the feed."""
        judged: AbstractContextManager[Iterator[tuple[Events, Verdicts]]]
        if self._settings.reorders:
            judged = closing(in_order_of_rank(self._settings, feed, self._prepare, self._judge))
        else:
            judged = feed.through(self._prepare, self._judge)
        with judged as batches:
            yield batches
        self._ids.conclude()

    def lineages(self, events: Events, verdicts: Verdicts) -> Lineages:
        columns = self.engine.lineages(events, verdicts)
        if not (self.reference or self._settings.keep):
            return columns
        leaks = self.leaks(verdicts)
        if self.reference:
            columns[AGAINST] = leaks
        if self._settings.overlap:
            _add_passages(columns, verdicts)
        if self._settings.keep:
            columns[KEEP] = [None if leak is None else self._settings.keep for leak in leaks]
            columns[CLUSTER] = clusters(verdicts, leaks, events.names, columns["original_id"])
        return columns

    def leaks(self, verdicts: Verdicts) -> Leaks:
        """For each duplicate, whether its original is in the reference."""
        leaks: Leaks = [None] * len(verdicts)
        for at in np.flatnonzero(verdicts.have("duplicate")).tolist():
            original = verdicts.originals[at]
            leaks[at] = bool(self.reference and original and self.reference.has(original))
        return leaks

    def _prepare(self, events: Events) -> _Prepared:
        batch = self.engine.sign(events)
        return batch, self.reference.passages(batch) if self.reference else None

    def _judge(self, prepared: _Prepared) -> Verdicts:
        batch = prepared[0]
        if not self.reference:
            return self._among_themselves(batch)
        found = self.reference.look_up(*prepared)
        if not self._settings.removes_copies:
            return found
        # What is set aside as a leak must not be the copy that stands for others.
        leaks = np.flatnonzero(found.have("duplicate")).tolist()
        return overruled(self._among_themselves(batch.withholding(leaks)), leaks, found.take(leaks))

    def _among_themselves(self, batch: Batch) -> Verdicts:
        behind = HOLD_EXPIRY if time.monotonic() < self._held_until else ()
        judgement = self.engine.process(batch, behind)
        self._ids.examine(judgement.id_uses)
        self.late += judgement.late
        self.capped += max(judgement.capped_buckets, judgement.capped_comparisons)
        return judgement.verdicts


def budget_of(settings: CleaningSettings) -> Budget:
    """For each index: the input's, and the reference's."""
    share = 1 - overlap.MEMORY_SHARE if settings.overlap else 1
    share /= settings.removes_copies + bool(settings.against)
    return Budget.of(FIXED_BYTES + int((settings.memory - FIXED_BYTES) * share))


def _add_passages(columns: Lineages, verdicts: Verdicts) -> None:
    columns |= passages(verdicts)
    for at in indexes_of(verdicts.words):  # no threshold or shingle has a part in an overlap
        columns["threshold"][at] = columns["scheme"][at] = None
