"""From a key to the entries that have it: recent postings in memory, older ones in runs.

Where a posting lies never changes an answer, so each replica writes and merges in its own time.
"""

from itertools import count

import numpy as np
from msgspec import Struct, msgpack
from rocksdict import WriteBatch

from firstcopy.kernels.compiling import Int64s, Uint32s, Uint64s
from firstcopy.store import runs
from firstcopy.store.crowding import KeysOf
from firstcopy.store.database import ENTRIES, META, Database, damaged
from firstcopy.store.lookup import Lookup
from firstcopy.store.merging import Merge, due_for_merge
from firstcopy.store.recent import Recent
from firstcopy.store.rows import LONGEST_SPAN, halves
from firstcopy.store.runs import PostingRun
from firstcopy.store.sealing import Seal
from firstcopy.store.sizing import Budget

MANIFEST = b"runs"
LOG = b"log:"  # and an end number: the recent postings of one delta, kept for reopening
MERGE_PACE = 6  # postings merged for each one added, which keeps ahead of six levels


class Manifest(Struct):
    runs: list[PostingRun]  # oldest first
    recent_first: int


def _log_key(end: int) -> bytes:
    return LOG + end.to_bytes(8)


class Postings:
    def __init__(self, database: Database, budget: Budget, keys_of: KeysOf) -> None:
        self._keys_of = keys_of
        self._database = database
        self._budget = budget
        stored = database[META].get(MANIFEST)
        self._manifest = msgpack.decode(stored, type=Manifest) if stored else Manifest([], 0)
        self._filters: dict[PostingRun, Uint32s] = {}
        self._merge: Merge | None = None
        self._seal: Seal | None = None
        self._end = self._manifest.recent_first

        listed = {META, ENTRIES, *(run.family for run in self._manifest.runs)}
        if not listed <= set(database.families):
            raise damaged(database.path, "a run is missing")
        for unfinished in set(database.families) - listed:
            database.drop(unfinished)
        self._fit_filters()
        self._recent = self._new_table()
        for key, rows in database.scan(META, LOG, _log_key(2**63)):
            self.add(np.frombuffer(bytearray(rows), np.uint32).reshape(-1, 3), _end_of(key))

    def find(self, lookup: Lookup) -> None:
        """Add each key's newest postings to what the look-up has found, newest first."""
        self._recent.find(lookup.halves, lookup.floor, self._end, lookup.found)
        if seal := self._seal:
            seal.table.find(lookup.halves, lookup.floor, seal.run.end, lookup.found)
        for run in reversed(self._manifest.runs):
            if run.end > lookup.floor:
                lookup.search(run, self._filters[run])

    def drop(self, ids: Uint64s, forgotten: Int64s) -> None:
        """So that an id's look-up need not pass all its edits. Runs shed them when written."""
        self._recent.drop(halves(ids), forgotten, self._end)
        if seal := self._seal:
            seal.table.drop(halves(ids), forgotten, seal.run.end)

    def log(self, batch: WriteBatch, rows: Uint32s, end: int) -> None:
        """Make postings durable with the batch. Once it is written, `add` them."""
        if len(rows) and self._database.durability != "none":
            batch.put(_log_key(end), rows.tobytes())

    def add(self, rows: Uint32s, end: int) -> None:
        self._recent.add(rows)
        self._end = end

    def unlog(self, batch: WriteBatch, end: int) -> None:
        batch.delete_range(LOG, _log_key(end + 1))

    def maintain(self, added: int, floor: int) -> None:
        """Do the upkeep that so many new postings call for, in steps too short to be felt."""
        first = self._seal.run.end if self._seal else self._manifest.recent_first
        span = self._end - max(floor, first)
        # Leaves room for one more batch like the last.
        full = self._recent.count + added > self._recent.capacity or span > LONGEST_SPAN
        sections = runs.sections_for(added * MERGE_PACE)
        if self._seal and self._seal.busy and not full:
            if self._merge:
                self._merge.go_on(sections)
            return
        self._await_seal()
        if self._merge and (full or not self._merge.busy):
            self._await_merge()
        seal = self._begin_seal(floor) if full else None
        try:
            self._merge_on(sections, floor)
        finally:
            if seal:
                seal.start(floor, self._keys_of)

    def settle(self, floor: int) -> None:
        self._await_seal()
        self._await_merge()
        while self._merge_on(2**32, floor):
            self._await_merge()

    def close(self) -> None:
        """An unfinished run is given up, and is dropped at the next opening."""
        if self._seal:
            self._seal.close()
        if self._merge:
            self._merge.close()
        del self._keys_of  # it leads back to the store, and such a cycle would keep the tables

    def clear(self, first: int) -> None:
        """Forget every posting. The next to be added are of entries from `first` on."""
        self._recent.clear()
        self._end = self._manifest.recent_first = first
        self._replace(self._manifest.runs, [], unlog=2**62)

    def _new_table(self) -> Recent:
        filled = sum(blocks.nbytes for blocks in self._filters.values())
        return Recent(self._budget.recent_capacity(filled))

    def _begin_seal(self, floor: int) -> Seal | None:
        first = max(floor, self._manifest.recent_first)
        rows = self._recent.unexpired(floor, self._end)
        if 2 * len(rows) < self._recent.count:  # a short window never needs a run
            self._recent.clear()
            self._recent.add(rows[:, :3].copy())
            return None
        run = PostingRun(self._free_name(), first, self._end, 0, runs.sections_for(len(rows)))
        self._seal = Seal(self._database, self._recent, run)
        self._recent = self._new_table()
        return self._seal

    def _await_seal(self) -> None:
        if seal := self._seal:
            seal.wait()
            seal.close()
            self._manifest.recent_first = seal.run.end
            self._replace([], [seal.run], unlog=seal.run.end)
            self._seal = None

    def _await_merge(self) -> None:
        if (merge := self._merge) and merge.wait():
            merge.close()
            self._merge = None
            self._replace(merge.sources, [merge.run])

    def _merge_on(self, sections: int, floor: int) -> bool:
        """Whether there is anything to do."""
        if self._merge is None:
            if expired := [run for run in self._manifest.runs if run.end <= floor]:
                self._replace(expired, [])
            if not (sources := due_for_merge(self._manifest.runs, floor)):
                return False
            self._merge = Merge(self._database, sources, self._free_name(), floor, self._keys_of)
        self._merge.go_on(sections)
        return True

    def _replace(
        self, old: list[PostingRun], new: list[PostingRun], unlog: int | None = None
    ) -> None:
        kept = [run for run in self._manifest.runs if run not in old]
        self._manifest.runs = sorted(kept + new, key=lambda run: run.end)
        batch = WriteBatch(raw_mode=True)
        batch.put(MANIFEST, msgpack.encode(self._manifest))
        if unlog is not None:
            self.unlog(batch, unlog)
        self._database.write(batch, sync=bool(old))  # before the old ones go for good
        for run in old:
            self._database.drop(run.family)
        self._fit_filters()

    def _free_name(self) -> str:
        names = (f"run-{number}" for number in count())
        return next(name for name in names if name not in self._database.families)

    def _fit_filters(self) -> None:
        """Halve the largest filter until all fit: more reads in vain, but no more memory."""
        folds = dict.fromkeys(self._manifest.runs, 0)
        while sum(run.filter_bytes(folds[run]) for run in folds) > self._budget.filter_bytes:
            if not (foldable := [run for run in folds if folds[run] < runs.MOST_FOLDS]):
                break
            folds[max(foldable, key=lambda run: run.filter_bytes(folds[run]))] += 1
        self._filters = {
            run: blocks
            for run, blocks in self._filters.items()
            if run in folds and blocks.nbytes == run.filter_bytes(folds[run])
        }
        for run in folds.keys() - self._filters.keys():
            self._filters[run] = runs.load_filter(self._database, run, folds[run])


def _end_of(log_key: bytes) -> int:
    return int.from_bytes(log_key.removeprefix(LOG))
