"""One batch before the judge: what the kernels need of it, and their arrays as verdicts."""

from typing import get_args

import numpy as np
from msgspec import structs
from numpy.typing import NDArray

from firstcopy.events.columnar import picked, places
from firstcopy.events.model import Event
from firstcopy.kernels.compiling import Bools, Int64s
from firstcopy.kernels.sets import SALT
from firstcopy.matching import codes, judge
from firstcopy.matching.batch import Batch
from firstcopy.matching.buckets import NOTHING
from firstcopy.matching.changes import LINK_KINDS
from firstcopy.matching.pool import (
    CAPPED_BUCKETS,
    CAPPED_COMPARISONS,
    ID_COLUMN,
    ID_USE,
    NUMBER,
    SIZE,
    SOURCE,
    TAGGED,
)
from firstcopy.matching.pooling import Offsets, Pooling
from firstcopy.matching.rules.comparison import kinds_that_keep
from firstcopy.matching.rules.kinds import DIFFERENCE_OF
from firstcopy.matching.rules.lexicon import lexicon
from firstcopy.matching.verdict import Original, Reason, Verdict, Verdicts
from firstcopy.matching.wording import Rules, Wording
from firstcopy.settings.engine import EngineSettings
from firstcopy.signing.ignore import Patterns
from firstcopy.signing.quoting import Quoter
from firstcopy.store.columns import ID
from firstcopy.store.draft import Draft
from firstcopy.store.entry import Entry

# By the kernels' codes.
_REASONS = np.array([*get_args(Reason)[: codes.WITHHELD], "unchecked"], object)
_OUTCOMES = np.full(len(_REASONS), "clean", object)
_OUTCOMES[[codes.ERROR, codes.EXACT, codes.NEAR]] = "dead_letter", "duplicate", "duplicate"
_DIFFERENCES = np.array(DIFFERENCE_OF, object)


