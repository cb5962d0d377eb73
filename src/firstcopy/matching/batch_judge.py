"""One batch before the judge: what the kernels need of it, and their arrays as verdicts."""

from typing import Any

import numpy as np
from msgspec import structs

from firstcopy.kernels.compiling import Bools, Int64s
from firstcopy.kernels.sets import SALT
from firstcopy.matching import codes, judge
from firstcopy.matching.batch import Batch
from firstcopy.matching.buckets import NOTHING
from firstcopy.matching.candidate_loader import CandidateLoader, Offsets
from firstcopy.matching.changes import LINK_KINDS
from firstcopy.matching.pool import (
    ANY_ORIGIN,
    CAPPED_BUCKETS,
    CAPPED_COMPARISONS,
    ID_COLUMN,
    ID_USE,
    NUMBER,
    PREFERENCE,
    SIZE,
    SOURCE,
    TAGGED,
)
from firstcopy.matching.rules.kinds import DIFFERENCE_OF
from firstcopy.matching.rules.lexicon import lexicon
from firstcopy.matching.scopes import Scopes
from firstcopy.matching.verdict import Original, Verdict, Verdicts
from firstcopy.matching.wording import Wording
from firstcopy.signing.ignore import Patterns
from firstcopy.signing.quoting import Quoter
from firstcopy.store.entry import Entry, decode_entry
from firstcopy.store.pending import PendingDelta

_DIFFERENCES = np.array(DIFFERENCE_OF, object)


class BatchJudge:
    """Reads the store until it has given its verdicts, and never writes it."""

    def __init__(
        self, scopes: Scopes, pending: PendingDelta, batch: Batch, floors: Int64s, unread: Offsets,
        apart: bool = False,
    ) -> None:  # fmt: skip
        """Events that are kept `apart` meet stored entries alone, and only by their wording."""
        self.rules, self._batch = scopes.rules, batch
        self._loader = CandidateLoader(batch, pending, floors, unread, scopes)
        self._table = table = self._loader.pool.table
        self._own = table[: len(floors)]
        self.numbers = table[:, NUMBER]
        self.apart = apart
        if apart:
            self._own[:, ID_COLUMN], self._own[:, SOURCE] = NOTHING, 0
            self._own[:, PREFERENCE] = ANY_ORIGIN
        # The rest are known once it has its verdicts.
        self.indexed = batch.indexable & (not apart)  # even if forgotten since
        self.forgotten: dict[int, int] = {}  # by number, the index of the event that did it
        self.tagged, self.id_uses = self._own[:, TAGGED], self._own[:, ID_USE]

    @property
    def capped(self) -> tuple[int, int]:
        """How many events met a full bucket, and how many had candidates left uncompared."""
        counters = self._loader.pool.counters.tolist()
        return counters[CAPPED_BUCKETS], counters[CAPPED_COMPARISONS]

    def verdicts(self, copies: int = 0, set_aside: Bools | None = None) -> Verdicts:
        """`copies` is how many originals `copied` should be able to give.

        Later events do not meet those that are `set_aside`, whatever is found of them here.
        """
        batch, count = self._batch, len(self._own)
        self._copies = np.zeros((copies + 1, codes.WIDTH), np.int64)
        self.rows = rows = np.zeros((count, codes.WIDTH), np.int64)  # see codes.py
        rows[:, codes.REASON], rows[:, codes.ORIGINAL] = batch.reasons, NOTHING
        if set_aside is not None:
            self.indexed &= ~set_aside
        self._judge()

        reasons = rows[:, codes.REASON]
        originals: list[Original | None] = [None] * count
        if len(named := (rows[:, codes.ORIGINAL] != NOTHING).nonzero()[0]):
            named = named[reasons[named] != codes.REPLAY]
            for event, one in zip(named.tolist(), self._originals(named, rows[named]), strict=True):
                originals[event] = one
        return Verdicts(
            reasons.copy(), originals, batch.events.errors,
            _DIFFERENCES[rows[:, codes.DIFFERENCE]].tolist(),
            [None] * count, [None] * count, [None] * count,
        )  # fmt: skip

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
            words = quoter.addresses(self.original_of(0).links)
        else:
            words = quoter.words(row[codes.START], row[codes.END])
        return structs.replace(verdict, words=words or None)

    def original_of(self, event: int) -> Entry:
        """After `verdicts`. It may be without its text."""
        return decode_entry(self._loader.entries[self.rows[event, codes.ORIGINAL]] or b"")

    def _judge(self) -> None:
        batch, shingled = self._batch, self._batch.shingled
        known = lexicon(shingled.scheme.version)
        wording = Wording(shingled.folded.characters, shingled.ends, shingled.units)
        forgotten, start = np.zeros(len(self._table), np.int64), 0
        for pool, end in self._loader.chunks():
            judge.judge_all(
                pool, wording, self.rules, known, SALT, start, batch.any_scope, self.indexed[:end],
                self.rows, forgotten, self._copies,
            )  # fmt: skip
            start = end
            del pool  # before the next chunk is read
        if len(gone := forgotten.nonzero()[0]):
            by_event = (forgotten[gone] - 1).tolist()
            self.forgotten = dict(zip(self.numbers[gone].tolist(), by_event, strict=True))

    def _originals(self, events: Int64s, rows: Int64s) -> list[Original]:
        shared, others = rows[:, codes.SHARED_SHINGLES], rows[:, codes.ORIGINAL]
        similarities = shared / (self._table[events, SIZE] + self._table[others, SIZE] - shared)
        entries: list[Any] = self._loader.entries  # no original is forgotten
        decoded = map(decode_entry, map(entries.__getitem__, others.tolist()))
        return list(map(Original.of, decoded, similarities.tolist()))
