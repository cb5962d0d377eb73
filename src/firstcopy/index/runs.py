"""A run holds the postings of a range of entries, in a column family that is written once.

A RocksDB key for each posting would cost more than all other work together. So a value is a
page of about a hundred postings whose keys start alike, and a section is 256 pages and a filter.
"""

from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise

import numpy as np
from msgspec import Struct
from rocksdict import WriteBatch

from firstcopy.compiled import Int64s, Uint32s, kernel
from firstcopy.index import bloom
from firstcopy.index.database import Database, damaged, number_keys
from firstcopy.index.rows import (
    BUCKET_CAP,
    HIGH,
    LOW,
    NUMBER,
    Found,
    capped,
    grouped,
    share,
    whole_number,
)
from firstcopy.index.sizing import POSTING_BYTES

PAGE_POSTINGS = 128
SECTION_PAGES = 256
SECTION_POSTINGS = PAGE_POSTINGS * SECTION_PAGES
MOST_FOLDS = 9
PAGES_A_READ = 2048  # bounds the memory of a look-up when filters are too small to help


class Run(Struct, frozen=True):
    family: str
    first: int  # it covers the entries from `first` up to `end`
    end: int
    level: int  # how many merges its postings have been through
    sections: int

    @property
    def pages(self) -> int:
        return self.sections * SECTION_PAGES

    @property
    def section_blocks(self) -> int:
        """16 bits a posting in the many small runs, and 12 in the few that take the memory."""
        return 1536 if self.level else 2048

    def filter_bytes(self, folds: int) -> int:
        return self.sections * self.section_blocks * bloom.BLOCK_BYTES >> folds


def sections_for(postings: float) -> int:
    return int(postings // SECTION_POSTINGS) + 1


def _filter_key(section: int) -> bytes:
    """Sorts after the section's last page, so that all of a run's keys are written in order."""
    return number_keys([(section + 1) * SECTION_PAGES - 1])[0] + b"filter"


def _read(database: Database, run: Run, keys: list[bytes]) -> list[bytes]:
    values = database.get(run.family, keys)
    if None in values:
        raise damaged(database.path, f"part of {run.family} is missing")
    return values  # type: ignore[return-value]


def _as_rows(pages: Iterable[bytes]) -> Uint32s:
    return np.frombuffer(bytearray().join(pages), np.uint32).reshape(-1, 3)


def write(database: Database, run: Run, sections: Iterable[Uint32s], floor: int) -> Iterator[None]:
    """Write a run from rows that include each section's, pausing after every section."""
    database.create(run.family)
    for section, rows in enumerate(sections):
        first = section * SECTION_PAGES
        rows, bounds = grouped(rows, run.pages, first, SECTION_PAGES, floor, run.end)
        batch = WriteBatch(raw_mode=True)
        batch.set_default_column_family(database.handle(run.family))
        keys = number_keys(np.arange(first, first + SECTION_PAGES))
        for key, (start, end) in zip(keys, pairwise(bounds.tolist()), strict=True):
            crowded = end - start > 2 * PAGE_POSTINGS
            batch.put(key, (capped(rows[start:end]) if crowded else rows[start:end]).tobytes())
        blocks = bloom.section_filter(rows, section, run.sections, run.section_blocks)
        batch.put(_filter_key(section), blocks.tobytes())
        database.write(batch, logged=False)
        yield
    database[run.family].flush()


def split(rows: Uint32s, run: Run) -> Iterator[Uint32s]:
    """The rows of each of the run's sections."""
    rows, bounds = grouped(rows, run.sections, 0, run.sections, 0, run.end)
    return (rows[start:end] for start, end in pairwise(bounds))


def merged(database: Database, sources: Sequence[Run], run: Run) -> Iterator[Uint32s]:
    """For each of the run's sections, the rows of the sources' pages that overlap it."""
    for section in range(run.sections):
        pages: list[bytes] = []
        for source in sources:
            first = section * source.pages // run.sections
            end = -(-(section + 1) * source.pages // run.sections)
            pages += _read(database, source, number_keys(np.arange(first, end)))
        yield _as_rows(pages)


def load_filter(database: Database, run: Run, folds: int) -> Uint32s:
    blocks = np.empty((run.sections, run.section_blocks >> folds, bloom.WORDS), np.uint32)
    for section in range(run.sections):
        [stored] = _read(database, run, [_filter_key(section)])
        blocks[section] = bloom.folded(np.frombuffer(stored, np.uint32), folds)
    return blocks.reshape(-1, bloom.WORDS)


def find(
    database: Database, run: Run, blocks: Uint32s, keys: Uint32s, floor: int, found: Found
) -> None:
    likely = np.flatnonzero(bloom.may_hold(blocks, keys) & (found.counts < BUCKET_CAP))
    likely = likely[np.argsort(keys[likely, HIGH])]
    for start in range(0, len(likely), PAGES_A_READ):
        asked = likely[start : start + PAGES_A_READ]
        pages = _read(database, run, number_keys(_pages_of(keys, asked, run.pages)))
        sizes = np.fromiter(map(len, pages), np.int64, len(pages)) // POSTING_BYTES
        _scan(_as_rows(pages), sizes, keys, asked, floor, run.end, found)


@kernel
def _pages_of(keys: Uint32s, asked: Int64s, pages: int) -> Int64s:
    result = np.empty(len(asked), np.int64)
    for place, key in enumerate(asked):
        result[place] = share(keys[key, HIGH], pages)
    return result


@kernel
def _scan(
    rows: Uint32s, sizes: Int64s, keys: Uint32s, asked: Int64s, floor: int, end: int, found: Found
) -> None:
    start = 0
    for place, key in enumerate(asked):
        high, low = keys[key, HIGH], keys[key, LOW]
        for row in range(start + sizes[place] - 1, start - 1, -1):
            if rows[row, LOW] == low and rows[row, HIGH] == high:
                number = whole_number(rows[row, NUMBER], end)
                if number < floor or found.counts[key] == BUCKET_CAP:
                    break
                found.keys[found.total[0]] = key
                found.numbers[found.total[0]] = number
                found.total[0] += 1
                found.counts[key] += 1
        start += sizes[place]
