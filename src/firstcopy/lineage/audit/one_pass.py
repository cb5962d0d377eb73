"""Passes the ordinary records of a run on files, by reading input and outputs side by side.

A run writes each output in the input's order, so nothing needs to be sorted. This finds no breach.
Whatever it cannot pass is left to the full checks, which say what is wrong with it, if anything.
"""

from collections import Counter, defaultdict, deque
from collections.abc import Iterator
from contextlib import closing, suppress
from dataclasses import dataclass, field
from itertools import chain, compress, islice
from sqlite3 import Connection

import numpy as np

from firstcopy.events.columnar import Records
from firstcopy.events.model import Event, Record, parse_source
from firstcopy.events.published import Published
from firstcopy.kernels.compiling import Bools, Int64s
from firstcopy.lineage.audit.pairs import LEAST_THRESHOLD, TOLERANCE
from firstcopy.lineage.distinct import differ
from firstcopy.lineage.reader.clean_lines import is_released
from firstcopy.lineage.reader.files import FileRunReader
from firstcopy.lineage.replacements import is_about_replacement
from firstcopy.lineage.scratch import open_scratch
from firstcopy.lineage.similarity import SimilarityMeter
from firstcopy.matching.verdict import MATCHES

MOST_LEFT = 100_000  # sources. With more, the full checks take the whole run, on disk
LINE_BITS = 40  # a key is the number of an input file, and then that of a line
NO_KEY = -1
NOT_PLAINLY_KEPT = {"released", "preferred", *MATCHES}  # as reasons in the --lineage file
SCHEMA = """
CREATE TABLE originals (key INTEGER PRIMARY KEY, value);
CREATE TABLE stories (key INTEGER PRIMARY KEY, story);
"""
ORIGINAL = "SELECT value, story FROM originals LEFT JOIN stories USING (key) WHERE key = ?"


@dataclass
class Remainder:
    """What is left to check, and the counts of what has passed."""

    sources: set[str] = field(default_factory=set)
    originals: set[str] = field(default_factory=set)  # that those name
    passed: Counter[str] = field(default_factory=Counter)


class _OutOfStep(Exception):
    """The outputs are not the input in its order, or too little of the run is ordinary."""


def check_in_one_pass(run: FileRunReader) -> Remainder | None:
    """None if the whole run is left to check."""
    with closing(open_scratch(SCHEMA)) as database, suppress(_OutOfStep):
        return _Pass(run, database).check()
    return None