class Hearing:
    """Reads the store until it has given its verdicts, and never writes it."""

    def __init__(
        self, settings: EngineSettings, table: bool, draft: Draft, batch: Batch, floors: Int64s,
        unread: Offsets,
    ) -> None:  # fmt: skip
        self._batch, self._table = batch, table
        self._pooling = Pooling(batch, draft, floors, unread, table)
        self._pool = self._pooling.pool
        self._sizes, self.numbers = self._pool.table[:, SIZE], self._pool.table[:, NUMBER]
        shingled = batch.shingled
        self._wording = Wording(shingled.characters, shingled.ends, shingled.units)
        self._rules = Rules(
            float(settings.threshold),
            settings.window,
            compare_edits=settings.revisions == "compare",
            strict_numbers=settings.numbers == "strict",
            keeping=kinds_that_keep(settings),
            lexicon=lexicon(shingled.scheme.version),
            salt=SALT,
        )
        self.indexed = self._sizes[: len(batch.events)] > 0  # even if forgotten since
        self.forgotten: dict[int, int] = {}  # by number, the place of the event that did it
        self.apart = False
        self._tags = settings.mode == "tag"
        own = self._pool.table[: len(batch.events)]
        self.tagged, self.id_uses = own[:, TAGGED], own[:, ID_USE]  # once it has its verdicts

    @property
    def capped(self) -> tuple[int, int]:
        """How many events met a full bucket, and how many had candidates left uncompared."""
        counters = self._pool.counters
        return int(counters[CAPPED_BUCKETS]), int(counters[CAPPED_COMPARISONS])

    def keep_apart(self) -> None:
        """Let the batch's events meet stored entries alone, and only by their wording."""
        own = self._pool.table[: len(self.indexed)]
        own[:, ID_COLUMN], own[:, SOURCE] = NOTHING, 0
        self.apart = True

    def verdicts(self, copies: int = 0, set_aside: Bools | bool = False) -> Verdicts:
        """`copies` is how many originals `copied` should be able to give.

        Later events do not meet those that are `set_aside`, whatever is found of them here.
        """
        self._copies = np.zeros((copies + 1, codes.WIDTH), np.int64)
        events = self._batch.events
        self.rows = rows = np.zeros((len(events), codes.WIDTH), np.int64)  # see codes.py
        rows[:, codes.ORIGINAL] = NOTHING
        rows[places(events.released), codes.REASON] = codes.RELEASED
        anywhere = np.full(len(events), self._table)
        textless = np.flatnonzero(~self.indexed).tolist()
        for place, event in zip(textless, events.take(textless), strict=True):
            rows[place, codes.REASON] = reason = _without_text(event)
            # A tombstone has no value from which to read a scope.
            anywhere[place] |= reason == codes.TOMBSTONE and event.scope is None
            # A key that is in clean must be known, text or no text, or its next value could be
            # set aside and leave this one standing.
            self.indexed[place] = self._table and reason == codes.UNCHECKED and event.id is not None
        self.indexed &= ~np.logical_or(set_aside, self.apart)
        self._judge(anywhere, rows)

        originals = np.full(len(events), None)
        named = (rows[:, codes.ORIGINAL] != NOTHING) & (rows[:, codes.REASON] != codes.REPLAY)
        resembling = np.flatnonzero(named)
        originals[resembling] = self._originals(resembling, rows[resembling])
        return Verdicts(
            _OUTCOMES[rows[:, codes.REASON]].tolist(),
            _REASONS[rows[:, codes.REASON]].tolist(),
            originals.tolist(),
            events.errors,
            _DIFFERENCES[rows[:, codes.DIFFERENCE]].tolist(),
            [None] * len(events),
            [None] * len(events),
            [None] * len(events),
        )

    def copied(self) -> dict[int, Original]:
        """After `verdicts` on one event: what it copies, by number, the most similar first."""
        rows = self._copies[self._copies[:, codes.REASON] >= codes.EXACT]
        numbers = self.numbers[rows[:, codes.ORIGINAL]].tolist()
        return dict(zip(numbers, self._originals(np.zeros(len(rows), np.int64), rows), strict=True))

    def with_words(self, verdict: Verdict, patterns: Patterns) -> Verdict:
        """After `verdicts` on one event: its verdict, with its own words that show a difference."""
        if not verdict.difference:
            return verdict
        event, row = self._batch.events[0], self.rows[0]
        quoter = Quoter(self._batch.shingled, 0, [event.title, event.text], patterns)
        if verdict.difference in LINK_KINDS:
            words = quoter.addresses(self._pooling.entries[row[codes.ORIGINAL] - 1].links)
        else:
            words = quoter.words(row[codes.START], row[codes.END])
        return structs.replace(verdict, words=words or None)

    def stored(self) -> dict[int, Entry]:
        """The entries that the batch has met, by number, perhaps without their text."""
        numbers = self.numbers[len(self.indexed) :].tolist()
        return dict(zip(numbers, self._pooling.entries, strict=True))

    def _judge(self, anywhere: Bools, rows: Int64s) -> None:
        rules, forgotten = self._rules, np.zeros(len(self._sizes), np.int64)
        own, start = self._pool.table[: len(rows)], 0
        taggable = np.zeros(len(rows), bool)
        if self._tags:
            has_id = self._batch.keys[:, ID].astype(bool) & (own[:, ID_COLUMN] != NOTHING)
            taggable = has_id & (own[:, SIZE] > 0)
        for pool, end in self._pooling.portions(rules.window, rules.threshold):
            keep = self.indexed[:end]
            judge.judge_all(
                pool, self._wording, rules, start, anywhere, keep, rows, forgotten, self._copies,
                taggable,
            )  # fmt: skip
            start = end
            del pool  # before the next portion is read
        gone = np.flatnonzero(forgotten)
        by_event = (forgotten[gone] - 1).tolist()
        self.forgotten = dict(zip(self.numbers[gone].tolist(), by_event, strict=True))

    def _originals(self, events: Int64s, rows: Int64s) -> NDArray[np.object_]:
        shared, others, sizes = rows[:, codes.SHARED_SHINGLES], rows[:, codes.ORIGINAL], self._sizes
        similarities = shared / (sizes[events] + sizes[others] - shared)
        own, stored = self._batch.events, self._pooling.entries
        ids = own.ids + [entry.id for entry in stored]
        sources = own.records.sources + [entry.source for entry in stored]
        times = own.times + [entry.time for entry in stored]
        columns = (picked(column, others.tolist()) for column in (ids, sources, times))
        return np.fromiter(map(Original, *columns, similarities.tolist()), object, len(rows))


def _without_text(event: Event) -> int:
    if event.error is not None:
        return codes.ERROR
    if event.record.value is None:
        return codes.TOMBSTONE
    return codes.WITHHELD if event.text_withheld else codes.UNCHECKED
