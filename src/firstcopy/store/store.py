"""Everything that is remembered. It changes only by `apply`, whoever the delta comes from."""

import logging
import threading
from bisect import bisect_left, bisect_right
from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from itertools import pairwise, repeat
from pathlib import Path

import numpy as np
from msgspec import field, msgpack
from msgspec.structs import replace
from rocksdict import WriteBatch
from xxhash import xxh3_128

from firstcopy.errors import DeltaGapError, StateMismatchError
from firstcopy.events.batches import batches
from firstcopy.kernels.compiling import Int64s, Uint32s, Uint64s
from firstcopy.signing.bands import Banding
from firstcopy.signing.scheme import Scheme
from firstcopy.store.anchor_cache import AnchorCache
from firstcopy.store.database import ENTRIES, META, Database, Durability, explained, number_keys
from firstcopy.store.delta import FORMAT_VERSION, Delta, Versioned, require_format, require_scheme
from firstcopy.store.directory import claimed
from firstcopy.store.entry import decode_head
from firstcopy.store.expiry import Clock, Sample
from firstcopy.store.pending import PendingDelta
from firstcopy.store.postings import Postings
from firstcopy.store.reader import Reader
from firstcopy.store.sizing import Budget

log = logging.getLogger(__name__)

SUMMARY = b"summary"
MILESTONE = b"milestone:"  # and a delta's first number: the position just before that delta
RECLAIM_SHARE = 8  # disk is freed once one entry in so many has expired
SEARCHED_AT_ONCE = 50_000  # numbers, in about a tenth of a second


class Summary(Versioned):
    scheme: str
    banding: tuple[int, int] | None = None  # of the postings; None while they are made anew
    position: bytes | None = None
    origin: int | None = None  # the first number of the first delta
    end: int = 0
    clock: Clock = Clock()
    samples: list[Sample] = field(default_factory=list)
    reclaimed: int = 0  # entries below this number have left the disk
    tallies: dict[int, int] = field(default_factory=dict)  # of entries, by where their mark starts
    largest: int = 2**19  # bytes of an entry; a guess, where release 0.1.0 kept no count


