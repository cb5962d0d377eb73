"""A batch's events and the stored entries that they may resemble, as arrays for the kernels.

Both share one set of buckets, so an event meets the same candidates wherever a batch ends.
"""

from typing import NamedTuple

import numpy as np

from firstcopy.kernels.compiling import (
    Bytes,
    Int32s,
    Int64s,
    Uint32s,
    kernel,
    owning_routine,
    routine,
)
from firstcopy.kernels.hashing import absorb, avalanche
from firstcopy.signing.signed import Texts
from firstcopy.store import entry
from firstcopy.store.columns import FAR_TIME, Columns, word_at
from firstcopy.store.rows import ID, SCOPED_ID

# The columns of the pool's table. SCOPE, SOURCE, PARTITION and ID_SPACE are hashes that no one
# stores. ID_SPACE is 0, the hash of EVERYWHERE, in a table. For ID_USE, see versions.py.
# After a rewind, an entry is DUE at the index of the event with which it is read again.
# RULES is an event's row in the table of scopes. The best origin has the PREFERENCE 0.
(
    NUMBER, TIME, SIZE, ALIVE, VOTES, FLOOR, ID_COLUMN, TITLE_LENGTH,
    SCOPE, SOURCE, CONTENT, DIGEST, DIGEST_CHECK, FIGURES, PARTITION, DUE, ID_SPACE, ID_USE, TAGGED,
    RULES, PREFERENCE, WIDTH,
) = range(22)  # fmt: skip
# A duplicate that is remembered is TAGGED: as published by --mode tag, or as waiting for promotion.
PUBLISHED, WAITING = 1, 2
ANY_ORIGIN = 2**31  # a PREFERENCE that none is worse than
# A link of a bucket's chain has an index in the pool, and the next link.
INDEX, OLDER = range(2)
# The counters.
LINKS, CAPPED_BUCKETS, CAPPED_COMPARISONS = range(3)


class Pool(NamedTuple):
    """The batch's own entries have the first indexes, in order. The stored ones follow."""

    table: Int64s
    own: Texts
    stored: Texts
    buckets: Int32s  # of the batch's own
    heads: Int32s  # each bucket's newest link
    links: Int32s
    pairs: Int64s  # of the event that is being judged: see candidates.py
    counters: Int64s
    distinct: Uint32s  # the hashes of --distinct-by
    distinct_bounds: Int64s  # empty unless one of the batch's own has some


@kernel
def rows_of_pool(columns: Columns, salt: int) -> Int64s:
    """With all that the entries themselves tell."""
    data, fields, texts = columns
    table = np.zeros((len(fields), WIDTH), np.int64)
    for index in range(len(table)):
        row, own = table[index], fields[index]
        if own[entry.DIGEST] < 0:
            continue  # it has been forgotten
        row[ALIVE], row[TIME] = True, min(max(own[entry.TIME], -FAR_TIME), FAR_TIME)
        row[SIZE] = texts.shingle_bounds[index + 1] - texts.shingle_bounds[index]
        row[TITLE_LENGTH] = own[entry.TITLE_LENGTH]
        row[TAGGED] = WAITING if own[entry.COPY_OF] >= 0 else own[entry.TAGGED]
        row[SCOPE] = _hash(data, own[entry.SCOPE], own[entry.SCOPE + 1], salt)
        row[SOURCE] = _hash(data, own[entry.SOURCE], own[entry.SOURCE + 1], salt)
        row[CONTENT], row[FIGURES] = own[entry.CONTENT], own[entry.FIGURES]
        row[DIGEST] = word_at(data, own[entry.DIGEST])
        row[DIGEST_CHECK] = word_at(data, own[entry.DIGEST] + 8)
        is_scoped = own[entry.ID] >= 0 and own[entry.SCOPE] < own[entry.SCOPE + 1]
        row[ID_COLUMN] = SCOPED_ID if is_scoped else ID
    return table


@routine
def _hash(data: Bytes, start: int, end: int, salt: int) -> np.uint64:
    state = np.uint64(salt)
    for at in range(start, end):
        state = absorb(state, np.uint64(data[at]))
    return avalanche(state)


@routine
def own_count(own: Texts) -> int:
    return len(own.shingle_bounds) - 1


@owning_routine
def _texts(own: Texts, stored: Texts, index: int) -> tuple[Texts, int]:
    count = own_count(own)
    return (own, index) if index < count else (stored, index - count)


@owning_routine
def shingles_at(own: Texts, stored: Texts, index: int) -> Uint32s:
    texts, at = _texts(own, stored, index)
    return texts.shingles[texts.shingle_bounds[at] : texts.shingle_bounds[at + 1]]


@owning_routine
def tokens_at(own: Texts, stored: Texts, index: int) -> Int64s:
    texts, at = _texts(own, stored, index)
    return texts.tokens[texts.token_bounds[at] : texts.token_bounds[at + 1]]


@owning_routine
def text_at(own: Texts, stored: Texts, index: int) -> tuple[Int64s, Uint32s, Uint32s]:
    """Its tokens, links and operators."""
    texts, at = _texts(own, stored, index)
    links = texts.links[texts.link_bounds[at] : texts.link_bounds[at + 1]]
    operators = texts.operators[texts.operator_bounds[at] : texts.operator_bounds[at + 1]]
    return tokens_at(own, stored, index), links, operators
