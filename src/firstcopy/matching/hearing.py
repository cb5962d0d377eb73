"""One batch before the judge: what the kernels need of it, and their arrays as verdicts."""

from typing import get_args

import numpy as np

from firstcopy.events.model import Event
from firstcopy.kernels.compiling import Bools, Int64s
from firstcopy.kernels.sets import SALT
from firstcopy.matching import judge
from firstcopy.matching.batch import Batch
from firstcopy.matching.buckets import NOTHING
from firstcopy.matching.pool import CAPPED_BUCKETS, CAPPED_COMPARISONS, NUMBER, SIZE
from firstcopy.matching.pooling import Offsets, Pooling
from firstcopy.matching.rules.comparison import Policy
from firstcopy.matching.rules.lexicon import lexicon
from firstcopy.matching.verdict import Difference, Original, Reason, Verdict
from firstcopy.settings.engine import EngineSettings
from firstcopy.store.draft import Draft

_REASONS: tuple[Reason, ...] = (*get_args(Reason), "unchecked")
_DIFFERENCES: tuple[Difference | None, ...] = (None, None, *get_args(Difference))
_PLAIN = [Verdict("clean", reason) for reason in _REASONS]


class Hearing:
    """Reads the store until it has given its verdicts, and never writes it."""

    def __init__(
        self, settings: EngineSettings, table: bool, draft: Draft, batch: Batch, floors: Int64s,
        unread: Offsets,
    ) -> None:  # fmt: skip
        self._batch, self._table = batch, table
        self._pooling = Pooling(batch, draft, floors, unread)
        self._pool = self._pooling.pool
        self._sizes = self._pool.table[:, SIZE]
        shingled = batch.shingled
        self._wording = judge.Wording(shingled.characters, shingled.ends, shingled.units)
        self._rules = judge.Rules(
            float(settings.threshold),
            settings.window,
            compare_edits=settings.revisions == "compare",
            strict_numbers=settings.numbers == "strict",
            policy=Policy(settings.differences == "keep", settings.boilerplate == "on"),
            lexicon=lexicon(shingled.scheme.version),
            salt=SALT,
        )
        self.indexed = self._sizes[: len(batch.events)] > 0  # even if forgotten since
        self.forgotten: list[int] = []  # numbers

    @property
    def capped(self) -> tuple[int, int]:
        """How many events met a full bucket, and how many had candidates left uncompared."""
        counters = self._pool.counters
        return int(counters[CAPPED_BUCKETS]), int(counters[CAPPED_COMPARISONS])

    def verdicts(self, copies: int = 0) -> list[Verdict]:
        """`copies` is how many originals `copied` should be able to give."""
        self._copies = np.zeros((copies + 1, 4), np.int64)
        events = self._batch.events
        rows = np.full((len(events), 4), NOTHING, np.int64)
        rows[:, judge.REASON] = [judge.RELEASED if e.released else judge.NEW for e in events]
        anywhere = np.full(len(events), self._table)
        for place in np.flatnonzero(~self.indexed).tolist():
            event = events[place]
            rows[place, judge.REASON] = reason = _without_text(event)
            # A tombstone has no value from which to read a scope.
            anywhere[place] |= reason == judge.TOMBSTONE and event.scope is None
            # A key that is in clean must be known, text or no text, or its next value could be
            # set aside and leave this one standing.
            self.indexed[place] = self._table and reason == judge.UNCHECKED and event.id is not None
        self._judge(anywhere, rows)

        verdicts = list(map(_PLAIN.__getitem__, rows[:, judge.REASON].tolist()))
        for place in np.flatnonzero(rows[:, judge.REASON] == judge.ERROR).tolist():
            verdicts[place] = Verdict("dead_letter", "error", error=events[place].error)
        places = np.flatnonzero(rows[:, judge.ORIGINAL] != NOTHING)
        for place, verdict in zip(
            places.tolist(), self._with_originals(places, rows[places]), strict=True
        ):
            verdicts[place] = verdict
        return verdicts

    def copied(self) -> list[Original]:
        """After `verdicts` on one event: the originals that it copies, the most similar first."""
        rows = self._copies[self._copies[:, judge.REASON] >= judge.EXACT]
        verdicts = self._with_originals(np.zeros(len(rows), np.int64), rows)
        return [verdict.original for verdict in verdicts if verdict.original]

    def _judge(self, anywhere: Bools, rows: Int64s) -> None:
        rules, forgotten = self._rules, np.zeros(len(self._sizes), np.uint8)
        start = 0
        for pool, end in self._pooling.portions(rules.window, rules.threshold):
            keep = self.indexed[:end]
            judge.judge_all(
                pool, self._wording, rules, start, anywhere, keep, rows, forgotten, self._copies
            )
            start = end
            del pool  # before the next portion is read
        self.forgotten = self._pool.table[forgotten > 0, NUMBER].tolist()

    def _with_originals(self, places: Int64s, rows: Int64s) -> list[Verdict]:
        shared, sizes = rows[:, judge.SHARED_SHINGLES], self._sizes
        similarities = shared / (sizes[places] + sizes[rows[:, judge.ORIGINAL]] - shared)
        return [
            Verdict(
                "duplicate" if reason >= judge.EXACT else "clean",
                _REASONS[reason],
                self._original(other, similarity),
                difference=_DIFFERENCES[difference],
            )
            for (reason, other, _, difference), similarity in zip(
                rows.tolist(), similarities.tolist(), strict=True
            )
        ]

    def _original(self, place: int, similarity: float) -> Original:
        events = self._batch.events
        if place < len(events):
            event = events[place]
            return Original(event.id, self._batch.columns.sources[place], event.time, similarity)
        entry = self._pooling.entries[place - len(events)]
        return Original(entry.id, entry.source, entry.time, similarity)


def _without_text(event: Event) -> int:
    if event.error is not None:
        return judge.ERROR
    if event.record.value is None:
        return judge.TOMBSTONE
    return judge.WITHHELD if event.text_withheld else judge.UNCHECKED