class _Pass:
    def __init__(self, run: FileRunReader, database: Connection) -> None:
        self._run, self._database = run, database
        self._meter = SimilarityMeter(run.settings)
        self._names = [file.name for file in run.input_files.files]
        self._files = {name: at << LINE_BITS for at, name in enumerate(self._names)}
        self._rest = Remainder()
        self._released: list[bytes | None] = []  # their values, which are at the end of clean
        self._duplicates = run.entries("duplicates")
        self._waiting: deque[tuple[int, Published]] = deque()  # duplicates, with their keys
        batches = chain.from_iterable(run.output("clean"))
        self._clean = chain.from_iterable(lines.values for lines in batches)

    def check(self) -> Remainder:
        originals, dead = self._keys_of_originals(), self._leave_dead_letters()
        self._read_lineage_file()
        self._leave_preferred()
        left = _sorted([self._key(*parse_source(source)) for source in self._rest.sources])
        last = NO_KEY
        for records in self._run.input_files:
            keys = np.fromiter(map(self._files.__getitem__, records.partitions), np.int64)
            keys += records.offsets
            _require(keys[0] > last)
            last, values = int(keys[-1]), list(records.values)
            entries, indexes = self._duplicates_among(keys)
            kept = ~_among(keys, dead)
            _require(kept[indexes].all())
            kept[indexes] = False
            self._compare_with_clean(values, kept, entries, indexes)
            kept &= ~_among(keys, left)
            self._count(int(kept.sum()), "records", "clean")
            named = np.flatnonzero(kept & _among(keys, originals)).tolist()
            rows = ((int(keys[at]), values[at]) for at in named)
            self._database.executemany("INSERT INTO originals VALUES (?, ?)", rows)
            self._check_duplicates(entries, [values[at] for at in indexes.tolist()])
        _require(not self._waiting and not any(self._duplicates))
        added = self._run.digests(islice(self._clean, len(self._released) + 1))
        _require(sorted(added) == sorted(self._run.digests(self._released)))
        return self._rest

    def _keys_of_originals(self) -> Int64s:
        batches = self._run.entries("duplicates")
        keys = [_sorted(list(map(self._original_key, entries))) for entries in batches]
        return np.unique(np.concatenate([_sorted([]), *keys]))

    def _leave_dead_letters(self) -> Int64s:
        keys = []
        for letter in chain.from_iterable(self._run.entries("dead_letter")):
            _require(letter.record.offset >= 0)
            self._leave(letter.record.source, {})
            keys.append(self._key(letter.record.partition, letter.record.offset))
        return _sorted(keys)

    def _read_lineage_file(self) -> None:
        for name, number, lineage in self._run.kept_lineage(
            {"story", "relation", *NOT_PLAINLY_KEPT}
        ):
            if "relation" in lineage or lineage.get("reason") in NOT_PLAINLY_KEPT:
                self._leave(f"{name}:{number}", lineage)
            elif story := lineage.get("story"):
                row = self._key(name, number), story
                self._database.execute("INSERT OR REPLACE INTO stories VALUES (?, ?)", row)

    def _leave_preferred(self) -> None:
        prefers = any(self._run.settings.in_any_scope("prefer"))
        for _, one in self._run.retractions() if prefers else ():
            if is_about_replacement(one):
                cause = self._run.spelled(one.replaced_by_source or one.source)
                self._leave(cause, {"original_source": one.source})

    def _duplicates_among(self, keys: Int64s) -> tuple[list[Published], Int64s]:
        """Those up to the last of the keys, and their indexes among them."""
        waiting, last = self._waiting, int(keys[-1])
        while (not waiting or waiting[-1][0] <= last) and (more := next(self._duplicates, None)):
            waiting.extend((self._key(e.record.partition, e.record.offset), e) for e in more)
            _require(waiting[-1][0] > last or len(waiting) <= len(keys))
        taken = []
        while waiting and waiting[0][0] <= last:
            taken.append(waiting.popleft())
        theirs = np.array([key for key, _ in taken], np.int64)
        indexes = np.searchsorted(keys, theirs)
        _require((keys[indexes] == theirs).all() and (np.diff(indexes) > 0).all())
        return [entry for _, entry in taken], indexes

    def _compare_with_clean(
        self, values: list[bytes | None], kept: Bools, entries: list[Published], indexes: Int64s
    ) -> None:
        due = kept.copy()
        for entry, at in zip(entries, indexes.tolist(), strict=True):
            if is_released(entry):
                self._released.append(values[at])
            elif "reason" in entry.lineage:  # --mode tag published it
                due[at] = True
        expected = list(compress(values, due.tolist()))
        found = list(islice(self._clean, len(expected)))
        _require(found == expected or self._run.digests(found) == self._run.digests(expected))

    def _check_duplicates(self, entries: list[Published], inputs: list[bytes | None]) -> None:
        by_scheme = defaultdict(list)
        for entry, value in zip(entries, inputs, strict=True):
            if (original := self._original(entry, value)) is not None:
                by_scheme[entry.lineage.get("scheme", "")].append((entry, original))
            else:
                self._leave(entry.record.source, entry.lineage)
        for scheme, pairs in by_scheme.items():
            for (entry, _), passes in zip(pairs, self._recomputed(scheme, pairs), strict=True):
                if passes:
                    self._count(1, "records", "duplicates", "similarities")
                else:
                    self._leave(entry.record.source, entry.lineage)

    def _original(self, entry: Published, value: bytes | None) -> Record | None:
        """If the entry is an unchanged, plain copy of an earlier record that has passed."""
        record, lineage, comparable = entry.record, entry.lineage, self._run.comparable
        key, match = self._original_key(entry), lineage.get("match")
        if (
            match in ("exact", "near")
            and lineage.get("reason", match) == match
            and lineage.keys().isdisjoint(("released", "relation"))
            and record.source not in self._rest.sources
            and comparable(record.value or b"") == comparable(value or b"")
            and key < self._key(record.partition, record.offset)
            and (found := self._database.execute(ORIGINAL, (key,)).fetchone())
            and found[1] in (None, lineage.get("story"))
        ):
            return Record(found[0], self._names[key >> LINE_BITS], 0)
        return None

    def _recomputed(self, scheme: str, pairs: list[tuple[Published, Record]]) -> Iterator[bool]:
        """Whether each lineage has the ids and the similarity that the two events have."""
        decode = self._run.decoder.decode
        copies = list(decode(Records.of([entry.record for entry, _ in pairs])))
        originals = list(decode(Records.of([original for _, original in pairs])))
        found = None
        with suppress(ValueError):
            found = self._meter.similarities(scheme, list(zip(copies, originals, strict=True)))
        lineages = (entry.lineage for entry, _ in pairs)
        return map(self._agrees, lineages, copies, originals, found or [0.0] * len(pairs))

    def _agrees(self, lineage: dict[str, str], copy: Event, original: Event, found: float) -> bool:
        with suppress(KeyError, ValueError):
            [threshold] = self._run.settings.by_scope("threshold", [copy.scope])
            least = float(lineage["threshold"]), LEAST_THRESHOLD, threshold
            return (
                copy.id in (None, lineage.get("id"))
                and original.id in (None, lineage.get("original_id"))
                and copy.scope == original.scope
                and not differ(copy.distinct, original.distinct)
                and abs(found - float(lineage["similarity"])) <= TOLERANCE
                and found >= max(least)
            )
        return False

    def _key(self, name: str, number: int) -> int:
        is_input = name in self._files and 0 <= number < 1 << LINE_BITS
        return self._files[name] + number if is_input else NO_KEY

    def _original_key(self, entry: Published) -> int:
        return self._key(*parse_source(self._run.spelled(entry.lineage.get("original_source", ""))))

    def _leave(self, source: str, lineage: dict[str, str]) -> None:
        self._rest.sources.add(source)
        if original := lineage.get("original_source"):
            self._rest.originals.add(self._run.spelled(original))
        _require(len(self._rest.sources) <= MOST_LEFT)

    def _count(self, records: int, *names: str) -> None:
        for name in names:
            self._rest.passed[name] += records


def _require(condition: object) -> None:
    if not condition:
        raise _OutOfStep


def _sorted(keys: list[int]) -> Int64s:
    return np.sort(np.array(keys, np.int64))


def _among(keys: Int64s, others: Int64s) -> Bools:
    """Both are sorted."""
    start, end = np.searchsorted(others, [keys[0], keys[-1] + 1])
    return np.isin(keys, others[start:end])
