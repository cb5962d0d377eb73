"""`--against`: the events that a reference has too, as a whole or in a passage."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, fields
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from firstcopy.cleaning.feed import Feed
from firstcopy.cleaning.overlap import Overlap
from firstcopy.cleaning.runs import NONE, REFERENCE
from firstcopy.errors import FirstcopyError
from firstcopy.events.columnar import Events, picked
from firstcopy.kernels.compiling import Int64s
from firstcopy.matching.engine import Batch, Engine
from firstcopy.matching.verdict import Original, Verdicts
from firstcopy.settings.cleaning import CleaningSettings
from firstcopy.store.sizing import Budget


@dataclass
class ReferenceCounts:
    events: int = 0
    compared: int = 0  # those that had a text
    too_short: int = 0  # for --overlap
    found: int = 0  # with --overlap


class Reference(ExitStack):
    """Go through `reading` before anything else."""

    def __init__(
        self, settings: CleaningSettings, budget: Budget, scratch: str | None = None
    ) -> None:
        super().__init__()
        with ExitStack() as opened:
            directory = opened.enter_context(TemporaryDirectory(prefix="firstcopy-", dir=scratch))
            engine = Engine(
                settings.for_reference(), Path(directory), budget=budget, durability="none"
            )
            self.engine = opened.enter_context(engine)
            self.enter_context(opened.pop_all())
        self._overlap = Overlap(settings) if settings.overlap else None
        self._inputs: set[str] = set()
        self._copied: set[str] = set()  # sources
        self._counts = ReferenceCounts()
        self.capped = 0  # events that met a cap when they were compared as a whole

    @contextmanager
    def reading(self, feed: Feed) -> Iterator[Iterator[Events]]:
        """Its batches, as they are indexed. Raises FirstcopyError if it is empty or too large."""
        with feed.through(self.engine.sign, self._add) as batches:
            yield (events for events, _ in batches)
        if not self._counts.events:
            raise FirstcopyError("--against: the reference has no events.")
        if self._overlap:
            self._overlap.complete()

    def _add(self, batch: Batch) -> None:
        self.engine.index(batch)
        if self._overlap:
            self._overlap.add(batch)
        self._inputs.update(batch.events.records.partitions)
        self._counts.events += len(batch.events)
        self._counts.compared += int(batch.has_text.sum())

    def passages(self, batch: Batch) -> Int64s | None:
        """For `look_up`. Any thread may run it ahead of that."""
        return self._overlap.search(batch) if self._overlap else None

    def look_up(self, batch: Batch, passages: Int64s | None) -> Verdicts:
        """An event that is a copy as a whole is given as that, whatever passages it has."""
        verdicts, capped = self.engine.look_up(batch)
        self.capped += capped
        if not self._overlap or passages is None:
            return verdicts
        copies = verdicts.have("duplicate")
        originals = picked(verdicts.originals, np.flatnonzero(copies).tolist())
        self._copied.update(original.source for original in originals)
        if not len(wanted := np.flatnonzero((passages[:, REFERENCE] != NONE) & ~copies)):
            return verdicts
        found = Verdicts.of(self._overlap.verdicts(batch, passages, wanted))
        return overruled(verdicts, wanted.tolist(), found)

    def has(self, original: Original) -> bool:
        return original.source.rpartition(":")[0] in self._inputs

    def counts(self) -> ReferenceCounts:
        if self._overlap:
            self._counts.too_short = self._overlap.too_short
            self._counts.found = len(self._overlap.found() | self._copied)
        return self._counts


def overruled(verdicts: Verdicts, indexes: list[int], others: Verdicts) -> Verdicts:
    """A copy, with the others at these indexes."""
    columns = {field.name: getattr(verdicts, field.name).copy() for field in fields(verdicts)}
    for name, column in columns.items():
        for index, value in zip(indexes, getattr(others, name), strict=True):
            column[index] = value
    return Verdicts(**columns)