class Store:
    """One thread applies, and may read freely. Any other holds `lock` while it reads."""

    def __init__(
        self, directory: Path, scheme: Scheme, banding: Banding, budget: Budget,
        durability: Durability,
    ) -> None:  # fmt: skip
        self.lock = threading.RLock()
        self._directory = directory
        self._banding = banding
        self._budget = budget
        self._anchor_cache = AnchorCache(budget.cache_bytes // 2)
        self._compaction: Future[None] | None = None
        with ExitStack() as stack, explained(directory):
            self._database = Database(stack.enter_context(claimed(directory)), budget, durability)
            self._compactor = stack.enter_context(ThreadPoolExecutor(1, "compactor"))
            stack.callback(self._database.close)
            self.scheme = scheme  # until the first delta, or the stored state, settles its version
            self.summary = self._read_summary()
            self._postings = Postings(self._database, budget, self._keys_at)
            stack.callback(self._postings.close)
            if self.summary.banding != (banding.bands, banding.rows):
                self._reindex()
            self._closing = stack.pop_all()

    @property
    def position(self) -> bytes | None:
        return self.summary.position

    @property
    def originals(self) -> int:
        return sum(self.summary.tallies.values())

    @property
    def whole(self) -> bool:
        """Whether it has seen every delta that has not expired."""
        return (self.summary.origin or 0) <= self.summary.clock.floor

    def pending(self) -> PendingDelta:
        """Of the next delta. It is good until one is applied."""
        summary, end = self.summary, self.summary.end
        empty = Delta(FORMAT_VERSION, self.scheme.fingerprint, end, end, [], [], [], None, [])
        return PendingDelta(
            self._database, self._postings, self._anchor_cache, self._reader(), empty,
            summary.clock, summary.samples,
        )  # fmt: skip

    def apply(self, delta: Delta, position: bytes = b"") -> None:
        """Write the delta and the position that it brings the store to, both or neither."""
        first = self.summary.origin is None
        scheme = require_scheme(delta.scheme, self.scheme, "The changelog", any_version=first)
        self._require_next(delta, position)
        self.scheme = scheme
        rows = delta.postings
        if rows is None:
            rows = self._rows(delta.numbers, delta.entries)
        with self._writing():
            batch, family = WriteBatch(raw_mode=True), self._database.handle(ENTRIES)
            deque(map(batch.put, number_keys(delta.numbers), delta.entries, repeat(family)), 0)
            for key in number_keys(delta.forgotten) if delta.forgotten else ():
                batch.delete(key, family)
            del family  # a traceback that held it would keep the database open
            self._postings.log(batch, rows, delta.end)
            if delta.clock and self.position:
                batch.put(MILESTONE + delta.first.to_bytes(8), self.position)
            self._commit(batch, _after(self.summary, delta, position))
            self._postings.add(rows, delta.end)
            self._anchor_cache.add(rows, delta.end)
            self._postings.maintain(len(rows), self.summary.clock.floor)
            self._reclaim(RECLAIM_SHARE, purge=delta.purge)

    def numbers_in(self, scope: str, start: int) -> tuple[list[int], int]:
        """Those of the scope's entries among the next that are searched, and where to go on."""
        start = max(start, self.summary.clock.floor)
        end = min(start + SEARCHED_AT_ONCE, self.summary.end)
        with self._writing():
            entries = self._database.scan(ENTRIES, *number_keys([start, end]))
            keys = [key for key, entry in entries if decode_head(entry).scope == scope]
        return list(map(int.from_bytes, keys)), end

    def set_position(self, position: bytes) -> None:
        with self._writing():
            self._commit(WriteBatch(raw_mode=True), replace(self.summary, position=position))

    def expired_position(self) -> bytes | None:
        """A position up to which the changelog has expired, and after which a restore can start."""
        with self._writing():
            return self._expired_milestone()[1]

    def settle(self) -> None:
        """Finish the upkeep that `apply` does in passing. Blocks until the disk is freed."""
        with self._writing():
            self._postings.settle(self.summary.clock.floor)
            self._await_compaction()
            self._reclaim(4 * RECLAIM_SHARE)
            self._await_compaction()

    def flush(self) -> None:
        with self._writing():
            self._database.flush()

    def disk_bytes(self) -> int:
        return self._database.disk_bytes()

    def digest(self) -> str:
        """Equal on replicas that will give equal verdicts. Reads every entry."""
        summary = self.summary
        digest = xxh3_128(msgpack.encode((summary.end, summary.clock, summary.samples)))
        with self._writing():
            for key, entry in self._live_entries():
                digest.update(key + entry)
        return digest.hexdigest()

    def close(self) -> None:
        with self.lock:
            self._closing.close()

    @contextmanager
    def _writing(self) -> Iterator[None]:
        with self.lock, explained(self._directory):
            yield

    def _read_summary(self) -> Summary:
        stored = self._database[META].get(SUMMARY)
        if stored is None:
            return Summary(FORMAT_VERSION, self.scheme.fingerprint, largest=0)
        holder = f"The state in {self._directory}"
        require_format(stored, holder)
        summary = msgpack.decode(stored, type=Summary)
        if summary.origin is None:  # nothing was signed with it
            return replace(summary, version=FORMAT_VERSION, scheme=self.scheme.fingerprint)
        self.scheme = require_scheme(summary.scheme, self.scheme, holder, any_version=True)
        return summary

    def _require_next(self, delta: Delta, position: bytes) -> None:
        if self.position and not position:
            raise StateMismatchError(
                f"The state in {self._directory} follows a Kafka changelog, and nothing else may "
                "add to it. Choose another --state-dir."
            )
        if self.summary.origin is not None and delta.first != self.summary.end:
            raise DeltaGapError(
                f"the state ends at event {self.summary.end:,}, "
                f"but the next delta starts at {delta.first:,}"
            )

    def _commit(self, batch: WriteBatch, summary: Summary) -> None:
        if self._database.durability != "none":
            batch.put(SUMMARY, msgpack.encode(summary))
        self._database.write(batch)
        self.summary = summary

    def _rows(self, numbers: list[int], encoded: list[bytes]) -> Uint32s:
        return self._reader().postings_of(np.array(numbers, np.int64), encoded)

    def _reader(self) -> Reader:
        room, largest = self._budget.read_bytes, self.summary.largest
        return Reader(self._database, self.scheme, self._banding, room, largest)

    def _keys_at(self, numbers: Int64s) -> Uint64s:
        return self._reader().keys_at(numbers)

    def _live_entries(self) -> Iterator[tuple[bytes, bytes]]:
        start, end = number_keys([self.summary.clock.floor, self.summary.end])
        return self._database.scan(ENTRIES, start, end)

    def _expired_milestone(self) -> tuple[bytes, bytes | None]:
        """The key and the position of the last one that is not above the floor."""
        cursor = self._database[META].iter()
        cursor.seek_for_prev(MILESTONE + self.summary.clock.floor.to_bytes(8))
        cursor.status()
        found = cursor.valid() and cursor.key().startswith(MILESTONE)
        return (cursor.key(), cursor.value()) if found else (MILESTONE, None)

    def _reindex(self) -> None:
        """Make the postings anew from the entries' shingles, for a threshold with other bands."""
        if self.originals:
            log.info("indexing %s originals for the new threshold", f"{self.originals:,}")
        floor = self.summary.clock.floor
        self._commit(WriteBatch(raw_mode=True), replace(self.summary, banding=None))
        self._postings.clear(floor)
        stored = batches(self._live_entries(), lambda item: len(item[1]), self._budget.batch_bytes)
        for chunk in map(dict, stored):
            numbers = list(map(int.from_bytes, chunk))
            rows = self._rows(numbers, list(chunk.values()))
            batch = WriteBatch(raw_mode=True)
            self._postings.log(batch, rows, numbers[-1] + 1)
            self._database.write(batch)
            self._postings.add(rows, numbers[-1] + 1)
            self._postings.maintain(len(rows), floor)
        banding = (self._banding.bands, self._banding.rows)
        self._commit(WriteBatch(raw_mode=True), replace(self.summary, banding=banding))

    def _reclaim(self, share: int, purge: bool = False) -> None:
        """Free the disk of expired entries, in steps that are worth a compaction.

        With `purge`, do so now, and free it of the forgotten ones too.
        """
        summary, floor = self.summary, self.summary.clock.floor
        few = (floor - summary.reclaimed) * share <= summary.end - floor
        busy = self._compaction and not self._compaction.done()
        if (few or busy) and not purge:
            return
        if not busy:
            self._await_compaction()
        start, end = number_keys([0, floor])
        batch = WriteBatch(raw_mode=True)
        batch.delete_range(start, end, self._database.handle(ENTRIES))
        batch.delete_range(MILESTONE, self._expired_milestone()[0])
        self._postings.unlog(batch, floor)
        self._commit(batch, replace(summary, reclaimed=floor))
        [end] = number_keys([summary.end]) if purge else [end]
        self._compaction = self._compactor.submit(self._database.compact, start, end)

    def _await_compaction(self) -> None:
        if self._compaction:
            self._compaction.result()


def _after(summary: Summary, delta: Delta, position: bytes) -> Summary:
    clock = delta.clock or summary.clock
    return replace(
        summary,
        version=delta.version,
        scheme=delta.scheme,
        position=position,
        origin=delta.first if summary.origin is None else summary.origin,
        end=delta.end,
        clock=clock,
        samples=delta.samples if delta.clock else summary.samples + delta.samples,
        tallies=_tallied(summary.tallies, delta, clock),
        largest=max(summary.largest, max(map(len, delta.entries), default=0)),
    )


def _tallied(tallies: dict[int, int], delta: Delta, clock: Clock) -> dict[int, int]:
    """Count entries by the ranges in which they expire, so that expiry need not read them."""
    if tallies and not delta.clock and not delta.forgotten:
        last = max(tallies)
        return tallies | {last: tallies[last] + len(delta.numbers)}
    starts = [clock.floor, *(end for end, _ in clock.marks)]
    bounds = [*(bisect_left(delta.numbers, start) for start in starts), len(delta.numbers)]
    sums = [end - start for start, end in pairwise(bounds)]
    for number, change in (*tallies.items(), *zip(delta.forgotten, repeat(-1))):
        if number >= clock.floor:
            sums[bisect_right(starts, number) - 1] += change
    return dict(zip(starts, sums, strict=True))
