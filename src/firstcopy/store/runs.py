"""A run holds the postings of a range of entries, in a column family that is written once.

A RocksDB key for each posting would cost more than all other work together. So a value is a
page of about a hundred postings whose keys start alike, and a section is 256 pages and a filter.
"""

from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise

import numpy as np
from msgspec import Struct
from rocksdict import WriteBatch

from firstcopy.kernels.compiling import Int64s, Uint32s
from firstcopy.store import bloom
from firstcopy.store.crowding import KeysOf, Thinner
from firstcopy.store.database import Database, damaged, number_keys
from firstcopy.store.rows import grouped
from firstcopy.store.sizing import POSTING_BYTES

PAGE_POSTINGS = 128
SECTION_PAGES = 256
SECTION_POSTINGS = PAGE_POSTINGS * SECTION_PAGES
MOST_FOLDS = 9
SPLIT_PASSES = 4


class PostingRun(Struct, frozen=True):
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


def read(database: Database, run: PostingRun, keys: list[bytes]) -> list[bytes]:
    values = database.get(run.family, keys)
    if None in values:
        raise damaged(database.path, f"part of {run.family} is missing")
    return values  # type: ignore[return-value]


def as_rows(pages: Iterable[bytes]) -> Uint32s:
    return np.frombuffer(bytearray().join(pages), np.uint32).reshape(-1, 3)


def write(
    database: Database, run: PostingRun, sections: Iterable[Uint32s], floor: int, keys_of: KeysOf
) -> Iterator[None]:
    """Fill a run's family from rows that include each section's, pausing after every section."""
    thinner = Thinner(keys_of, run.first, run.end)
    for section, rows in enumerate(sections):
        first = section * SECTION_PAGES
        rows, bounds = grouped(rows, run.pages, first, SECTION_PAGES, floor, run.end)
        blocks = bloom.section_filter(rows, section, run.sections, run.section_blocks)
        rows, bounds = _thinned(rows, bounds, thinner)
        pages, batch = rows.tobytes(), WriteBatch(raw_mode=True)
        batch.set_default_column_family(database.handle(run.family))
        keys = number_keys(np.arange(first, first + SECTION_PAGES))
        ends = (bounds * POSTING_BYTES).tolist()
        for key, (start, end) in zip(keys, pairwise(ends), strict=True):
            batch.put(key, pages[start:end])
        batch.put(_filter_key(section), blocks.tobytes())
        database.write(batch, logged=False)
        yield
    database[run.family].flush()


def _thinned(rows: Uint32s, bounds: Int64s, thinner: Thinner) -> tuple[Uint32s, Int64s]:
    """Only pages that are crowded are worth it."""
    sizes = np.diff(bounds)
    if not (crowded := sizes > 2 * PAGE_POSTINGS).any():
        return rows, bounds
    indexes = np.flatnonzero(crowded.repeat(sizes))
    spare = indexes[~thinner.needed(rows[indexes])]
    rest = np.delete(rows.view(f"V{POSTING_BYTES}"), spare)  # as whole rows, which is far quicker
    return rest.view(np.uint32).reshape(-1, 3), bounds - np.searchsorted(spare, bounds)


def split(rows: Uint32s, run: PostingRun) -> Iterator[Uint32s]:
    """The rows of each of the run's sections. Only a part of them is copied at a time."""
    step = -(-run.sections // SPLIT_PASSES)
    for first in range(0, run.sections, step):
        count = min(step, run.sections - first)
        part, bounds = grouped(rows, run.sections, first, count, 0, run.end)
        yield from (part[start:end] for start, end in pairwise(bounds))


def merged(database: Database, sources: Sequence[PostingRun], run: PostingRun) -> Iterator[Uint32s]:
    """For each of the run's sections, the rows of the sources' pages that overlap it."""
    for section in range(run.sections):
        pages: list[bytes] = []
        for source in sources:
            first = section * source.pages // run.sections
            end = -(-(section + 1) * source.pages // run.sections)
            pages += read(database, source, number_keys(np.arange(first, end)))
        yield as_rows(pages)


def load_filter(database: Database, run: PostingRun, folds: int) -> Uint32s:
    size = run.section_blocks >> folds
    blocks = bloom.empty(run.sections * size)
    for section in range(run.sections):
        [stored] = read(database, run, [_filter_key(section)])
        blocks[section * size :][:size] = bloom.folded(np.frombuffer(stored, np.uint32), folds)
    return blocks
